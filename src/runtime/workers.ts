import type { Failure } from "../classifier/provider.ts";
import { LIMITS } from "../policy/limits.ts";
import type { Pool } from "../workers/pool.ts";
import type { RedactionSpec } from "../workers/redact/redactor.ts";
import type { TaskInput, TaskName, TaskOutput } from "../workers/tasks.ts";
import { deadlineIn, within } from "./deadline.ts";

export type Worked<N extends TaskName> = { output: TaskOutput<N> } | Failure;

/** The pool, with a deadline on every task and failures as values. */
export class Workers {
  readonly #pool: Pool;
  readonly #spec: () => RedactionSpec;

  constructor(pool: Pool, spec: () => RedactionSpec) {
    this.#pool = pool;
    this.#spec = spec;
  }

  /** After an abort a task gets a moment more, so that the output of an interrupted command is masked and not lost. */
  run<N extends TaskName>(name: N, input: Omit<TaskInput<N>, "spec">, signal?: AbortSignal): Promise<Worked<N>> {
    return within<Worked<N>>(
      { deadline: deadlineIn(LIMITS.taskMs), signal, graceMs: LIMITS.taskAfterAbortMs },
      (kill) =>
        this.#pool.run(name, { ...input, spec: this.#spec() } as TaskInput<N>, kill).then(
          (output) => ({ output }),
          (error) =>
            error instanceof RangeError ? { cause: "too-large" } : { cause: "worker", detail: `${name} failed` },
        ),
      (why) =>
        why === "aborted"
          ? { cause: why }
          : { cause: "worker", detail: `${name} was stopped after ${LIMITS.taskMs} ms` },
    );
  }

  close(): Promise<void> {
    return this.#pool.close();
  }
}
