import { expect, test } from "vitest";
import type { JevEvent } from "../../src/events/events.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { answered, failed, given, uncovered } from "../support/charts.ts";

const CONFIG = { modules: { prune: { context: { keepTurns: 6, workingTurns: 15, paybackRequests: 20 } } } };
const due = (facts = {}): JevEvent => ({
  type: "request.due",
  live: true,
  contextTokens: 100_000,
  freeableTokens: 40_000,
  idleMs: 1000,
  lifetimeMs: 300_000,
  prefixChanged: false,
  writeRatio: 12.5,
  ...facts,
});
const old = (id: string, facts = {}) => ({ id, tokens: 20_000, chars: 80_000, age: 15, ...facts });
const surveyed = (...outputs): JevEvent => ({ type: "surveyed", outputs });
const weighed = (scores: Record<string, number>): JevEvent => ({
  type: "weighed",
  outputs: Object.keys(scores),
  pieces: answered(...Object.values(scores).map((relevance) => ({ relevance }))).pieces,
});
const stubbed = (...unsaved: string[]): JevEvent => ({ type: "stubbed", unsaved });
const COLD = { idleMs: 300_001 };
const two = surveyed(old("a"), old("b"));

test.each([
  ["a small context, even when cold", { contextTokens: 39_999, ...COLD }, "skipped"],
  ["too little to free", { freeableTokens: 1999, ...COLD }, "skipped"],
  ["a rewrite that takes 104 requests to repay", { freeableTokens: 10_000 }, "rewrite-too-dear"],
  ["a warm cache soon after a batch", { turnsSinceBatch: 19 }, "resting"],
])("it keeps everything for %s", (_, facts, row) => {
  given("context", CONFIG)
    .when(due(facts))
    .expectVerdict({ module: "prune", outcome: "keep", row, stubs: 0, savedTokens: 0 });
});

test.each([
  ["the rewrite pays", {}, "rewrite-pays"],
  ["the cache has lapsed", { contextTokens: 900_000, turnsSinceBatch: 1, ...COLD }, "cold-cache"],
  ["the prefix changed anyway", { contextTokens: 900_000, prefixChanged: true }, "cold-cache"],
  ["the provider has no cache", { contextTokens: 900_000, writeRatio: 1 }, "rewrite-pays"],
])("with no provider, it stubs when %s", (_, facts, row) => {
  given("context", CONFIG, [due(facts), two, failed("no-provider")])
    .when(stubbed())
    .expectVerdict({ outcome: "stub", row, stubs: 2, savedTokens: 40_000, unjudged: "no-provider" });
});

test.each([
  { age: 5 },
  { age: 5, mark: "superseded" },
  { tokens: 49 },
  { mark: "failure" },
  { mark: "instructions" },
  { mark: "spared" },
  { readAgo: 5 },
  { editedAgo: 14 },
  { readAhead: true, age: 29 },
  { named: true, age: 59 },
  { missed: true, age: 500 },
])("an output with %o stays", (facts) => {
  given("context", CONFIG, [due(COLD), surveyed(old("a"), old("b", facts))])
    .when(failed("no-provider"))
    .expectTask({ type: "stub", outputs: ["a"] });
});

test.each([{ readAhead: true, age: 30 }, { named: true, age: 60 }, { tokens: 0, pointer: true }, { age: 6 }])(
  "an output with %o goes",
  (facts) => {
    given("context", CONFIG, [due(COLD), surveyed(old("a"), old("b", facts))])
      .when(failed("no-provider"))
      .expectTask({ type: "stub", outputs: ["a", "b"] });
  },
);

test("five misses keep output twice as long", () => {
  given("context", CONFIG, [due({ ...COLD, misses: 5 }), surveyed(old("a", { age: 12 }), old("b", { age: 11 }))])
    .when(failed("no-provider"))
    .expectTask({ type: "stub", outputs: ["a"] });
});

test("the fixed prompt is no part of a rewrite", () => {
  const small = { freeableTokens: 20_000 };
  given("context", CONFIG).when(due(small)).expectVerdict({ row: "rewrite-too-dear" });
  given("context", CONFIG)
    .when(due({ ...small, fixedTokens: 50_000 }))
    .expectTask({ type: "survey" });
});

test("a superseded read goes unasked, even of a file in use", () => {
  given("context", CONFIG, [due(COLD)])
    .when(surveyed(old("a", { mark: "superseded", editedAgo: 1, readAgo: 1 })))
    .expectTask({ type: "stub", outputs: ["a"] });
});

test("the classifier can spare an output, and cannot add one", () => {
  given("context", CONFIG, [due(COLD), surveyed(old("a"), old("b"), old("recent", { age: 1 }))])
    .when(weighed({ a: 2, b: 0, recent: 0 }))
    .expectTask({ type: "stub", outputs: ["b"] });
});

test("a batch that no longer pays once an output is spared is called off", () => {
  given("context", CONFIG, [due(), two])
    .when(weighed({ a: 2, b: 0 }))
    .expectVerdict({ outcome: "keep", row: "rewrite-too-dear", spared: 1, savedTokens: 0 });
});

test("an output that could not be saved stays", () => {
  const stubbing = given("context", CONFIG, [due(), two, failed("outage")]);
  stubbing.when(stubbed("a")).expectVerdict({ outcome: "stub", stubs: 1, savedTokens: 20_000 });
  stubbing.when(stubbed("a", "b")).expectVerdict({ outcome: "keep", unjudged: "storage", stubs: 0 });
});

test("it follows a change of config", () => {
  const config = resolveConfig({ modules: { prune: { context: { paybackRequests: 5 } } } });
  given("context", CONFIG, [due({ freeableTokens: 1 }), { type: "configured", config }])
    .when(due())
    .expectVerdict({ row: "rewrite-too-dear", readings: [{ value: 18, key: "context.paybackRequests" }] });
});

test("every transition fires", () => {
  const events: JevEvent[] = [
    { type: "configured", config: resolveConfig({}) },
    due(),
    due({ freeableTokens: 1 }),
    two,
    surveyed(),
    surveyed(old("a", { tokens: 40_000, mark: "superseded" })),
    weighed({ a: 2 }),
    weighed({ a: 0 }),
    stubbed(),
    stubbed("a", "b"),
    failed("outage"),
  ];
  expect(uncovered("context", [CONFIG], events, ({ timing, batch }) => [timing?.row, batch?.length])).toEqual([]);
});
