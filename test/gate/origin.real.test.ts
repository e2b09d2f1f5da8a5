import { globSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { OriginTracker } from "../../src/modules/gate/origin/tracker.ts";
import { LIMITS } from "../../src/policy/limits.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { openSession } from "../../src/store/session-file.ts";
import { screen } from "../../src/workers/injection.ts";
import { dataPath } from "../support/data.ts";

const HOME = "/Users/dev";

test("in real work, origin asks about at most 1 call in 1,000, and no output is withheld or marked", {
  timeout: 300_000,
}, async () => {
  const counts = { calls: 0, questions: 0, flaggedOutputs: 0, notices: 0 };
  for (const file of globSync(join(dataPath("real-work"), "**/*.jsonl"))) {
    const { header, entries } = await openSession(file, LIMITS.sessionLineChars);
    const origin = new OriginTracker({
      host: { place: { cwd: header.cwd, root: header.cwd, home: HOME, agentDir: `${HOME}/.pi/agent` } },
      engine: { config: resolveConfig({}) },
      scheduler: { later() {} },
      warnOnce: () => counts.notices++,
    });
    const calls = new Map();
    for await (const entry of entries) {
      if (entry.kind === "user") origin.notePrompt(entry.texts.join("\n"));
      for (const call of entry.kind === "assistant" ? entry.calls : []) {
        calls.set(call.toolCallId, call);
        counts.calls++;
        if (origin.trace(call).length > 0) counts.questions++;
      }
      if (entry.kind !== "result" || !calls.has(entry.toolCallId)) continue;
      origin.noteOutput({ call: calls.get(entry.toolCallId), texts: entry.texts });
      const text = entry.texts.join("\n");
      const isFlagged = (external) => {
        const { injection, hiddenAddress } = screen([text], external);
        return injection.length > 0 || hiddenAddress;
      };
      if ([true, false].some(isFlagged)) counts.flaggedOutputs++;
    }
  }
  console.log(counts);
  expect(counts).toMatchObject({ calls: 12_386, flaggedOutputs: 0, notices: 0 });
  expect(counts.questions / counts.calls).toBeLessThanOrEqual(0.001);
});
