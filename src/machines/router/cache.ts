// A change of model, thinking level or tools loses the prompt cache, which can cost more than the change saves.

import type { EventOf } from "../../events/events.ts";
import { THINKING_LEVELS, type ThinkingLevel, TIERS } from "../../events/modules.ts";
import type { Reading } from "../../events/vocabulary.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import { isCold, isPriced, ratesOf, switchBreakEven } from "../../policy/cost.ts";
import { type Condition, match } from "../table.ts";
import type { Candidate } from "./events.ts";

type Policy = ModuleConfig<"router">;
type Prompt = EventOf<"prompt.seen">;

/** Stands for "never" in a log, where infinity cannot. */
const NEVER = 1e6;

export const NEVER_REPAID: Condition<"expectedCalls"> = ["break_even_calls", ">", "expectedCalls"];

const priceOf = ({ prices }: Candidate): number => prices.input + prices.output;

/** By the tiers where both are tiers, and otherwise by price. */
export function isStronger({ tiers }: Prompt, candidate: Candidate, than: Candidate): boolean {
  const rankOf = ({ model }: Candidate): number => TIERS.findLastIndex((tier) => tiers[tier]?.model === model);
  const [a, b] = [rankOf(candidate), rankOf(than)];
  return a >= 0 && b >= 0 ? a > b : priceOf(candidate) > priceOf(than);
}

/** Putting tools away loses the cache a second time, when they come back, so a cold cache is not enough. */
export function mayChangeTools({ cache, contextTokens, toolsBound }: Prompt, policy: Policy): boolean {
  if (toolsBound) return false;
  return cache.idleMs === undefined || contextTokens < policy.smallContextTokens;
}

function isFree(prompt: Prompt, policy: Policy): boolean {
  return isCold(prompt.cache) || prompt.contextTokens < policy.smallContextTokens;
}

/** The readings that keep the session on its current model, or undefined when it may go to `pick`. */
export function heldBack(prompt: Prompt, current: Candidate, pick: Candidate, policy: Policy): Reading[] | undefined {
  if (pick.model === current.model || isFree(prompt, policy) || isStronger(prompt, pick, current)) return undefined;
  const [from, to] = [ratesOf(current.prices), ratesOf(pick.prices)];
  const calls = isPriced(current.prices) ? switchBreakEven(from, to, prompt.contextTokens, prompt.outputTokens) : NEVER;
  return match([NEVER_REPAID], { break_even_calls: Math.min(NEVER, Math.ceil(calls)) }, policy);
}

/** On a warm cache, the thinking level only goes up. */
export function affordableThinking(
  prompt: Prompt,
  pick: Candidate,
  wanted: ThinkingLevel,
  policy: Policy,
): ThinkingLevel {
  const lost = pick.model !== prompt.current?.model || isFree(prompt, policy);
  return lost || THINKING_LEVELS.indexOf(wanted) > THINKING_LEVELS.indexOf(prompt.thinking) ? wanted : prompt.thinking;
}
