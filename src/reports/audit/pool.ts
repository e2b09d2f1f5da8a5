import { stringsIn } from "../../modules/context/items.ts";
import { Pool } from "../../workers/pool.ts";
import { runTask, type TaskInput, type TaskName, type TaskOutput } from "../../workers/tasks.ts";

/** The built-in patterns take a fraction of a second over this much. */
const INLINE_CHARS = 1024 * 1024;

/**
 * The audit waits for every task, so a thread gains it nothing and the trip there costs more than a small task does.
 * What may have to be stopped still goes to a thread: a large text, and the user's own patterns.
 */
export class AuditPool extends Pool {
  override async run<N extends TaskName>(name: N, input: TaskInput<N>, signal: AbortSignal): Promise<TaskOutput<N>> {
    const chars = stringsIn(input).reduce((sum, text) => sum + text.length, 0);
    if (chars > INLINE_CHARS || input.spec.custom.length > 0) return super.run(name, input, signal);
    return runTask({ name, input }) as TaskOutput<N>;
  }

  /** It outlives the runtime of each session, which would close it. */
  override async close(): Promise<void> {}

  end(): Promise<void> {
    return super.close();
  }
}
