import { expect, test } from "vitest";
import { dataPath } from "../support/data.ts";
import { world } from "../support/world.ts";

const audit = async (...names: string[]) =>
  JSON.parse(
    (await (await world()).cli(["audit", "--json", ...names.map((name) => dataPath(`pi-sessions/${name}.jsonl`))]))
      .stdout,
  );

test("pruning saves a quarter of the input cost of two real sessions, and few edits need what it took", {
  timeout: 120_000,
}, async () => {
  const { toolCalls, prune, files, watchdog, shield } = await audit("pi-mono-refactor", "pi-mono-themes");
  // Of 845, since 23 are in replies that failed or were aborted.
  expect(toolCalls).toBe(822);
  expect(prune.inputCostSavedShare).toBeGreaterThanOrEqual(0.25);
  expect(prune.missedEditShare).toBeLessThanOrEqual(0.05);
  for (const file of files) expect(file.prune.savedUsd).toBeGreaterThan(file.prune.missesUsd);
  expect([watchdog.loops, shield.injections, shield.unscanned]).toEqual([0, 0, 0]);
});

test("a session of format 3 is read despite its broken line", async () => {
  expect(await audit("gajae-v3")).toMatchObject({
    sessions: 1,
    toolCalls: 78,
    brokenLines: 1,
    skipped: [],
    watchdog: { loops: 0 },
  });
});
