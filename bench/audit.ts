// The audit's time and peak memory, against version 0.1.0's and at ten times the input.
import { join } from "node:path";
import { CHECKOUT, makeSandbox } from "../test/support/sandbox.ts";
import { atLeast, atMost, type Row } from "./measure.ts";
import { copied, runCommand, sessionFiles } from "./rig/command.ts";
import { RELEASE, release } from "./rig/release.ts";

/** What the peak may grow by and still count as flat. */
const FLAT = 1.25;
const WARM_UP_SESSIONS = 10;

export async function run(): Promise<Row[]> {
  const { home, remove } = makeSandbox();
  try {
    const files = await sessionFiles(home);
    const audit = (checkout: string, paths: string[]) => runCommand(checkout, home, ["audit", ...paths]);
    // Filling the compile cache takes memory of its own. Today's code loads some parts only when a session needs them.
    audit(release(), files.slice(0, WARM_UP_SESSIONS));
    audit(CHECKOUT, files);
    const [before, now] = [audit(release(), files), audit(CHECKOUT, files)];
    const tenfold = audit(CHECKOUT, [copied(files, 10, join(home, "tenfold"))]);
    if (now.report.toolCalls !== before.report.toolCalls || tenfold.report.toolCalls !== 10 * now.report.toolCalls)
      throw new Error("The audits did not read the same calls.");
    return [
      { measure: `audit of ${now.report.toolCalls.toLocaleString("en")} tool calls`, value: now.seconds, unit: "s" },
      atLeast(`${RELEASE}'s time over that`, before.seconds / now.seconds, "×", 2),
      { measure: "its peak memory", value: now.peakMegabytes, unit: "MB" },
      atMost("its time at ten times the input", tenfold.seconds / now.seconds, "×", 12),
      atMost("its peak memory at ten times the input", tenfold.peakMegabytes / now.peakMegabytes, "×", FLAT),
    ];
  } finally {
    remove();
  }
}
