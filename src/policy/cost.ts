// What context costs. A provider bills a request's cached prefix at a small share of the price and the rest at a
// premium, so fewer tokens is not a smaller bill: whatever changes the prefix has to earn back its rewrite.

/** Dollars per million tokens, as in the `cost` of Pi's models. */
export interface Prices {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/** What one token costs: read from the cache, sent afresh, or generated. */
export interface Rates {
  read: number;
  write: number;
  output: number;
}

/** The tokens of one request and, where Pi recorded it, what each kind cost in dollars. */
export interface RecordedUsage extends Prices {
  cost?: Partial<Prices> | undefined;
}

const MILLION = 1e6;
const CHARS_PER_TOKEN = 4;

/** For a model that does not state one. */
export const CACHE_LIFETIME_MS: number = 5 * 60_000;

/** The usual shape of a price list, in multiples of the input price. It ranks choices for a model with no prices. */
export const USUAL_RATES: Readonly<Rates> = { read: 0.1, write: 1.25, output: 5 };

/** Pi's own estimate, for text that no provider has counted. */
export function estimateTokens(chars: number): number {
  return Math.ceil(chars / CHARS_PER_TOKEN);
}

export function isPriced(prices: Prices | undefined): prices is Prices {
  return prices !== undefined && prices.input > 0;
}

/** In dollars. A cache price of 0 means that the provider has no such price, and bills those tokens as input. */
export function ratesOf({ input, output, cacheRead, cacheWrite }: Prices): Rates {
  return { read: (cacheRead || input) / MILLION, write: (cacheWrite || input) / MILLION, output: output / MILLION };
}

/** The prices that a recorded request shows, over those already `known`: one request need not have every kind of token. */
export function pricesSeenIn(usage: RecordedUsage, known?: Prices): Prices {
  const price = (kind: keyof Prices): number =>
    usage[kind] > 0 && usage.cost?.[kind] ? (usage.cost[kind] / usage[kind]) * MILLION : (known?.[kind] ?? 0);
  return {
    input: price("input"),
    output: price("output"),
    cacheRead: price("cacheRead"),
    cacheWrite: price("cacheWrite"),
  };
}

/** The size of a request, as the provider counted it. */
export function promptTokens({ input, cacheRead, cacheWrite }: RecordedUsage): number {
  return input + cacheRead + cacheWrite;
}

/** The input cost of a request of `tokens`, the first `cachedTokens` of which are in the cache. */
export function inputCost(rates: Rates, tokens: number, cachedTokens: number): number {
  const cached = Math.min(tokens, cachedTokens);
  return cached * rates.read + (tokens - cached) * rates.write;
}

/** What Pi knows of a model's prices and cache. Only `id` is known of one in a recorded session. */
export interface CacheFacts {
  id: string;
  api?: string;
  cost?: Prices & { tiers?: readonly (Prices & { inputTokensAbove: number })[] };
  /** In seconds. */
  promptCache?: { short?: number; long?: number };
  compat?: object;
}

export interface CacheTerms {
  lifetimeMs: number;
  /** Whether a change of thinking level leaves the cache as it is. */
  survivesThinkingChange: boolean;
  /** For a request of this size. Undefined for a model with no prices. */
  pricesAt(tokens: number): Prices | undefined;
}

/** What long retention gives at the least, where a model does not say. */
export const LONG_LIFETIME_MS: number = 60 * 60_000;
const NEW_GPT = { from: 5.6, lifetimeMs: 30 * 60_000 };
/** Anthropic's price of a write that lasts an hour, in multiples of the input price. */
const LONG_WRITE = 2;

/** A model's terms, as Pi bills them. `retention` is the value of `PI_CACHE_RETENTION`. */
export function cacheTermsOf({ id, api, cost, promptCache, compat = {} }: CacheFacts, retention?: string): CacheTerms {
  const flags: Record<string, unknown> = { ...compat };
  const isLong = retention === "long" && flags.supportsLongCacheRetention !== false;
  const gptVersion = Number(/gpt-(\d+(?:\.\d)?)/i.exec(id)?.[1]);
  const isNewGpt = flags.supportsExplicitPromptCacheMode === true || gptVersion >= NEW_GPT.from;
  // A gateway also serves GPT in Anthropic's format, at OpenAI's prices.
  const isClaude = (api === "anthropic-messages" && Number.isNaN(gptVersion)) || /claude/i.test(id);

  let lifetimeMs = isLong ? LONG_LIFETIME_MS : CACHE_LIFETIME_MS;
  if (isNewGpt) lifetimeMs = NEW_GPT.lifetimeMs;
  const statedSeconds = promptCache?.[isLong ? "long" : "short"];
  if (statedSeconds) lifetimeMs = statedSeconds * 1000;
  return {
    lifetimeMs: Math.round(lifetimeMs),
    survivesThinkingChange: flags.supportsMidConvoEffort === true,
    pricesAt(tokens) {
      if (!isPriced(cost)) return undefined;
      const reached = (cost.tiers ?? []).filter(({ inputTokensAbove }) => tokens > inputTokensAbove);
      const [tier = cost] = reached.sort((a, b) => b.inputTokensAbove - a.inputTokensAbove);
      const { input, output, cacheRead, cacheWrite } = tier;
      const lastsAnHour = isLong && isClaude && cacheWrite > 0;
      return { input, output, cacheRead, cacheWrite: lastsAnHour ? input * LONG_WRITE : cacheWrite };
    },
  };
}

export interface CacheState {
  /** Since the last request, or the last time that Pi kept the cache warm. Undefined before the first request. */
  idleMs?: number | undefined;
  lifetimeMs: number;
  /** Since then the model, the thinking level or the tools changed, or the context was compacted. */
  prefixChanged: boolean;
}

/** Whether the next request pays for its whole context, whatever we do to it. */
export function isCold({ idleMs, lifetimeMs, prefixChanged }: CacheState): boolean {
  return idleMs === undefined || idleMs > lifetimeMs || prefixChanged;
}

/** Infinity when it never pays. */
function callsToRepay(extra: number, savedPerCall: number): number {
  if (extra <= 0) return savedPerCall >= 0 ? 0 : Number.POSITIVE_INFINITY;
  return savedPerCall > 0 ? extra / savedPerCall : Number.POSITIVE_INFINITY;
}

/**
 * After how many requests, the next one included, a smaller context has earned back the rewrite of a warm cache. It
 * assumes the worst, that an edit loses all of `messageTokens`, as it does where only the end of a request can be hit.
 */
export function rewriteBreakEven({ read, write }: Rates, messageTokens: number, freedTokens: number): number {
  return callsToRepay((messageTokens - freedTokens) * (write - read), freedTokens * read);
}

/** The same for another model. The cache is lost twice, since a later prompt will need the first model again. */
export function switchBreakEven(from: Rates, to: Rates, contextTokens: number, outputTokens: number): number {
  const rewrite = (rates: Rates): number => contextTokens * (rates.write - rates.read);
  const perCall = (rates: Rates): number => contextTokens * rates.read + outputTokens * rates.output;
  return callsToRepay(rewrite(to) + rewrite(from), perCall(from) - perCall(to));
}
