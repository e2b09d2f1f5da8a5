import type { Piscina } from "piscina";
import { LIMITS } from "../policy/limits.ts";
import type { TaskInput, TaskName, TaskOutput } from "./tasks.ts";

const ENTRY = new URL("./entry.mjs", import.meta.url).href;

/** The worker threads. They start with the first task. */
export class Pool {
  readonly #entry: string;
  #pool: Promise<Piscina> | undefined;
  #closed = false;

  constructor(entry: string = ENTRY) {
    this.#entry = entry;
  }

  /** Rejects if the task throws or the queue is full. An abort kills the thread, and the next task gets a new one. */
  async run<N extends TaskName>(name: N, input: TaskInput<N>, signal: AbortSignal): Promise<TaskOutput<N>> {
    if (this.#closed) throw new Error("the pool is closed");
    this.#pool ??= this.#start();
    return (await this.#pool).run({ name, input }, { signal });
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#pool?.then((pool) => pool.destroy()).catch(() => {});
  }

  async #start(): Promise<Piscina> {
    const { Piscina } = await import("piscina");
    // With no resident thread, a worker that fails to load leaves its task unsettled for ever.
    const pool = new Piscina({
      filename: this.#entry,
      minThreads: 1,
      maxThreads: LIMITS.poolThreads,
      maxQueue: LIMITS.poolQueue,
      idleTimeout: LIMITS.poolIdleMs,
      recordTiming: false,
    });
    let dropped = false;
    // Unheard, this event would end Pi. Piscina does not replace a worker that failed to load, so the next task starts afresh.
    pool.on("error", () => {
      if (dropped || pool.threads.length > 0) return;
      dropped = true;
      this.#pool = undefined;
      pool.destroy().catch(() => {});
    });
    return pool;
  }
}
