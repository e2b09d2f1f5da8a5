import type { Piscina } from "piscina";
import { LIMITS } from "../policy/limits.ts";
import type { TaskInput, TaskName, TaskOutput } from "./tasks.ts";

const ENTRY = new URL("./entry.mjs", import.meta.url).href;

async function start(filename: string): Promise<Piscina> {
  const { Piscina } = await import("piscina");
  // With no resident thread, a worker that fails to load leaves its task unsettled for ever.
  const pool = new Piscina({
    filename,
    minThreads: 1,
    maxThreads: LIMITS.poolThreads,
    maxQueue: LIMITS.poolQueue,
    idleTimeout: LIMITS.poolIdleMs,
    recordTiming: false,
  });
  // The task's own promise reports the fault. Unheard, this event would end Pi.
  pool.on("error", () => {});
  return pool;
}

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
    this.#pool ??= start(this.#entry);
    const started = this.#pool;
    const pool = await started;
    try {
      return await pool.run({ name, input }, { signal });
    } catch (error) {
      // Piscina does not replace a worker that failed to load, and would queue every later task for ever.
      if (pool.threads.length === 0 && this.#pool === started) {
        this.#pool = undefined;
        await pool.destroy();
      }
      throw error;
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#pool?.then((pool) => pool.destroy()).catch(() => {});
  }
}
