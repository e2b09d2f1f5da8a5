import { describe, expect, test } from "vitest";
import { tiersOf } from "../../src/modules/router/tiers.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { answered, failed, given, uncovered } from "../support/charts.ts";

const pricesAt = (input: number) => ({ input, output: input * 5, cacheRead: input / 10, cacheWrite: input * 1.25 });
const model = (name: string, price: number, more = {}) => ({
  model: name,
  allowed: true,
  contextWindow: 200_000,
  seesImages: true,
  prices: pricesAt(price),
  ...more,
});
const TIERS = { cheap: model("cheap", 1), standard: model("standard", 3), strong: model("strong", 5) };
const prompted = (more = {}) => ({
  type: "prompt.seen",
  live: true,
  startsRun: true,
  auto: true,
  stuck: false,
  contextTokens: 1000,
  outputTokens: 300,
  thinking: "low",
  cache: { lifetimeMs: 300_000, prefixChanged: false },
  hasImages: false,
  skills: 0,
  current: TIERS.standard,
  tiers: TIERS,
  ...more,
});
const warm = (cache = {}, more = {}) =>
  prompted({
    contextTokens: 120_000,
    cache: { idleMs: 5000, lifetimeMs: 300_000, prefixChanged: false, ...cache },
    ...more,
  });
const said = (answers = {}) =>
  answered({
    task_type: "feature",
    reasoning_needed: 1,
    is_underspecified: 0,
    needs_write_tools: 1,
    touches_sensitive: 0,
    ...answers,
  });
const EASY = said({ task_type: "question", reasoning_needed: 0, needs_write_tools: 0.1 });
const HARD = said({ task_type: "architecture", reasoning_needed: 2 });
const route = (prompt, answer, settings = {}) =>
  given("router", { modules: { router: settings } }, [prompt]).when(answer);

test.each([
  [{ task_type: "question" }, "cheap", "low"],
  [{ task_type: "feature", reasoning_needed: 0 }, "cheap", "off"],
  [{ task_type: "feature" }, "standard", "low"],
  [{ task_type: "localized_fix", reasoning_needed: 2 }, "strong", "high"],
  [{ task_type: { question: 0.4, feature: 0.3, refactor: 0.3 } }, "standard", "low"],
])("%j goes to %s, thinking %s", (answers, name, thinking) => {
  route(prompted(), said(answers)).expectVerdict({ outcome: "route", model: name, thinking });
});

test("with no answer the model is kept", () => {
  route(prompted(), failed("deadline")).expectVerdict({ outcome: "keep", unjudged: "deadline", readOnly: false });
});

test.each([
  ["is too small", { contextWindow: 500 }, {}],
  ["cannot see images", { seesImages: false }, { hasImages: true }],
  ["is barred", { allowed: false }, {}],
])("a model that %s is never picked", (_, flaw, more) => {
  route(prompted({ tiers: { ...TIERS, cheap: model("cheap", 1, flaw) }, ...more }), EASY).expectVerdict({
    model: "standard",
  });
});

describe("the prompt cache", () => {
  test("while it is warm and long, the model, the thinking level and the tools stay", () => {
    route(warm(), EASY).expectVerdict({ outcome: "keep", row: "warm-cache", readOnly: false });
    route(warm({}, { current: TIERS.cheap }), EASY).expectVerdict({ model: "cheap", thinking: "low" });
  });

  test("a step down that repays its miss is taken", () => {
    route(warm(), EASY, { expectedCalls: 30 }).expectVerdict({ model: "cheap" });
  });

  test("a step up is always taken", () => {
    route(warm(), HARD).expectVerdict({ model: "strong", thinking: "high" });
    route(warm({}, { current: TIERS.strong }), HARD).expectVerdict({ model: "strong", thinking: "high" });
  });

  test.each([{ idleMs: 400_000 }, { prefixChanged: true }])("with %j it is cold, and the choice is free", (cache) => {
    route(warm(cache), EASY).expectVerdict({ model: "cheap", thinking: "off" });
  });

  test("it does not hold the session on a model that may not be used", () => {
    route(warm({}, { current: model("other", 3, { allowed: false }) }), EASY).expectVerdict({ model: "cheap" });
  });

  test("a loop moves one tier up, without a question", () => {
    given("router", {})
      .when(warm({}, { stuck: true, current: TIERS.cheap }))
      .expectVerdict({ row: "loop", model: "standard" });
    given("router", {})
      .when(warm({}, { stuck: true, current: TIERS.strong }))
      .expectVerdict({ outcome: "keep" });
  });
});

describe("the fit", () => {
  const blind = model("cheap", 1, { seesImages: false });
  const small = model("cheap", 1, { contextWindow: 500 });
  const fit = (more) => given("router", {}).when(prompted({ unfit: true, home: TIERS.strong, ...more }));

  test("the user's own model takes over from one that is blind or too small", () => {
    fit({ current: blind, hasImages: true }).expectVerdict({ row: "fit", model: "strong" });
    fit({ current: small }).expectVerdict({ row: "fit", model: "strong" });
  });

  test("where the user's own is blind too, the nearest tier that sees does", () => {
    const tiers = { ...TIERS, cheap: blind };
    fit({ current: blind, home: blind, tiers, hasImages: true }).expectVerdict({ model: "standard" });
    fit({ current: blind, home: blind, tiers: { cheap: blind }, hasImages: true }).expectVerdict({ outcome: "keep" });
  });

  test("an image that no model sees does not keep a model that is too small", () => {
    const [current, home] = [small, TIERS.strong].map((model) => ({ ...model, seesImages: false }));
    fit({ current, home, tiers: {}, hasImages: true }).expectVerdict({ row: "fit", model: "strong" });
  });

  test("the user's own model is left for Pi to compact", () => {
    fit({ current: small, home: small }).expectVerdict({ outcome: "keep" });
  });

  test("it holds when the classifier does not answer", () => {
    const prompt = prompted({ current: blind, home: TIERS.standard, hasImages: true });
    route(prompt, failed("outage")).expectVerdict({ row: "fit", model: "standard", unjudged: "outage" });
  });
});

test("every transition of the chart fires", () => {
  const events = [
    prompted(),
    prompted({ auto: false }),
    prompted({ stuck: true }),
    prompted({ unfit: true }),
    said(),
    failed("outage"),
    { type: "configured", config: resolveConfig() },
  ];
  expect(uncovered("router", [{}], events, ({ prompt }) => prompt)).toEqual([]);
});

describe("tiers", () => {
  const info = (id: string, price: number, provider = "p") => ({
    provider,
    id,
    contextWindow: 1,
    seesImages: true,
    reasons: true,
    cost: pricesAt(price),
  });
  const namesOf = (models, settings = {}) => {
    const tiers = tiersOf(models, models[0], resolveConfig({ modules: { router: settings } }).modules.router);
    return [...Object.values(tiers.models).map((each) => each?.id), ...tiers.missing];
  };
  const OWN = [info("mid-2", 3), info("small-2", 1), info("large-2", 5)];

  test("stay with the user's provider, without unpriced models", () => {
    expect(namesOf([...OWN, info("free", 0), info("rival", 9, "q")])).toEqual(["small-2", "mid-2", "large-2"]);
  });

  test("leave out the old and the special models of a long catalogue", () => {
    expect(namesOf([...OWN, info("1-small-20240307", 0.2), info("large-1-5", 15), info("large-2-pro", 60)])).toEqual([
      "small-2",
      "mid-2",
      "large-2",
    ]);
  });

  test("come from the config first, and a barred model is none", () => {
    const settings = {
      barredModels: ["P/Small-*"],
      tiers: { strong: { provider: "q", model: "rival" }, standard: { model: "gone" } },
    };
    expect(namesOf([...OWN, info("rival", 9, "q")], settings)).toEqual([
      "mid-2",
      "large-2",
      "rival",
      ["standard", "gone"],
    ]);
  });
});
