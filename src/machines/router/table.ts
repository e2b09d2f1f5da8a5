import type { Answers } from "../../events/answers.ts";
import type { Cause } from "../../events/causes.ts";
import type { EventOf } from "../../events/events.ts";
import { type ThinkingLevel, TIERS, type Tier } from "../../events/modules.ts";
import type { Reading } from "../../events/vocabulary.ts";
import type { Config, ModuleConfig } from "../../policy/config.ts";
import {
  type Condition,
  choiceOf,
  conditionsOf,
  type Measures,
  match,
  matching,
  measuresOf,
  type Row,
  type ThresholdOf,
} from "../table.ts";
import { affordableThinking, heldBack, isStronger, mayChangeTools, NEVER_REPAID } from "./cache.ts";
import type { Candidate, RouterFinding } from "./events.ts";

type Policy = ModuleConfig<"router">;
type Prompt = EventOf<"prompt.seen">;
type Fit = Pick<Candidate, "contextWindow" | "seesImages">;
type Key = ThresholdOf<Policy>;

/** Any other task starts from the standard tier. */
const BASE_TIERS: Readonly<Record<string, Tier>> = { trivial_edit: "cheap", question: "cheap", architecture: "strong" };

/** Every row that matches moves the tier, in this order. */
const MOVES: readonly (Row<Key> & { by: number })[] = [
  { id: "hard", by: 1, when: [["reasoning_needed", ">=", "reasoningBumpScore"]] },
  { id: "mechanical", by: -1, when: [["reasoning_needed", "<=", "reasoningDropScore"]] },
  { id: "task-doubt", by: 1, when: [["task_type.confidence", "<", "confidenceFloor"]] },
  { id: "reasoning-doubt", by: 1, when: [["reasoning_needed.confidence", "<", "reasoningConfidenceFloor"]] },
];

const READ_ONLY: readonly Condition<Key>[] = [
  ["needs_write_tools", "<", "readOnlyThreshold"],
  ["needs_write_tools", "<=", "readOnlyCeiling"],
];
const CLARIFY: readonly Condition<Key>[] = [["is_underspecified", ">", "clarifyThreshold"]];
const SENSITIVE: readonly Condition<Key>[] = [["touches_sensitive", ">", "sensitiveThreshold"]];

/** A verdict that changes neither the tools nor the prompt. */
const PLAIN = { readings: [], readOnly: false, clarify: false };

const sureOf = (question: string): Condition<Key> => [`${question}.confidence`, ">=", "skillConfidence"];

export const ROUTER_CONDITIONS: readonly Condition<string>[] = [
  ...[conditionsOf(MOVES), CLARIFY, READ_ONLY, SENSITIVE].flat(),
  ...[NEVER_REPAID, sureOf("domain"), sureOf("target_skill")],
];

export function questionsFor(prompt: Prompt, policy: Policy): string[] {
  return [
    ...["task_type", "reasoning_needed", "is_underspecified", "needs_write_tools", "touches_sensitive"],
    ...(policy.skillRouting && prompt.startsRun ? ["domain"] : []),
    ...(policy.skillSuggestion && prompt.startsRun && prompt.skills > 0 ? ["target_skill"] : []),
  ];
}

function wantedTier(answers: Answers, policy: Policy): { tier: Tier; row: string; readings: Reading[] } {
  const task = choiceOf(answers, "task_type") ?? "other";
  const moves = matching(MOVES, measuresOf(answers), policy);
  const start = TIERS.indexOf(BASE_TIERS[task] ?? "standard");
  const index = moves.reduce((at, { by }) => Math.max(0, Math.min(TIERS.length - 1, at + by)), start);
  return {
    tier: TIERS[index] as Tier,
    row: [task, ...moves.map((move) => move.id)].join("+"),
    readings: moves.flatMap((move) => move.readings),
  };
}

function canTake(prompt: Prompt, candidate?: Candidate): candidate is Candidate {
  return (
    !!candidate?.allowed &&
    candidate.contextWindow > prompt.contextTokens &&
    (candidate.seesImages || !prompt.hasImages)
  );
}

/** Stronger tiers stand in for one that cannot take the prompt, then weaker ones. For a barred tier, weaker ones come first. */
function usableTier(prompt: Prompt, wanted: Tier): Tier | undefined {
  const above = TIERS.slice(TIERS.indexOf(wanted) + 1);
  const below = TIERS.slice(0, TIERS.indexOf(wanted)).reverse();
  const barred = prompt.tiers[wanted]?.allowed === false;
  const lastResorts = canTake(prompt, prompt.current) ? [] : below;
  const others = barred ? [...below, ...above] : [...above, ...lastResorts];
  return [wanted, ...others].find((tier) => canTake(prompt, prompt.tiers[tier]));
}

function thinkingFor(measures: Measures, tier: Tier, policy: Policy): ThinkingLevel | undefined {
  const bands = policy.thinkingBands.toSorted((a, b) => a.max - b.max);
  return bands.find((band) => band.max >= (measures.reasoning_needed ?? 0))?.level ?? policy.tiers[tier].thinking;
}

function hintsFor(answers: Answers, policy: Policy): Pick<RouterFinding, "skill" | "domain"> {
  const sure = (id: string, blank: string): string | undefined => {
    const choice = match([sureOf(id)], measuresOf(answers), policy) && choiceOf(answers, id);
    return choice === blank ? undefined : choice;
  };
  const [skill, domain] = [sure("target_skill", "none"), sure("domain", "general")];
  return { ...(skill && { skill }), ...(domain && { domain }) };
}

export function judgePrompt(prompt: Prompt, answers: Answers, config: Config): RouterFinding {
  const policy = config.modules.router;
  const measures = measuresOf(answers);
  const wanted = wantedTier(answers, policy);
  const tier = usableTier(prompt, wanted.tier);
  const readOnly = prompt.startsRun && mayChangeTools(prompt, policy) ? match(READ_ONLY, measures, policy) : undefined;
  const clarify = prompt.startsRun ? match(CLARIFY, measures, policy) : undefined;
  const sensitive = !tier && prompt.current?.allowed === false ? match(SENSITIVE, measures, policy) : undefined;
  const fallback = sensitive && canTake(prompt, prompt.refuge) ? prompt.refuge : undefined;
  const best = tier ? prompt.tiers[tier] : fallback;
  const held = best && canTake(prompt, prompt.current) ? heldBack(prompt, prompt.current, best, policy) : undefined;
  const pick = held ? prompt.current : best;

  const common = {
    tier: tier ?? wanted.tier,
    readings: [wanted.readings, held, sensitive, readOnly?.slice(0, 1), clarify].flatMap((readings) => readings ?? []),
    readOnly: !!readOnly,
    clarify: !!clarify,
    ...hintsFor(answers, policy),
  };
  if (prompt.live && !prompt.auto) return { outcome: "keep", row: "user-model", ...common };
  if (!pick) return { outcome: "keep", row: "no-model", ...common };
  const level = thinkingFor(measures, common.tier, policy) ?? prompt.thinking;
  const thinking = affordableThinking(prompt, pick, level, policy);
  if (held && thinking === prompt.thinking) return { outcome: "keep", row: "warm-cache", ...common };
  const reason = tier ? wanted.row : "sensitive";
  return { outcome: "route", row: held ? "warm-cache" : reason, model: pick.model, thinking, ...common };
}

/** A loop earns the next stronger model, whatever the cache costs. */
export function judgeLoop(prompt: Prompt): RouterFinding {
  const { current, tiers } = prompt;
  if (prompt.live && !prompt.auto) return { outcome: "keep", row: "user-model", ...PLAIN };
  const tier = TIERS.find(
    (each) => canTake(prompt, tiers[each]) && current && isStronger(prompt, tiers[each], current),
  );
  if (!tier) return { outcome: "keep", row: "no-model", ...PLAIN };
  return { outcome: "route", row: "loop", tier, model: tiers[tier]?.model, thinking: prompt.thinking, ...PLAIN };
}

type Load = Pick<Prompt, "hasImages" | "contextTokens">;

/** Whether a model would be compacted where the user's own would not. */
export function isOutgrown({ contextTokens }: Load, model: Fit, home?: Fit): boolean {
  return model.contextWindow <= contextTokens && contextTokens < (home?.contextWindow ?? 0);
}

export function isUnfit(load: Load, model: Fit, home?: Fit): boolean {
  return isOutgrown(load, model, home) || (load.hasImages && !model.seesImages);
}

/** A model that cannot take the next request gives way to the user's own, or else to the nearest tier that can. */
export function withFit(prompt: Prompt, finding: RouterFinding): RouterFinding {
  const { current, home, tiers, thinking } = prompt;
  if (finding.outcome === "route" || !prompt.auto || !current || !home || !isUnfit(prompt, current, home))
    return finding;
  const able = TIERS.map((tier) => tiers[tier]).filter((each) => canTake(prompt, each));
  const nearest = able.find((each) => isStronger(prompt, each, current)) ?? able.at(-1);
  // Where no model sees the images, the text still has to fit.
  const roomier = home.allowed && isOutgrown(prompt, current, home) ? home : undefined;
  const pick = canTake(prompt, home) ? home : (nearest ?? roomier);
  return pick ? { ...finding, outcome: "route", row: "fit", model: pick.model, thinking } : finding;
}

export function judgeFit(prompt: Prompt): RouterFinding {
  return withFit(prompt, { outcome: "keep", row: "no-model", ...PLAIN });
}

export function unjudgedPrompt(cause: Cause): RouterFinding {
  return { outcome: "keep", row: "unjudged", ...PLAIN, unjudged: cause };
}
