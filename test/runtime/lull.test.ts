import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { LIMITS } from "../../src/policy/limits.ts";
import { Lull } from "../../src/runtime/lull.ts";
import { rig } from "../support/runtime.ts";

const SHADOW_SHIELD = { modules: { shield: { shadow: true }, prune: { enabled: false } } };
const result = (n: number) => ({
  call: { toolCallId: `r${n}`, tool: "bash", input: { command: "frobnicate" } },
  texts: [`The output of run ${n}, which is long enough for the shield to ask about it.`],
  isError: false,
});

test("turns that follow each other hold work back only up to the limit", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const lull = new Lull();
  lull.hold();
  const begun = vi.fn();
  void lull.next.then(begun);
  for (let passed = 0; passed < LIMITS.holdMs; passed += 10) {
    expect(begun).not.toHaveBeenCalled();
    lull.beginIn(30);
    lull.hold();
    await vi.advanceTimersByTimeAsync(10);
  }
  expect(begun).toHaveBeenCalled();
});

test("during a turn a live case runs, and one in shadow opens only in the lull", async () => {
  const { runtime, use } = (await rig()).start(SHADOW_SHIELD);
  await use("bash", { command: "ls" });
  const opened: string[] = [];
  runtime.bus.on("step", ({ event }) => event.type.endsWith(".seen") && opened.push(event.type));
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  runtime.scheduler.lull.hold();
  vi.useRealTimers();
  await runtime.results.screen(result(0));
  await use("bash", { command: "ls" });
  for (let turn = 0; turn < 5; turn++) await nextTurn();
  expect(opened).toEqual(["call.seen"]);
  await runtime.scheduler.idle();
  expect(opened).toEqual(["call.seen", "result.seen"]);
});

test("at a provider that serves one at a time, a live request overtakes all that shadow has not yet sent", async () => {
  const { start, standIn } = await rig();
  const { runtime, judge } = start(SHADOW_SHIELD);
  await runtime.warm();
  const [opened, lastLive] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  standIn.serial = true;
  standIn.answers = async ({ command }) => {
    if (command) lastLive.resolve();
    await opened.promise;
    return {};
  };
  for (let n = 0; n < 12; n++) await runtime.results.screen(result(n));
  await vi.waitUntil(() => standIn.requests.length >= LIMITS.yieldingConnections, 30_000);
  const judged = judge();
  await lastLive.promise;
  opened.resolve();
  expect(await judged).not.toHaveProperty("unjudged");
  await runtime.scheduler.idle();
  expect(standIn.requests.findIndex(({ state }) => state.command)).toBe(LIMITS.yieldingConnections);
  expect(standIn.requests).toHaveLength(13);
});
