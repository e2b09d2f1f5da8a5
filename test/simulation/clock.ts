// The simulated clock. It stands in for the timers, `Date.now` and `performance.now`, and jumps from timer to timer.

import processes from "node:child_process";
import files from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";
import { pause } from "./chance.ts";

const START = Date.UTC(2026, 0, 1);
const LONGEST_MS = 600_000;
const MOST_TIMERS = 100_000;

interface Timer {
  at: number;
  fire(): void;
  unref(): Timer;
}

/** Starts `work`, and lets time pass until no timer is left. Throws if it never settles, or leaves a late timer behind. */
export async function inSimulatedTime<T>(work: () => Promise<T>): Promise<T> {
  let now = 0;
  const waiting = new Set<Timer>();
  function setTimer(callback, ms = 0, ...args: unknown[]): Timer {
    const timer = { at: now + ms, fire: () => callback(...args), unref: () => timer };
    waiting.add(timer);
    return timer;
  }
  const restore = replace([
    [globalThis, "setTimeout", setTimer],
    [globalThis, "clearTimeout", (timer: Timer) => waiting.delete(timer)],
    [performance, "now", () => now],
    [Date, "now", () => START + now],
    [timers, "setTimeout", (ms, value, options) => pause(ms, options?.signal).then(() => value)],
    [timers, "setImmediate", (value) => pause(0).then(() => value)],
    // Real files and programs would take real time, while this clock ran on.
    [processes, "execFile", noProgram],
    [files, "mkdir", async () => {}],
    [files, "writeFile", async () => {}],
  ]);
  try {
    let outcome: PromiseSettledResult<T> | undefined;
    void Promise.allSettled([work()]).then(([settled]) => {
      outcome = settled;
    });
    for (let fired = 0; fired < MOST_TIMERS; fired++) {
      await new Promise(setImmediate);
      const next = earliest(waiting);
      if (!next) break;
      waiting.delete(next);
      now = next.at;
      next.fire();
    }
    if (!outcome) throw new Error("4: a hook never settled");
    if (outcome.status === "rejected") throw outcome.reason;
    if (now > LONGEST_MS || waiting.size > 0) throw new Error("5: a timer outlived the session");
    return outcome.value;
  } finally {
    restore();
  }
}

function noProgram(): never {
  throw Object.assign(new Error("spawn ENOENT"), { code: "ENOENT" });
}

/** Of timers that are due together, the one that was set first. */
function earliest(waiting: Set<Timer>): Timer | undefined {
  let first: Timer | undefined;
  for (const timer of waiting) if (!first || timer.at < first.at) first = timer;
  return first;
}

function replace(members: [owner: object, name: string, standIn: unknown][]): () => void {
  const originals = members.map(([owner, name]) => owner[name]);
  for (const [owner, name, standIn] of members) owner[name] = standIn;
  syncBuiltinESMExports();
  return () => {
    for (const [at, [owner, name]] of members.entries()) owner[name] = originals[at];
    syncBuiltinESMExports();
  };
}
