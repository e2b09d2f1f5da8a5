import { describe, expect, test } from "vitest";
import { isSpent } from "../../src/machines/health/budget.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { failed, given, uncovered } from "../support/charts.ts";

const usage = (inputTokens = 0) => ({ inputTokens, outputTokens: 0 });
const configured = { type: "configured", config: resolveConfig({}) };

describe("a provider's breaker", () => {
  const asked = (kind = "gate") => ({ type: "request.asked", kind, requests: 1 });
  const ended = (cause?: string, kind = "gate") => ({
    type: "request.ended",
    kind,
    requests: 1,
    answered: cause ? 0 : 1,
    usage: usage(),
    cause,
  });
  const reply = (past, kind?: string) => given("health", {}, past).when(asked(kind)).effects;
  const ADMIT = [{ type: "admit" }];
  const outages = [ended("outage"), ended("deadline"), ended("malformed")];

  test("three outages in a row ask for a rest", () => {
    expect(given("health", {}).when(...outages).effects).toContainEqual(
      expect.objectContaining({ type: "rest", ms: 30_000 }),
    );
    expect(reply(outages)).toEqual([{ type: "refuse", cause: "paused" }]);
    expect(reply(outages.toSpliced(2, 0, ended()))).toEqual(ADMIT);
  });

  test("after the rest one outage pauses it again, and one answer clears its record", () => {
    const rested = [...outages, { type: "rested" }];
    expect(reply(rested)).toEqual(ADMIT);
    expect(given("health", {}, rested).when(ended("outage")).state).toBe("paused");
    expect(given("health", {}, rested).when(ended(), ended("outage")).state).toBe("ready");
  });

  test.each(["refused", "too-large", "aborted"])("%s is no outage", (cause) => {
    expect(reply(Array(5).fill(ended(cause)))).toEqual(ADMIT);
  });

  test.each(["bad-key", "no-credit"])("%s stops it until it is renewed, whatever arrives late", (cause) => {
    expect(reply([ended(cause), ended()])).toEqual([{ type: "refuse", cause }]);
    expect(reply([ended(cause), { type: "provider.renewed" }])).toEqual(ADMIT);
  });

  test("a rejected question stops its class, unless the agent wrote it", () => {
    expect(reply([ended("bad-question")])).toEqual([{ type: "refuse", cause: "bad-question" }]);
    expect(reply([ended("bad-question")], "result")).toEqual(ADMIT);
    expect(reply([ended("bad-question", "tool")], "tool")).toEqual(ADMIT);
  });

  test("every transition is covered", () => {
    const endings = [undefined, "outage", "bad-key", "bad-question"].map((cause) => ended(cause));
    const events = [
      asked(),
      ...endings,
      { type: "rested" },
      failed("aborted"),
      { type: "provider.renewed" },
      configured,
    ];
    expect(
      uncovered("health", [{}], events, ({ outages, stoppedKinds }) => [Math.min(outages, 3), stoppedKinds]),
    ).toEqual([]);
  });
});

describe("a budget", () => {
  const small = { maxRequestsPerSession: 2, maxTokensPerSession: 1000 };
  const config = { budget: small, tools: { budget: { ...small, maxRequestsPerSession: 3 } } };
  const asked = (requests: number, purse = "modules", tokens = 0) => ({
    type: "budget.asked",
    purse,
    requests,
    tokens,
  });
  const settled = (requests: number, answered: number, tokens = 0) => ({
    ...asked(requests),
    type: "budget.settled",
    answered,
    usage: usage(tokens),
  });
  const restored = (requests: number) => ({ type: "usage.restored", purse: "modules", requests, usage: usage() });
  const admits = (past, event, layer: object = config) =>
    given("budget", layer, past).when(event).effects[0].type === "admit";

  test("what is held counts, and what went unanswered is freed", () => {
    expect(admits([asked(2)], asked(1))).toBe(false);
    expect(admits([asked(2), settled(2, 1)], asked(1))).toBe(true);
    expect(admits([restored(1)], asked(2))).toBe(false);
  });

  test("the tools have their own limits, and their estimate of tokens counts", () => {
    expect([admits([], asked(3)), admits([], asked(3, "tools"))]).toEqual([false, true]);
    expect(admits([asked(1, "tools", 600)], asked(1, "tools", 600))).toBe(false);
  });

  test("running out is reported once, and only the modules can go on", () => {
    const warn = { ...config, budget: { ...small, onBreach: "warn" } };
    const spent = [asked(1), settled(1, 1, 1000)];
    expect(given("budget", warn).when(...spent).effects).toEqual([{ type: "degrade", cause: "budget" }]);
    expect(given("budget", warn, spent).when(...spent).effects).toEqual([]);
    expect([admits(spent, asked(1)), admits(spent, asked(1), warn), admits([], asked(4, "tools"), warn)]).toEqual([
      false,
      true,
      false,
    ]);
  });

  test("every transition is covered", () => {
    const inShadow = { ...restored(1), shadow: true };
    const raised = { type: "configured", config: resolveConfig() };
    const events = [asked(1), asked(3), settled(1, 1), restored(1), inShadow, raised];
    const distinguish = ({ spent, config: { budget } }) => [Math.min(spent.requests, 2), budget];
    expect(uncovered("budget", [config, { ...config, preset: "observe" }], events, distinguish)).toEqual([]);
  });
});

test.each(["trim", "context"])("shadow leaves the reserve to %s, when only that part of prune is live", (part) => {
  const config = resolveConfig({
    preset: "observe",
    budget: { maxRequestsPerSession: 200 },
    modules: { prune: { [part]: { enabled: true, shadow: false } } },
  });
  const half = { requests: 100, tokens: 0, usd: 0 };
  expect([isSpent(config, "modules", half, true), isSpent(config, "modules", half)]).toEqual([true, false]);
});
