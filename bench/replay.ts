// `pi-jev replay` against the first release's. Each replays the logs that its own audit made of the same sessions.
import { join } from "node:path";
import { findLogs } from "../src/store/log-reader.ts";
import { CHECKOUT, makeSandbox } from "../test/support/sandbox.ts";
import { percentile, type Row } from "./measure.ts";
import { copied, runCommand, sessionFiles } from "./rig/command.ts";
import { RELEASE, release } from "./rig/release.ts";

/** Recording takes longer than replay, so one session in so many is recorded, and its log copied as often. */
const ONE_IN = 6;
const ROUNDS = 3;

function eventsPerSecond(checkout: string, home: string, logs: string): number {
  const { report, seconds } = runCommand(checkout, home, ["replay", logs]);
  if (report.events === 0 || report.otherVersions > 0) throw new Error(`${logs} was not replayed exactly.`);
  return report.events / seconds;
}

export async function run(): Promise<Row[]> {
  const { home, remove } = makeSandbox();
  try {
    const sessions = (await sessionFiles(home)).filter((_, at) => at % ONE_IN === 0);
    const record = async (checkout: string, name: string): Promise<string> => {
      const folder = join(home, name);
      runCommand(checkout, home, ["audit", ...sessions, "--log", folder]);
      return copied(await findLogs(folder), ONE_IN, `${folder}-copies`);
    };
    const [theirs, ours] = [await record(release(), "before"), await record(CHECKOUT, "now")];
    const rounds = Array.from({ length: ROUNDS }, () => ({
      before: eventsPerSecond(release(), home, theirs),
      now: eventsPerSecond(CHECKOUT, home, ours),
    }));
    const median = (side: "before" | "now"): number =>
      percentile(
        rounds.map((round) => round[side]),
        0.5,
      );
    return [
      { measure: "replay of the logs of audited sessions", value: median("now"), unit: "events/s" },
      { measure: `that over ${RELEASE}'s`, value: median("now") / median("before"), unit: "×" },
    ];
  } finally {
    remove();
  }
}
