import { calculateCost } from "@earendil-works/pi-ai";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  cacheTermsOf,
  inputCost,
  isCold,
  pricesSeenIn,
  ratesOf,
  rewriteBreakEven,
  switchBreakEven,
  USUAL_RATES,
} from "../../src/policy/cost.ts";

const at = (share: number) => ({ read: 0.1 * share, write: 1.25 * share, output: 5 * share });

test.each([
  [10, 103.5],
  [50, 11.5],
])("freeing %i percent of a warm context pays after %f requests", (freedTokens, requests) => {
  expect(rewriteBreakEven(USUAL_RATES, 100, freedTokens)).toBeCloseTo(requests);
});

test("the break-even is where the two bills, added up request by request, cross", () => {
  const crossing = fc.property(fc.integer({ min: 1000, max: 99_000 }), (freedTokens) => {
    const [whole, left] = [100_000, 100_000 - freedTokens];
    const extraAfter = (requests: number) =>
      inputCost(USUAL_RATES, left, 0) +
      (requests - 1) * inputCost(USUAL_RATES, left, left) -
      requests * inputCost(USUAL_RATES, whole, whole);
    expect(extraAfter(rewriteBreakEven(USUAL_RATES, whole, freedTokens))).toBeCloseTo(0);
  });
  return fc.assert(crossing, { seed: 1 });
});

test("a switch has to repay the way there and back, and never does toward a dearer model", () => {
  expect(switchBreakEven(at(1), at(0.2), 100_000, 0)).toBeCloseTo(17.25);
  expect(switchBreakEven(at(1), at(0.2), 100_000, 2000)).toBeCloseTo(17.25 / 2);
  expect(switchBreakEven(at(1), at(2), 100_000, 0)).toBe(Number.POSITIVE_INFINITY);
});

test("a price of 0 for the cache means the input price", () => {
  expect(ratesOf({ input: 2, output: 8, cacheRead: 0, cacheWrite: 0 })).toEqual({
    read: 2e-6,
    write: 2e-6,
    output: 8e-6,
  });
});

test("a request without some kind of token keeps the price known for it", () => {
  const usage = { input: 0, output: 0, cacheRead: 1e6, cacheWrite: 0, cost: { cacheRead: 0.5 } };
  const known = { input: 5, output: 25, cacheRead: 0, cacheWrite: 6.25 };
  expect(pricesSeenIn(usage, known)).toEqual({ ...known, cacheRead: 0.5 });
});

test("a cache is cold at the start, past its lifetime, and after a change of prefix", () => {
  const warm = {
    idleMs: 301_000,
    lifetimeMs: cacheTermsOf({ id: "m", promptCache: { short: 300, long: 3600 } }, "long").lifetimeMs,
    prefixChanged: false,
  };
  const changes = [
    {},
    { idleMs: undefined },
    { lifetimeMs: cacheTermsOf({ id: "m" }).lifetimeMs },
    { prefixChanged: true },
  ];
  expect(changes.map((change) => isCold({ ...warm, ...change }))).toEqual([false, true, true, true]);
});

const COST = { input: 4, output: 20, cacheRead: 0.4, cacheWrite: 5 };
const CLAUDE = { id: "claude-opus-5", api: "anthropic-messages", cost: COST, promptCache: { short: 300, long: 3600 } };

test.each([
  [CLAUDE, undefined, 5],
  [CLAUDE, "long", 60],
  [{ id: "claude-opus-5" }, "long", 60],
  [{ ...CLAUDE, compat: { supportsLongCacheRetention: false } }, "long", 5],
  [{ id: "gpt-5.5" }, undefined, 5],
  [{ id: "openai/gpt-5.6-mini" }, undefined, 30],
  [{ id: "gpt-6" }, "long", 30],
])("the cache of %o under retention %s lasts %d minutes", (model, retention, minutes) => {
  expect(cacheTermsOf(model, retention).lifetimeMs).toBe(minutes * 60_000);
});

test("prices are Pi's own, with its tiers and its one-hour writes", () => {
  const cost = {
    ...COST,
    tiers: [{ inputTokensAbove: 200_000, input: 8, output: 30, cacheRead: 0.8, cacheWrite: 10 }],
  };
  for (const tokens of [200_000, 200_001]) {
    for (const retention of ["short", "long"]) {
      const written = { cacheWrite: tokens, cacheWrite1h: retention === "long" ? tokens : 0 };
      const billed = calculateCost({ cost }, { input: 0, output: 0, cacheRead: 0, ...written, cost: {} });
      const { write } = ratesOf(cacheTermsOf({ ...CLAUDE, cost }, retention).pricesAt(tokens));
      expect(write * tokens).toBeCloseTo(billed.cacheWrite, 6);
    }
  }
});

test("a GPT behind a gateway in Anthropic's format has no one-hour price", () => {
  const gpt = { id: "openai/gpt-6", api: "anthropic-messages", cost: COST };
  expect(cacheTermsOf(gpt, "long").pricesAt(1000)).toEqual(COST);
});
