import { batch } from "./batch.ts";
import { locate } from "./locate.ts";
import { mask, redact } from "./mask.ts";
import { overwrite } from "./overwrite.ts";
import { recover } from "./recover.ts";
import { stoppingRunaways } from "./redact/custom.ts";
import type { RedactionSpec } from "./redact/redactor.ts";
import { forget } from "./remembering.ts";
import { survey } from "./scan.ts";
import { tidy, trim } from "./trim/trim.ts";

const tasks = { batch, survey, mask, redact, locate, recover, overwrite, trim, tidy };

export type TaskName = keyof typeof tasks;
export type TaskInput<N extends TaskName> = Parameters<(typeof tasks)[N]>[0];
export type TaskOutput<N extends TaskName> = ReturnType<(typeof tasks)[N]>;

/** Runs in a worker. */
export function runTask({ name, input }: { name: TaskName; input: { spec: RedactionSpec } }): unknown {
  // Each result starts with a survey, and the last one's text is of no more use.
  if (name === "survey") forget();
  const work = (): unknown => tasks[name](input as never);
  return input.spec.custom.length > 0 ? stoppingRunaways(work) : work();
}
