import { existsSync } from "node:fs";
import { parseOptions, pathFrom, problemLines } from "./options.ts";
import type { Subcommand } from "./subcommand.ts";

export const replay: Subcommand = {
  name: "replay",
  usage: "[logs] [--set key=value] [--config file] [--reask]",
  about: "replay a log, or ask what another config would do",
  complete: () => ["--set", "--config", "--reask"],
  async run(invocation) {
    const { runtime } = invocation.session;
    const { values, positionals } = parseOptions(invocation, {
      set: { type: "string", multiple: true },
      config: { type: "string" },
      reask: { type: "boolean" },
    });
    const own = runtime.log?.file;
    if (positionals.length === 0 && !own) return ["There is no log to replay, because telemetry.enabled is false."];
    if (positionals.length === 0 && !existsSync(own as string)) return ["Nothing has been logged in this run yet."];
    // One path with spaces in it needs no quotes.
    const whole = positionals.length > 0 ? pathFrom(positionals.join(" "), invocation) : (own as string);
    const paths = existsSync(whole) ? [whole] : positionals.map((path) => pathFrom(path, invocation));

    if (Object.keys(values).length === 0) {
      const { replayLines, replayLogs } = await import("../../src/reports/replay.ts");
      const report = await replayLogs(paths);
      return [...problemLines(report), ...replayLines(report)];
    }
    const { readOverrides } = await import("../../src/reports/what-if/overrides.ts");
    const { askWhatIf, whatIfLines } = await import("../../src/reports/what-if/report.ts");
    const { overrides, warnings } = readOverrides(values, runtime.host.place);
    const report = await askWhatIf({ paths, overrides, reask: values.reask }, runtime);
    return [...warnings, ...problemLines(report), ...whatIfLines(report)];
  },
};
