import { existsSync } from "node:fs";
import { locate } from "../../src/policy/paths.ts";
import type { Subcommand } from "./subcommand.ts";

export const replay: Subcommand = {
  name: "replay",
  usage: "[log or folder]",
  about: "replay this run's log, or others",
  async run({ rest, session: { runtime } }) {
    const { cwd, home } = runtime.host.place;
    const own = runtime.log?.file;
    if (!rest && !own) return ["There is no log to replay, because telemetry.enabled is false."];
    if (!rest && !existsSync(own as string)) return ["Nothing has been logged in this run yet."];
    const { replayLines, replayLogs } = await import("../../src/reports/replay.ts");
    const report = await replayLogs([rest ? locate(rest, cwd, home) : (own as string)]);
    return [...report.notes, ...report.errors, ...replayLines(report)];
  },
};
