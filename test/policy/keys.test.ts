// A new key fails here until someone has decided how it bears on guarding and sending.
import { expect, test } from "vitest";
import { floorOf, resolveAbove } from "../../src/policy/floor.ts";
import { factsOf, leafKeys } from "../../src/policy/shape.ts";
import { fixed } from "../../src/policy/strictness.ts";

const KEYS = leafKeys().map((path) => path.join("."));

/** These have no stricter way. A policy that names one fixes it, and otherwise it is the user's. */
const UNORDERED = {
  "": "$schema preset apiKeyEnv model baseUrl managed.unlocked managed.hash",
  "budget.": "inputPricePerMTok outputPricePerMTok",
  "promotion.": "maxFalseAlarmShare maxMissShare",
  "telemetry.": "dir retentionDays traceWidget otlp.endpoint",
  "tools.": `prompt hint hintHits misses.readLines misses.reads misses.searches timeoutMs read.keepAt find.matchAt
    triage.shadow triage.keepAt triage.maxKept verify.supportedAt verify.refutedAt`,
  "modules.router.": `timeoutMs confidenceFloor reasoningConfidenceFloor reasoningBumpScore reasoningDropScore
    clarifyThreshold readOnlyThreshold readOnlyCeiling skillRouting skillConfidence thinkingBands expectedCalls
    smallContextTokens`,
  "modules.router.tiers.cheap.": "provider model thinking",
  "modules.router.tiers.standard.": "provider model thinking",
  "modules.router.tiers.strong.": "provider model thinking",
  "modules.prune.": "timeoutMs relevanceThreshold headLines tailLines pointToRepeats minSavedShare adviceConfidence",
  "modules.prune.context.": `minContextTokens minOutputTokens minFreedTokens keepTurns readTurns workingTurns readAheadTurns
    namedTurns missCaution paybackRequests restTurns dropReasoning spareRelevance`,
  "modules.watchdog.":
    "timeoutMs loopThreshold falseDoneThreshold requireEvidence loopRepeats loopAttempts replySimilarity maxAdvice",
};

test("each key has a stricter way, or is known to have none", () => {
  const known = Object.entries(UNORDERED).flatMap(([section, names]) =>
    names.split(/\s+/).map((name) => section + name),
  );
  const unordered = KEYS.filter((key) => !["guards", "sends", "runs"].some((way) => factsOf(key)[way]));
  expect(unordered.sort()).toEqual(known.sort());
  expect(KEYS.filter((key) => /^modules\.(gate|shield|undo)\./.test(key) && !factsOf(key).guards)).toEqual([]);
  expect(KEYS.filter((key) => factsOf(key).guards === fixed)).toEqual([
    "modules.gate.declaredTools",
    "modules.gate.toolHints",
  ]);
});

test("a policy's residency and barred models are not got round through the router's keys", () => {
  const floor = floorOf({ residency: { enabled: true }, modules: { router: { barredModels: ["a"] } } });
  const { router } = resolveAbove(floor, {
    modules: { router: { sensitiveThreshold: 1, barredModels: ["b"] } },
  }).modules;
  expect(router).toMatchObject({ sensitiveThreshold: 0.6, barredModels: ["a", "b"] });
});
