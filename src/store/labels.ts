// Labels, each with the case that it judges. Retention never touches this file, so it outlives the logs.

import { appendFileSync, closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Step } from "../events/steps.ts";
import { DamageError, parseJson, readLines } from "./lines.ts";
import { checkEffects, type LogSchemas, parseStep } from "./log-reader.ts";
import { makePrivateFolder } from "./private-file.ts";

const LABEL_FORMAT: number = 1;

const record = v.object({
  format: v.literal(LABEL_FORMAT),
  at: v.number(),
  /** The run, and the `seq` that opened the case in its log. */
  run: v.string(),
  decision: v.number(),
  label: v.picklist(["ok", "wrong"]),
  source: v.picklist(["dialog", "release", "user"]),
  /** Set when the label is on this one answer, and not on the verdict. */
  question: v.optional(v.string()),
  note: v.optional(v.string()),
  session: v.object({ id: v.string(), file: v.optional(v.string()) }),
  /** The hash of the questions. */
  questions: v.string(),
  /** The part of the config that the case was decided under. */
  config: v.record(v.string(), v.unknown()),
  steps: v.pipe(v.array(v.unknown()), v.nonEmpty()),
});

/** A line of the file. */
export type LabelRecord = Omit<v.InferOutput<typeof record>, "steps"> & { steps: Step[] };

export function labelsFile(root: string): string {
  return join(root, "labels.jsonl");
}

/** One write, so that two Pi processes can share the file. A line that a crash cut short is ended first. */
export function appendLabel(root: string, label: Omit<LabelRecord, "format">): void {
  makePrivateFolder(root);
  const descriptor = openSync(labelsFile(root), "a+", 0o600);
  try {
    const last = Buffer.from("\n");
    readSync(descriptor, last, 0, 1, Math.max(0, fstatSync(descriptor).size - 1));
    const line = JSON.stringify({ format: LABEL_FORMAT, ...label });
    appendFileSync(descriptor, `${last.toString() === "\n" ? "" : "\n"}${line}\n`);
  } finally {
    closeSync(descriptor);
  }
}

function parseLabel(text: string, where: string, schemas: LogSchemas): LabelRecord {
  const value = parseJson(text);
  const format = (value as { format?: unknown } | undefined)?.format;
  if (typeof format === "number" && format > LABEL_FORMAT)
    throw new DamageError(`${where}: a label of format ${format}, which this release cannot read. Update pi-jev.`);
  const parsed = v.safeParse(record, value);
  if (!parsed.success) throw new DamageError(`${where}: not a whole label.`);
  const steps = parsed.output.steps.map((step) => parseStep(step, where, schemas));
  for (const step of steps) checkEffects(step, where, schemas);
  return { ...parsed.output, steps };
}

/** Gives each label to `take`, oldest first. Returns a message for each line that could not be read or taken. */
export async function readLabels(
  file: string,
  maxLineChars: number,
  schemas: LogSchemas,
  take: (label: LabelRecord, where: string) => void,
): Promise<string[]> {
  const skipped: string[] = [];
  for await (const { text, number } of existsSync(file) ? readLines(file, maxLineChars) : []) {
    try {
      take(parseLabel(text, `${file}:${number}`, schemas), `${file}:${number}`);
    } catch (error) {
      if (!(error instanceof DamageError)) throw error;
      skipped.push(`${error.message} It is left out.`);
    }
  }
  return skipped;
}
