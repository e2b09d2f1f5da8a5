import type { Bus } from "../events/bus.ts";
import type { Failure } from "../events/causes.ts";
import { RUNAWAY } from "../policy/custom-patterns.ts";
import { LIMITS } from "../policy/limits.ts";
import { deadlineIn, within } from "../runtime/deadline.ts";
import type { Pool } from "../workers/pool.ts";
import type { RedactionSpec } from "../workers/redact/redactor.ts";
import type { TaskInput, TaskName, TaskOutput } from "../workers/tasks.ts";

export type Worked<N extends TaskName> = { output: TaskOutput<N> } | Failure;

/** For whom a task runs. Left out, somebody waits for it. */
export interface Caller {
  live: boolean;
  signal?: AbortSignal | undefined;
}

const TICK_MS = 250;

/** An error's own words could quote the text, so only those of a runaway pattern are passed on. */
function failureOf(name: TaskName, error: Error): Failure {
  if (error instanceof RangeError) return { cause: "too-large" };
  return { cause: "worker", detail: error?.message?.startsWith(RUNAWAY) ? error.message : `${name} failed` };
}

/** Says once that the pool is failing, and once which pattern ran away, since each case alone only shows as unjudged. */
export function reportWorkerFaults(bus: Bus): void {
  bus.on("step", ({ event }) => {
    if (event.type !== "failed" || (event.cause !== "worker" && event.cause !== "slow")) return;
    const { detail = event.cause } = event;
    const text = `a worker failed (${detail}). What cannot be masked is not sent, and a live shield withholds it. The gate's local rules still apply.`;
    bus.sayOnce({ level: "warning", text }, "pool");
    const advice = `${detail}. Text that it cannot finish is not sent, and a live shield withholds it. Rewrite the pattern without nested repeats.`;
    if (detail.startsWith(RUNAWAY)) bus.sayOnce({ level: "error", text: advice });
  });
}

/** The pool, with a deadline on every task and failures as values. */
export class Workers {
  readonly #pool: Pool;
  readonly #spec: () => Promise<RedactionSpec>;

  constructor(pool: Pool, spec: () => Promise<RedactionSpec>) {
    this.#pool = pool;
    this.#spec = spec;
  }

  /** After an abort a task gets a moment more, so that the output of an interrupted command is masked and not lost. */
  run<N extends TaskName>(name: N, input: Omit<TaskInput<N>, "spec">, caller?: Caller): Promise<Worked<N>> {
    const { live = true, signal } = caller ?? {};
    return within<Worked<N>>(
      { deadline: deadlineIn(LIMITS.taskMs), signal, graceMs: LIMITS.taskAfterAbortMs, tickMs: TICK_MS },
      (kill) =>
        this.#spec()
          .then((spec) => this.#pool.run(name, { ...input, spec } as TaskInput<N>, kill, live))
          .then(
            (output) => ({ output }),
            (error) => failureOf(name, error),
          ),
      (why) =>
        why === "aborted" ? { cause: why } : { cause: "slow", detail: `${name} was stopped after ${LIMITS.taskMs} ms` },
    );
  }

  close(): Promise<void> {
    return this.#pool.close();
  }
}
