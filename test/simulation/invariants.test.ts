// PI_JEV_SEEDS says how many seeds run, and PI_JEV_SEED runs just one.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { simulate } from "./session.ts";

vi.mock("node:timers/promises", async () => {
  const { pause } = await import("./chance.ts");
  return {
    setTimeout: (ms, value, options) => pause(ms, options?.signal).then(() => value),
    setImmediate: (value) => pause(0).then(() => value),
  };
});

// Real files would be written in real time, while the simulated clock ran on.
vi.mock("../../src/store/outputs.ts", async (original) => ({ ...(await original()), saveOutput: async () => {} }));

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance", "Date"] }));
afterEach(() => void vi.useRealTimers());

const { PI_JEV_SEED: one, PI_JEV_SEEDS: count = "100" } = process.env;

test("the invariants hold under every seed's faults", { timeout: 0 }, async () => {
  const met = new Set<string>();
  for (let seed = Number(one ?? 0); seed < (one ? Number(one) + 1 : Number(count)); seed++) {
    for (const [, what] of (await simulate(seed)).join().matchAll(/"(?:cause|outcome|provider)":"([\w-]+)"/g))
      met.add(what);
  }
  const faults = [
    "no-provider",
    "outage",
    "deadline",
    "malformed",
    "bad-key",
    "paused",
    "budget",
    "refused",
    "worker",
    "slow",
    "aborted",
    "internal",
  ];
  expect([...met]).toEqual(expect.arrayContaining(one ? [] : [...faults, "stub", "trim", "restore", "second"]));
});

test("a seed gives the same run each time", async () => {
  const story = async () =>
    (await simulate(7)).map((line) => JSON.parse(line)).map(({ actor, event, state }) => [actor, event.type, state]);
  expect(await story()).toEqual(await story());
});
