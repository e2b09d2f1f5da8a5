// The figures of docs/prune.md. The defaults were tuned on all of these sessions but chkit's.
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
  expect(prune.missedEditShare).toBeLessThanOrEqual(0.05);
  expect(prune.inputCostUsd).toBeLessThanOrEqual(prune.recordedInputCostUsd);
  expect(prune.inputCostSavedShare).toBeLessThan(prune.toolOutputShare);
  return prune;
}

test(
  "three projects save 8% between them, each saves something, and in each few edits need cut text",
  SLOW,
  async () => {
    let [saved, cost] = [0, 0];
    for (const project of ["entire-cli", "context-evaluator", "chkit"]) {
      const prune = await pruning(filesIn(dataPath(`real-work/${project}`)));
      expect(prune.netSavedShare, project).toBeGreaterThan(0.02);
      saved += prune.savedUsd - prune.missesUsd;
      cost += prune.inputCostUsd;
    }
    expect(saved / cost).toBeGreaterThanOrEqual(0.08);
  },
);

test("two long sessions of Pi's save 24%", SLOW, async () => {
  const prune = await pruning(["refactor", "themes"].map((name) => dataPath(`pi-sessions/pi-mono-${name}.jsonl`)));
  expect(prune.netSavedShare).toBeGreaterThanOrEqual(0.24);
});
