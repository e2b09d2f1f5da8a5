import { expect, test } from "vitest";
import { LIMITS } from "../../src/policy/limits.ts";
import { runTool } from "../../src/tools/index.ts";
import { rig } from "../support/runtime.ts";

const WANTED = "export function retryFailedUploads() {}\n";

test.each([
  ["find_code", {}],
  ["jev_triage", { paths: ["."] }],
])("%s finds the last of 1,500 files by its words, and says what it did not rate", async (tool, more) => {
  const { start, standIn, write } = await rig();
  const others = Array.from({ length: 1499 }, (_, at) => [`src/a${at}.ts`, `export const failed${at} = "the one";\n`]);
  write({ ...Object.fromEntries(others), "src/z.ts": WANTED });
  standIn.answers = ({ excerpt }) => (excerpt === WANTED ? { implements: 0.9, relevant: 0.9 } : {});
  const input = { goal: "where the upload that failed is retried", ...more };
  const { runtime } = start();
  const { lines, data } = await runTool(runtime, tool, input, { toolCallId: "t" });
  expect(lines[0]).toMatch(/^src\/z\.ts/);
  expect(lines.join()).toContain(`Not rated: ${1500 - LIMITS.ratedWindows} stretches`);
  expect([standIn.requests.length, data.status ?? "incomplete"]).toEqual([LIMITS.ratedWindows, "incomplete"]);
  expect(runtime.toolUse.dropped.size).toBeLessThan(LIMITS.ratedWindows);
});
