import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/policy/limits.ts";
import { dataPath } from "../support/data.ts";
import { readCalls } from "../support/recorded-calls.ts";
import { rig } from "../support/runtime.ts";

/** Screens every recorded result with a live shield. Gives its verdicts, and the share that waited for the provider. */
async function screenAll(scope: "all" | "external") {
  const { start } = await rig();
  const folder = dataPath("pi-sessions");
  const decisions = [];
  for (const name of readdirSync(folder)) {
    const { runtime } = start({ modules: { shield: { scope }, prune: { enabled: false } } });
    runtime.bus.on("decided", (decision) => decisions.push(decision));
    for await (const { result, request, ...call } of readCalls(join(folder, name), LIMITS.logLineChars)) {
      if (!result) continue;
      runtime.conversation.noteRequest(request);
      await runtime.results.screen({ call, texts: result.texts, details: result.details, isError: result.isError });
    }
  }
  const sent = decisions.filter(({ steps }) => steps.some(({ event }) => event.source === "provider"));
  return { verdicts: decisions.map(({ verdict }) => verdict), sentShare: sent.length / decisions.length };
}

test("on recorded sessions nothing is withheld, at most two results are masked, and under 60% are sent", async () => {
  const { verdicts, sentShare } = await screenAll("all");
  const flagged = verdicts.filter(({ outcome, unjudged }) => outcome !== "pass" || unjudged);
  expect(verdicts.length).toBeGreaterThan(850);
  expect(flagged.filter(({ outcome }) => outcome !== "mask")).toEqual([]);
  expect(flagged.length).toBeLessThanOrEqual(2);
  expect(sentShare).toBeLessThan(0.6);
});

test("with scope external, under 15% are sent", async () => {
  const { sentShare } = await screenAll("external");
  expect(sentShare).toBeGreaterThan(0);
  expect(sentShare).toBeLessThan(0.15);
});
