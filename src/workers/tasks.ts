import { batch } from "./batch.ts";
import { locate } from "./locate.ts";
import { mask, redact } from "./mask.ts";
import { scan } from "./scan.ts";
import { trim } from "./trim.ts";

const tasks = { batch, scan, mask, redact, locate, trim };

export type TaskName = keyof typeof tasks;
export type TaskInput<N extends TaskName> = Parameters<(typeof tasks)[N]>[0];
export type TaskOutput<N extends TaskName> = ReturnType<(typeof tasks)[N]>;

/** Runs in a worker. */
export function runTask({ name, input }: { name: TaskName; input: never }): unknown {
  return tasks[name](input);
}
