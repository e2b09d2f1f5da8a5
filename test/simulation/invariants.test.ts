// PI_JEV_SEEDS is a count, or a range such as 5000-9999. PI_JEV_SEED runs just one.
import { expect, test, vi } from "vitest";
import { simulate } from "./simulate.ts";

vi.mock("node:timers/promises", async () => {
  const { pause } = await import("./chance.ts");
  return {
    setTimeout: (ms, value, options) => pause(ms, options?.signal).then(() => value),
    setImmediate: (value) => pause(0).then(() => value),
  };
});

// Real files would be written in real time, while the simulated clock ran on.
vi.mock("../../src/store/outputs.ts", async (original) => ({ ...(await original()), saveOutput: async () => {} }));

/** With this many seeds, each kind of fault and verdict has to occur, so that no check passes for want of a case. */
const ENOUGH_SEEDS = 100;

function seedRange({ PI_JEV_SEED: one, PI_JEV_SEEDS: many = String(ENOUGH_SEEDS) } = process.env): number[] {
  const [, first, last] = /^(?:(\d+)-)?(\d+)$/.exec(one ? `${one}-${one}` : many) ?? [];
  const range = first === undefined ? [0, Number(last) - 1] : [Number(first), Number(last)];
  if (!(range[0] <= range[1])) throw new Error(`"${one ?? many}" names no seeds. Write 1000, or 5000-9999.`);
  return range;
}

test("the invariants hold under every seed's faults", { timeout: 0 }, async () => {
  const [first, last] = seedRange();
  const met = new Set<string>();
  for (let seed = first; seed <= last; seed++) {
    for (const [, what] of (await simulate(seed)).join().matchAll(/"(?:cause|outcome|provider|row)":"([\w.-]+)"/g))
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
  const ofGate = ["orders.commit", "orders.path", "outside-origin"];
  const ofUndo = ["storage", "partly-saved", "not-undoable", "whole", "some-left"];
  const expected = [...faults, "stub", "trim", "restore", "second", ...ofGate, ...ofUndo];
  if (last - first + 1 >= ENOUGH_SEEDS) expect(expected.filter((what) => !met.has(what))).toEqual([]);
});

test("a seed gives the same run each time", async () => {
  const story = async () =>
    (await simulate(10)).map((line) => JSON.parse(line)).map(({ actor, event, state }) => [actor, event.type, state]);
  expect(await story()).toEqual(await story());
});
