import type { EventOf } from "../../events/events.ts";
import type { Binding } from "../../policy/binding.ts";
import {
  CACHE_LIFETIME_MS,
  type CacheState,
  type CacheTerms,
  cacheTermsOf,
  estimateTokens,
  inputCost,
  isCold,
  isPriced,
  LONG_LIFETIME_MS,
  type Prices,
  pricesSeenIn,
  promptTokens,
  type Rates,
  ratesOf,
  USUAL_RATES,
} from "../../policy/cost.ts";
import type { AssistantEntry } from "../../store/session-entries.ts";

/** A request that is about to be sent. */
export interface Upcoming {
  at: number;
  /** `provider/id`. Left out where it is not known yet, as under a virtual model. */
  model?: string | undefined;
  /** Since the last request, something may have left a context in which results point to others. */
  lostEntries?: boolean;
  /** Of a model named `provider/id`. Left out, the session's bills and the model's name stand in. */
  termsOf?(model: string): CacheTerms;
  /** Of a model named `provider/id`. Left out, its name is all that is known of it. */
  bindingOf?(model: string): Binding | undefined;
}

/** The context with nothing pruned, as it is sent, and with what shadow would prune too. */
type World = "whole" | "sent" | "shadow";

export interface Size {
  sentChars: number;
  /** What is left of them with all pruning live, and how many of them are tool output. */
  chars: number;
  outputChars: number;
  liveTokens: number;
  shadowTokens: number;
}

const NOTHING_CACHED: Readonly<Record<World, number>> = { whole: 0, sent: 0, shadow: 0 };
/** No tokenizer is this much denser than Pi's estimate: such a gap is something that the session does not record. */
const MOST_SCALE = 2;
/** Pi's estimate can be this much over a provider's count of the same text. */
const ESTIMATE_SLACK = 1.25;

/** A first request that is larger still holds history which the session does not record, and an edit loses that. */
const MOST_SURVIVING_TOKENS = 45_000;

const rounded = (cost: number): number => Number(cost.toFixed(6));

/** Follows the prompt cache of one branch in three worlds, and prices each request in all of them. */
export class Meter {
  thinking = "";
  isCompacted = false;
  private cached = NOTHING_CACHED;
  private last: { at: number; model: string; thinking: string } | undefined;
  private termsOf = (id: string): CacheTerms => cacheTermsOf({ id });
  /** The provider has kept the cache for longer than the model's terms say. */
  private keptLonger = false;
  private prices: Prices | undefined;
  /** The provider's tokens for each that Pi estimates. */
  private scale = 1;
  /** The system prompt and the tools, which no stub can shrink. */
  private fixed: number | undefined;
  /** The most that stays cached when a message changes, and whether the next reply will show how much that is. */
  private mostSurviving = MOST_SURVIVING_TOKENS;
  private edited = false;

  get priced(): boolean {
    return isPriced(this.prices);
  }

  get rates(): Rates {
    return isPriced(this.prices) ? ratesOf(this.prices) : USUAL_RATES;
  }

  /** What a batch leaves in the cache: the fixed prompt, unless the provider has shown that it keeps less. */
  get survivingTokens(): number {
    return Math.min(this.fixed ?? 0, this.mostSurviving);
  }

  tokensIn(chars: number): number {
    return Math.round(estimateTokens(chars) * this.scale);
  }

  /** Of the next request, with what shadow would prune taken off. */
  contextTokens({ sentChars, shadowTokens }: Size): number {
    return Math.max(0, (this.fixed ?? 0) + this.tokensIn(sentChars) - shadowTokens);
  }

  expect({ model, termsOf }: Upcoming, size: Size): void {
    this.termsOf = termsOf ?? this.termsOf;
    const name = model ?? this.last?.model;
    if (name !== undefined) this.prices = this.termsOf(name).pricesAt(this.contextTokens(size)) ?? this.prices;
  }

  /** Where the next model is not known yet, the last one stands in for it. */
  cacheAt({ at, model }: Upcoming): CacheState {
    const { last, isCompacted, termsOf, keptLonger } = this;
    if (!last) return { idleMs: undefined, lifetimeMs: CACHE_LIFETIME_MS, prefixChanged: isCompacted };
    const { lifetimeMs, survivesThinkingChange } = termsOf(last.model);
    const switched = (model ?? last.model) !== last.model;
    const rethought = this.thinking !== last.thinking && !survivesThinkingChange;
    return {
      idleMs: Math.max(0, Math.round(at - last.at)),
      lifetimeMs: Math.max(lifetimeMs, keptLonger ? LONG_LIFETIME_MS : 0),
      prefixChanged: isCompacted || switched || rethought,
    };
  }

  warmed(at: number): void {
    this.last &&= { ...this.last, at };
  }

  /** An earlier message changed in these worlds, and of their cache only the fixed prompt is left. */
  rewritten(...worlds: World[]): void {
    this.edited ||= worlds.includes("sent");
    for (const world of worlds)
      this.cached = { ...this.cached, [world]: Math.min(this.cached[world], this.survivingTokens) };
  }

  /** Undefined for a request that the provider did not count. */
  price(reply: AssistantEntry, size: Size): EventOf<"request.priced"> | undefined {
    const { usage, model, sentAt } = reply;
    const sent = promptTokens(usage);
    if (sent === 0) return undefined;
    const cached = this.#cachedFor(reply);
    const estimate = Math.max(1, estimateTokens(size.sentChars));
    // After a compaction, all that is in the context is known again.
    if (this.fixed === undefined || this.fixed > sent || this.isCompacted)
      this.fixed = Math.min(this.fixed ?? sent, Math.max(0, sent - estimate));
    const fixed = this.fixed;
    // Text that the provider did not count cannot be saved, so it is taken to be among what was cut.
    const uncounted = Math.max(0, estimate / ESTIMATE_SLACK - (sent - fixed));
    const mostSaved = Math.max(0, sent - fixed - estimateTokens(size.chars) / ESTIMATE_SLACK);
    const saved = Math.round(Math.min(size.shadowTokens, mostSaved));
    const tokens = { whole: Math.max(0, sent + size.liveTokens), sent, shadow: sent - saved };
    this.prices = pricesSeenIn(usage, (this.last?.model ?? model) === model ? this.prices : undefined);
    this.scale = Math.min(MOST_SCALE, Math.max(1, (sent - fixed) / estimate));
    const last = { at: sentAt, model, thinking: this.thinking };
    Object.assign(this, { cached: tokens, isCompacted: false, edited: false, last });

    const modelled = (world: World): number => inputCost(this.rates, tokens[world], cached[world]);
    // No request is priced above its bill, and the other worlds shrink with it.
    const billed = usage.cost.input + usage.cost.cacheRead + usage.cost.cacheWrite;
    const toBill = this.priced && billed > 0 ? Math.min(1, billed / modelled("sent")) : 1;
    const fixedCost = inputCost(this.rates, fixed, cached.sent);
    const outputShare = Math.min(1, this.tokensIn(size.outputChars) / Math.max(1, estimate, sent - fixed));
    return {
      type: "request.priced",
      priced: this.priced,
      whole: rounded(modelled("whole") * toBill),
      sent: rounded(modelled("sent") * toBill),
      shadow: rounded(modelled("shadow") * toBill),
      fixed: rounded(fixedCost * toBill),
      outputs: rounded(Math.max(0, modelled("sent") - fixedCost) * outputShare * toBill),
      ...(uncounted > 0 && saved < size.shadowTokens && { bounded: true }),
    };
  }

  /** What each world finds in the cache. The provider's word on a hit goes before the model's terms. */
  #cachedFor({ usage: { cacheRead }, model, sentAt }: AssistantEntry): Record<World, number> {
    const cache = this.cacheAt({ at: sentAt, model });
    // A hit on the fixed prompt alone, which other sessions keep warm, says nothing of the messages.
    const hit = cacheRead > (this.survivingTokens + this.cached.sent) / 2;
    const paused = (cache.idleMs ?? 0) > CACHE_LIFETIME_MS;
    if (paused && !cache.prefixChanged) this.keptLonger = hit && (this.keptLonger || isCold(cache));
    const showsSurvivors = (this.edited || this.isCompacted) && !paused && this.last?.model === model;
    if (showsSurvivors) this.mostSurviving = cacheRead;
    const isLost = !this.last || (!hit && (paused || isCold(cache)));
    if (isLost) return { whole: cacheRead, sent: cacheRead, shadow: cacheRead };
    if (!this.edited) return this.cached;
    // A live batch is charged all that the provider says it lost.
    const { whole, sent, shadow } = this.cached;
    return { whole, sent: Math.min(sent, cacheRead), shadow: Math.min(shadow, cacheRead) };
  }
}
