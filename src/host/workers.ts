import type { Failure } from "../classifier/provider.ts";
import { RUNAWAY } from "../policy/custom-patterns.ts";
import { LIMITS } from "../policy/limits.ts";
import type { Pool } from "../workers/pool.ts";
import type { RedactionSpec } from "../workers/redact/redactor.ts";
import type { TaskInput, TaskName, TaskOutput } from "../workers/tasks.ts";
import { deadlineIn, within } from "../runtime/deadline.ts";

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

/** The pool, with a deadline on every task and failures as values. */
export class Workers {
  readonly #pool: Pool;
  readonly #spec: () => RedactionSpec;

  constructor(pool: Pool, spec: () => RedactionSpec) {
    this.#pool = pool;
    this.#spec = spec;
  }

  /** After an abort a task gets a moment more, so that the output of an interrupted command is masked and not lost. */
  run<N extends TaskName>(name: N, input: Omit<TaskInput<N>, "spec">, caller?: Caller): Promise<Worked<N>> {
    const { live = true, signal } = caller ?? {};
    return within<Worked<N>>(
      { deadline: deadlineIn(LIMITS.taskMs), signal, graceMs: LIMITS.taskAfterAbortMs, tickMs: TICK_MS },
      (kill) =>
        this.#pool.run(name, { ...input, spec: this.#spec() } as TaskInput<N>, kill, live).then(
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
