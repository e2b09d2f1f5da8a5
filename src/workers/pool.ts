import type { Piscina } from "piscina";
import { LIMITS } from "../policy/limits.ts";
import type { TaskInput, TaskName, TaskOutput } from "./tasks.ts";

const ENTRY = new URL("./entry.mjs", import.meta.url).href;
/** V8 would otherwise let each thread hold several times this in garbage. */
const YOUNG_HEAP_MB = 6;

/** The worker threads. They start with the first task. */
export class Pool {
  readonly #entry: string;
  #pool: Promise<Piscina> | undefined;
  #lastTurn: Promise<void> | undefined;
  #pending = 0;
  #closed = false;

  constructor(entry: string = ENTRY) {
    this.#entry = entry;
  }

  /** Rejects if the task throws or the queue is full. An abort kills the thread, and the next task gets a new one. */
  async run<N extends TaskName>(name: N, input: TaskInput<N>, signal: AbortSignal): Promise<TaskOutput<N>> {
    if (this.#pending >= LIMITS.poolQueue) throw new Error("the pool's queue is full");
    // Most tasks take a millisecond and a thread costs 30 MB, so one goes beside another only when that one is slow.
    const { promise: turnEnded, resolve: endTurn } = Promise.withResolvers<void>();
    const turn = this.#lastTurn;
    this.#lastTurn = turnEnded;
    this.#pending++;
    await turn;
    const timer = setTimeout(endTurn, LIMITS.poolTurnMs);
    try {
      if (this.#closed) throw new Error("the pool is closed");
      this.#pool ??= this.#start();
      return await (await this.#pool).run({ name, input }, { signal });
    } finally {
      this.#pending--;
      clearTimeout(timer);
      endTurn();
    }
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
      idleTimeout: LIMITS.poolIdleMs,
      recordTiming: false,
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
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
