// PI_JEV_SEEDS is a count, or a range such as 5000-9999. PI_JEV_SEED runs just one.
import { execFile } from "node:child_process";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";

/** With this many seeds, each kind of fault and verdict has to occur, so that no check passes for want of a case. */
const ENOUGH_SEEDS = 100;

function seedRange({ PI_JEV_SEED: one, PI_JEV_SEEDS: many = String(ENOUGH_SEEDS) } = process.env): number[] {
  const [, first, last] = /^(?:(\d+)-)?(\d+)$/.exec(one ? `${one}-${one}` : many) ?? [];
  const range = first === undefined ? [0, Number(last) - 1] : [Number(first), Number(last)];
  if (!(range[0] <= range[1])) throw new Error(`"${one ?? many}" names no seeds. Write 1000, or 5000-9999.`);
  return range;
}

/** In a process of its own, since the simulated clock takes over its timers. */
async function runSeeds(first: number, last: number) {
  const program = join(import.meta.dirname, "run.ts");
  const { stdout } = await promisify(execFile)(process.execPath, [program, String(first), String(last)]);
  return JSON.parse(stdout);
}

test("the invariants hold under every seed's faults", { timeout: 0 }, async () => {
  const [first, last] = seedRange();
  const count = last - first + 1;
  const share = Math.max(ENOUGH_SEEDS, Math.ceil(count / availableParallelism()));
  const starts = Array.from({ length: Math.ceil(count / share) }, (_, at) => first + at * share);
  const results = await Promise.all(starts.map((start) => runSeeds(start, Math.min(last, start + share - 1))));
  expect(results.flatMap(({ failures }) => failures)).toEqual([]);

  const met = new Set(results.flatMap((result) => result.met));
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
  const ofGate = ["orders.commit", "orders.path", "outside-origin", "limits.unread"];
  const ofUndo = ["storage", "partly-saved", "not-undoable", "whole", "some-left"];
  const expected = [...faults, "stub", "trim", "restore", "second", ...ofGate, ...ofUndo];
  if (count >= ENOUGH_SEEDS) expect(expected.filter((what) => !met.has(what))).toEqual([]);
});

test("a seed gives the same run each time", async () => {
  const [once, again, another] = await Promise.all([runSeeds(10, 10), runSeeds(10, 10), runSeeds(11, 11)]);
  expect(once.way).toEqual(again.way);
  expect(once.way).not.toEqual(another.way);
});
