import pLimit from "p-limit";
import type { Piscina } from "piscina";
import { LIMITS } from "../policy/limits.ts";
import type { TaskInput, TaskName, TaskOutput } from "./tasks.ts";

const ENTRY = new URL("./entry.mjs", import.meta.url).href;
/** V8 would otherwise let each thread hold several times this in garbage. */
const YOUNG_HEAP_MB = 6;
/** A task that waits for the first thread to start is not slow, and a second would start no sooner. */
const START_MS = 1000;

/** Some threads and their queue. They start with the first task. */
class Threads {
  readonly #entry: string;
  readonly #maxThreads: number;
  readonly #inTurn = pLimit(1);
  #piscina: Promise<Piscina> | undefined;
  #pending = 0;
  #closed = false;

  constructor(entry: string, maxThreads: number) {
    this.#entry = entry;
    this.#maxThreads = maxThreads;
  }

  async run(task: unknown, signal: AbortSignal): Promise<unknown> {
    if (this.#pending >= LIMITS.poolQueue) throw new Error("the pool's queue is full");
    // Most tasks take a millisecond and a thread costs 30 MB, so one goes beside another only when that one is slow.
    const turn = Promise.withResolvers<void>();
    this.#pending++;
    await new Promise<void>((start) =>
      this.#inTurn(() => {
        start();
        return turn.promise;
      }),
    );
    const timer = setTimeout(turn.resolve, LIMITS.poolTurnMs + (this.#piscina ? 0 : START_MS));
    try {
      if (this.#closed) throw new Error("the pool is closed");
      this.#piscina ??= this.#start();
      return await (await this.#piscina).run(task, { signal });
    } finally {
      this.#pending--;
      clearTimeout(timer);
      turn.resolve();
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#piscina?.then((piscina) => piscina.destroy()).catch(() => {});
  }

  async #start(): Promise<Piscina> {
    const { Piscina } = await import("piscina");
    // With no resident thread, a worker that fails to load leaves its task unsettled for ever.
    const piscina = new Piscina({
      filename: this.#entry,
      minThreads: 1,
      maxThreads: this.#maxThreads,
      idleTimeout: LIMITS.poolIdleMs,
      recordTiming: false,
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
    });
    let dropped = false;
    // Unheard, this event would end Pi. Piscina does not replace a worker that failed to load, so the next task starts afresh.
    piscina.on("error", () => {
      if (dropped || piscina.threads.length > 0) return;
      dropped = true;
      this.#piscina = undefined;
      piscina.destroy().catch(() => {});
    });
    return piscina;
  }
}

/** The worker threads. Live work has its own, so it never waits behind shadow, nor for a thread that shadow got killed. */
export class Pool {
  readonly #live: Threads;
  readonly #shadow: Threads;

  constructor(entry: string = ENTRY) {
    this.#live = new Threads(entry, LIMITS.poolThreads);
    this.#shadow = new Threads(entry, 1);
  }

  /** Rejects if the task throws or the queue is full. An abort kills the thread, and the next task gets a new one. */
  run<N extends TaskName>(name: N, input: TaskInput<N>, signal: AbortSignal, live = true): Promise<TaskOutput<N>> {
    return (live ? this.#live : this.#shadow).run({ name, input }, signal) as Promise<TaskOutput<N>>;
  }

  async close(): Promise<void> {
    await Promise.all([this.#live.close(), this.#shadow.close()]);
  }
}
