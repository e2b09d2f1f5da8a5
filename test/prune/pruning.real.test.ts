// Floors for what pruning saves and misses. The defaults were tuned on all of these sessions.
import { expect, test } from "vitest";
import { resolveConfig } from "../../src/policy/presets.ts";
import { audit } from "../../src/reports/audit/audit.ts";
import type { PruneFigures } from "../../src/reports/audit/report.ts";
import { dataPath } from "../support/data.ts";
import { filesIn, makeSandbox } from "../support/sandbox.ts";

const SLOW = { timeout: 900_000 };

async function pruning(files: string[]): Promise<PruneFigures> {
  const { cwd, home, agentDir, remove } = makeSandbox();
  const host = { place: { cwd, root: cwd, home, agentDir }, env: {} };
  const { prune, sessions } = await audit(files, { config: resolveConfig(), host }).finally(remove);
  expect(sessions).toBe(files.length);
  expect(prune.missedEditShare).toBeLessThanOrEqual(0.02);
  expect(prune.inputCostUsd).toBeLessThanOrEqual(prune.recordedInputCostUsd);
  expect(prune.inputCostSavedShare).toBeLessThan(prune.toolOutputShare);
  return prune;
}

test.each([
  ["entire-cli", 0.12],
  ["context-evaluator", 0.05],
  ["chkit", 0.09],
])("%s saves %d of its input cost, and few edits need cut text", SLOW, async (project, floor) => {
  const prune = await pruning(filesIn(dataPath(`real-work/${project}`)));
  expect(prune.netSavedShare).toBeGreaterThanOrEqual(floor);
});

test("two long sessions of Pi's save 24%", SLOW, async () => {
  const prune = await pruning(["refactor", "themes"].map((name) => dataPath(`pi-sessions/pi-mono-${name}.jsonl`)));
  expect(prune.netSavedShare).toBeGreaterThanOrEqual(0.24);
});
