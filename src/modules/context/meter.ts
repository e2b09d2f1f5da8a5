import type { EventOf } from "../../events/events.ts";
import type { Binding } from "../../policy/binding.ts";
import {
  CACHE_LIFETIME_MS,
  type CacheState,
  estimateTokens,
  inputCost,
  isCold,
  isPriced,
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
  prices?: Prices | undefined;
  lifetimeMs?: number | undefined;
  /** Of a model named `provider/id`. Left out, its name is all that is known of it. */
  bindingOf?(model: string): Binding | undefined;
}

/** The context with nothing pruned, as it is sent, and with what shadow would prune too. */
type World = "whole" | "sent" | "shadow";

export interface Size {
  sentChars: number;
  liveTokens: number;
  shadowTokens: number;
}

const NOTHING_CACHED: Readonly<Record<World, number>> = { whole: 0, sent: 0, shadow: 0 };
/** No tokenizer is this much denser than Pi's estimate: such a gap is something that the session does not record. */
const MOST_SCALE = 2;

/** Follows the prompt cache of one branch in three worlds, and prices each request in all of them. */
export class Meter {
  thinking = "";
  #state = {
    cached: NOTHING_CACHED,
    last: undefined as { at: number; model: string; thinking: string } | undefined,
    compacted: false,
    lifetimeMs: CACHE_LIFETIME_MS,
    prices: undefined as Prices | undefined,
    /** The provider's tokens for each that Pi estimates. */
    scale: 1,
    /** The system prompt and the tools, which no stub can shrink. */
    fixedTokens: undefined as number | undefined,
  };

  fork(): Meter {
    const meter = new Meter();
    meter.thinking = this.thinking;
    meter.#state = { ...this.#state };
    return meter;
  }

  get priced(): boolean {
    return isPriced(this.#state.prices);
  }

  get rates(): Rates {
    const { prices } = this.#state;
    return isPriced(prices) ? ratesOf(prices) : USUAL_RATES;
  }

  tokensIn(chars: number): number {
    return Math.round(estimateTokens(chars) * this.#state.scale);
  }

  /** Of the next request, with what shadow would prune taken off. */
  contextTokens({ sentChars, shadowTokens }: Size): number {
    return Math.max(0, (this.#state.fixedTokens ?? 0) + this.tokensIn(sentChars) - shadowTokens);
  }

  expect({ prices, lifetimeMs }: Upcoming): void {
    if (isPriced(prices)) this.#state.prices = prices;
    this.#state.lifetimeMs = lifetimeMs ?? this.#state.lifetimeMs;
  }

  cacheAt({ at, model }: Upcoming): CacheState {
    const { last, compacted, lifetimeMs } = this.#state;
    const switched = last !== undefined && ((model ?? last.model) !== last.model || this.thinking !== last.thinking);
    return { idleMs: last && Math.max(0, Math.round(at - last.at)), lifetimeMs, prefixChanged: compacted || switched };
  }

  warmed(at: number): void {
    this.#state.last &&= { ...this.#state.last, at };
  }

  compacted(): void {
    this.#state.compacted = true;
  }

  /** An earlier message changed in these worlds, and they lose their whole cache. */
  rewritten(...worlds: World[]): void {
    for (const world of worlds) this.#state.cached = { ...this.#state.cached, [world]: 0 };
  }

  /** Undefined for a request that the provider did not count. */
  price({ usage, model, sentAt }: AssistantEntry, size: Size): EventOf<"request.priced"> | undefined {
    const state = this.#state;
    const sent = promptTokens(usage);
    if (sent === 0) return undefined;
    // Where the provider says that it still had the cache, a batch is charged for breaking it.
    const cold = isCold(this.cacheAt({ at: sentAt, model })) && usage.cacheRead <= state.cached.sent / 2;
    const cached = cold ? NOTHING_CACHED : state.cached;
    const tokens = { whole: Math.max(0, sent + size.liveTokens), sent, shadow: Math.max(0, sent - size.shadowTokens) };
    const estimate = Math.max(1, estimateTokens(size.sentChars));
    state.prices = pricesSeenIn(usage, (state.last?.model ?? model) === model ? state.prices : undefined);
    state.fixedTokens ??= Math.max(0, sent - estimate);
    state.scale = Math.min(MOST_SCALE, Math.max(1, (sent - state.fixedTokens) / estimate));
    Object.assign(state, { cached: tokens, compacted: false, last: { at: sentAt, model, thinking: this.thinking } });
    const cost = (world: World): number => Number(inputCost(this.rates, tokens[world], cached[world]).toFixed(6));
    return {
      type: "request.priced",
      priced: this.priced,
      whole: cost("whole"),
      sent: cost("sent"),
      shadow: cost("shadow"),
    };
  }
}
