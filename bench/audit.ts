// The audit's time against version 0.1.0's, and its peak memory as the input grows.
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { CHECKOUT, makeSandbox } from "../test/support/sandbox.ts";
import { atLeast, atMost, type Row } from "./measure.ts";
import { copied, type Ran, runCommand, sessionFiles } from "./rig/command.ts";
import { RELEASE, release } from "./rig/release.ts";

/** What the peak may grow by and still count as flat. */
const FLAT = 1.25;
const WARM_UP_SESSIONS = 5;
const COPIES = 2;

export async function run(): Promise<Row[]> {
  const { home, remove } = makeSandbox();
  try {
    const files = await sessionFiles(home);
    const audit = (checkout: string, paths: string[]): Ran => runCommand(checkout, home, ["audit", ...paths]);
    // Filling the compile cache takes time and memory of its own.
    for (const checkout of [release(), CHECKOUT]) audit(checkout, files.slice(0, WARM_UP_SESSIONS));
    const before = audit(release(), files);
    const now = audit(CHECKOUT, files);
    const larger = audit(CHECKOUT, [copied(files, COPIES, join(home, "copies"))]);
    const { toolCalls = 0 } = now.report;
    if (before.report.toolCalls !== toolCalls || larger.report.toolCalls !== COPIES * toolCalls)
      throw new Error("The audits did not read the same calls.");
    const measure = `audit of ${toolCalls.toLocaleString("en")} tool calls on ${availableParallelism()} cores`;
    return [
      { measure, value: now.seconds, unit: "s" },
      atLeast(`${RELEASE}'s time over that`, before.seconds / now.seconds, "×", 2),
      { measure: "its peak memory", value: now.peakMegabytes, unit: "MB" },
      atMost(`its time at ${COPIES} times the input`, larger.seconds / now.seconds, "×", 1.2 * COPIES),
      atMost(`its peak memory at ${COPIES} times the input`, larger.peakMegabytes / now.peakMegabytes, "×", FLAT),
    ];
  } finally {
    remove();
  }
}
