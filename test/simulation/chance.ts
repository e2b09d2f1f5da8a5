import { crc32 } from "node:zlib";

/** Every choice of one run, from one seed. */
export function chanceOf(seed: number) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  return {
    odds: (probability: number) => next() < probability,
    upTo: (most: number) => Math.floor(next() * (most + 1)),
    pick: <T>(options: readonly T[]): T => options[Math.floor(next() * options.length)],
  };
}

export type Chance = ReturnType<typeof chanceOf>;

/** The chance of a subject depends on nothing else that happens, so that two runs can differ in one thing only. */
export function chancesOf(seed: number): (subject: unknown) => Chance {
  const times = new Map<string, number>();
  return (subject) => {
    // The ids of placeholders and of saved outputs are new in each run.
    const key = JSON.stringify(subject).replace(/[0-9a-f]{10,}/g, "");
    times.set(key, (times.get(key) ?? 0) + 1);
    return chanceOf(crc32(`${seed} ${times.get(key)} ${key}`));
  };
}

/** On the simulated clock. Rejects on abort. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) return reject(signal.reason);
    const timer = setTimeout(resolve, ms);
    signal?.addEventListener("abort", () => {
      clearTimeout(timer);
      reject(signal.reason);
    });
  });
}

/** Notes an invariant that does not hold. Its text begins with the invariant's number. */
export type Check = (holds: unknown, invariant: string) => unknown;
