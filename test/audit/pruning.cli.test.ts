import { expect, test } from "vitest";
import { longRecording } from "../support/sessions.ts";
import { world } from "../support/world.ts";

async function audited(session) {
  const w = await world({ files: { "session.jsonl": session.text() } });
  const [json, text] = await Promise.all([
    w.cli(["audit", "--json", "session.jsonl"]),
    w.cli(["audit", "session.jsonl"]),
  ]);
  return { prune: JSON.parse(json.stdout).prune, text: text.stdout };
}

test("the audit keeps the fixed prompt apart, and credits no text that the provider did not count", async () => {
  const full = await audited(longRecording(80));
  expect(full.prune.boundedRequests).toBe(0);
  expect(full.prune.fixedPromptShare).toBeGreaterThan(0.005);
  expect(full.prune.inputCostSavedShare).toBeLessThan(full.prune.toolOutputShare);
  expect(full.prune.toolOutputShare + full.prune.fixedPromptShare).toBeLessThanOrEqual(1);
  expect(full.text).toMatch(/At most .*[\d.]+%.*tool output/);

  const halved = longRecording(80);
  for (const { usage } of halved.entries.map(({ message }) => message).filter(({ usage }) => usage)) {
    usage.cacheWrite = Math.ceil(usage.cacheWrite / 2);
    usage.cost.cacheWrite /= 2;
  }
  const { prune, text } = await audited(halved);
  expect(prune.inputCostSavedShare).toBeLessThan(full.prune.inputCostSavedShare);
  expect(prune.inputCostUsd).toBeLessThanOrEqual(prune.recordedInputCostUsd);
  expect(text).toContain("bounded");
});
