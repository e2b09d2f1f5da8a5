// Invariant 3: nothing that happens in shadow reaches a live verdict.

import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { bashCall } from "../../src/host/calls.ts";
import { route } from "../../src/modules/router/prompts.ts";
import { LIMITS } from "../../src/policy/limits.ts";
import { degradation } from "../../src/reports/status.ts";
import { Pool } from "../../src/workers/pool.ts";
import { propose, write } from "../support/hooks.ts";
import { rig } from "../support/runtime.ts";
import { sourceOf } from "../support/sessions.ts";
import { SPEC } from "../support/shapes.ts";

const SITUATION = { startsRun: true, auto: false, contextTokens: 0, hasImages: false, skills: [], models: [] };

async function routeInShadow(runtime, times: number) {
  for (let at = 0; at < times; at++) await route(runtime, `Prompt ${at}`, () => SITUATION);
  await runtime.scheduler.idle();
}

test("a bad answer to prune's question does not spoil the shield's", async () => {
  const { start, standIn } = await rig();
  standIn.answers = { has_injection: 0.99 };
  standIn.fault = "bad relevance";
  const call = { toolCallId: "c1", tool: "bash", input: { command: "ls" } };
  const replacement = await start({ preset: "guard" }).runtime.results.screen({
    call,
    texts: [sourceOf("a", 200)],
    isError: false,
  });
  expect(replacement).toHaveProperty("withheld");
});

test("outages in shadow do not pause the provider for the gate", async () => {
  const { start, standIn } = await rig();
  const { runtime, judge, notices } = start({ preset: "strict" });
  standIn.fault = (state) => (state.prompt ? "non-JSON" : undefined);
  await routeInShadow(runtime, 3);
  expect(notices).toEqual([expect.stringContaining("paused")]);
  expect(await judge()).toMatchObject({ row: "clear", runs: true });
});

test("shadow leaves half of the budget to live work, and none where nothing is live", async () => {
  const budget = { maxRequestsPerSession: 120 };
  const admitted = (runtime, live: boolean) => {
    const hold = () => runtime.health.budgets.modules.hold({ requests: 1, tokens: 0 }, live);
    return Array.from({ length: 200 }, hold).filter(Boolean).length;
  };
  const { start } = await rig();
  const { runtime, notices } = start({ preset: "guard", budget });
  expect([admitted(runtime, false), admitted(runtime, true)]).toEqual([60, 60]);
  expect(notices).toEqual([expect.stringContaining("live modules")]);
  expect(admitted(start({ preset: "observe", budget }).runtime, false)).toBe(120);
});

test("a small budget holds for live and shadow work together, goes to live work, and can be raised", async () => {
  const { start, standIn } = await rig();
  const { runtime, judge } = start({ preset: "strict", budget: { maxRequestsPerSession: 2 } });
  await routeInShadow(runtime, 3);
  expect([(await judge()).runs, (await judge()).runs, (await judge()).unjudged]).toEqual([true, true, "budget"]);
  expect(standIn.requests).toHaveLength(2);
  expect(degradation(runtime, ["typesafe"])).toContain("budget is spent");

  runtime.engine.configure({ ...runtime.config, budget: { ...runtime.config.budget, maxRequestsPerSession: 9 } });
  expect([degradation(runtime, ["typesafe"]), (await judge()).runs]).toEqual([undefined, true]);
});

test("a live task does not wait for tasks in shadow that never end", async () => {
  const pool = new Pool();
  onTestFinished(() => pool.close());
  const { signal } = new AbortController();
  const spinning = { text: `${"a".repeat(64)}!`, masks: [], spec: { ...SPEC, custom: ["(a+)+$"] } };
  let ended = 0;
  const work = () => pool.run("redact", { text: "hello", masks: [], spec: SPEC }, signal, true);
  await work();
  for (let at = 0; at < 2; at++) pool.run("redact", spinning, signal, false).catch(() => ended++);
  expect([await work(), ended]).toEqual(["hello", 0]);
});

test("50 calls at once are all asked at once, and a wait in our own queue is no outage", async () => {
  const { start, standIn } = await rig();
  const { runtime, judge } = start({ modules: { gate: { timeoutMs: 5000 } }, breaker: { outages: 1 } });
  await runtime.warm();
  standIn.delayMs = 2600;
  const verdicts = await Promise.all(
    Array.from({ length: LIMITS.connections + 5 }, (_, at) => judge(`frobnicate ${at}`)),
  );
  expect(standIn.mostAtOnce).toBeGreaterThanOrEqual(50);
  expect(new Set(verdicts.map(({ unjudged }) => unjudged))).toEqual(new Set([undefined, "busy"]));
  await runtime.scheduler.idle();
  expect(runtime.health.troubleOf("typesafe")).toBeUndefined();
});

test("during a turn, shadow reads a call at once and decides later", async () => {
  const { runtime } = (await rig()).start({ preset: "observe" }, { env: {} });
  const call = bashCall("git push --force", "c1");
  await runtime.stream.publish({ type: "reply.ended", text: "", calls: [call], completed: true });
  const actors: string[] = [];
  runtime.bus.on("step", ({ actor }) => actors.push(actor.replace(/:.*/, "")));
  await propose(runtime, call);
  await nextTurn();
  expect(actors).not.toContain("gate");
  await runtime.scheduler.idle();
  expect(runtime.recent).toMatchObject([{ verdict: { module: "gate", live: false } }]);
});

test.each([
  ["with a provider", {}, 1],
  ["with none", { env: {} }, 0],
])("a call is judged ahead only where an answer can come: %s", async (_, host, cases) => {
  const { runtime } = (await rig()).start({}, host);
  await runtime.asker.providers();
  const openings = [];
  runtime.bus.on("step", ({ event }) => event.type === "call.seen" && openings.push(event));
  await write(runtime, [bashCall("frobnicate", "c1")]);
  expect(openings).toHaveLength(cases);
});
