import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import type { JevEvent } from "../events/events.ts";
import type { Step } from "../events/steps.ts";
import { DamageError, type Line, parseJson, whyNoJson } from "./lines.ts";
import { LOG_FORMAT, type LogHeader, LogHeaderSchema } from "./log-format.ts";
import { upgraded } from "./upgrades.ts";

/** The file is something else, such as a Pi session. */
export class NotALogError extends DamageError {}

const typed = v.object({ type: v.string() });

// A state or an effect may be anything here: comparing them is replay's job.
const StepSchema = v.object({
  seq: v.number(),
  at: v.number(),
  actor: v.string(),
  event: typed,
  state: v.union([v.string(), v.record(v.string(), v.unknown())]),
  effects: v.array(typed),
  sent: v.optional(v.unknown()),
  played: v.optional(v.object({ line: v.number(), at: v.number() })),
});

/** What the machines declare. Undefined for an event that this release does not know. */
export interface LogSchemas {
  event(type: string): v.GenericSchema<unknown, JevEvent> | undefined;
  verdict(actor: string): v.GenericSchema;
}

const text = v.string();

const EFFECT_SCHEMAS: ReadonlyMap<string, v.GenericSchema> = new Map<string, v.GenericSchema>([
  ["classify", v.object({ questions: v.array(text) })],
  ["ask", v.object({ finding: v.object({ row: text }) })],
  ["label", v.object({ row: text, label: v.picklist(["allow", "deny"]) })],
]);

/** Another machine version may have other effects. A misspelt one must not pass for such, or its case would be lost. */
const OtherEffectSchema = v.object({ type: v.pipe(text, v.regex(/^[a-z][a-zA-Z]*([.-][a-z]+)*$/)) });

function check<T>(schema: v.GenericSchema<unknown, T>, value: unknown, where: string, prefix = ""): T {
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const field = `${prefix}${v.getDotPath(issue) ?? "the line"}`;
  const fault = issue.received === "undefined" ? "missing" : "not valid";
  throw new DamageError(`${where}: ${field} is ${fault}. The log was changed after it was written.`);
}

/** Throws `DamageError` unless the first line of a file is the header of a log that this release reads. */
export function parseHeader(file: string, line: Line | undefined): LogHeader {
  if (!line) throw new NotALogError(`${file}: not a pi-jev log: it is empty.`);
  const where = `${file}:${line.number}`;
  const value = parseJson(line.text);
  const { log, format } = (value ?? {}) as Partial<LogHeader>;
  if (log !== "pi-jev") {
    const why = whyNoJson(line.text) ?? "its first line is not a log header.";
    throw new NotALogError(`${where}: not a pi-jev log: ${why}`);
  }
  if (typeof format === "number" && format > LOG_FORMAT) {
    throw new DamageError(
      `${where}: written in log format ${format}, and this release reads up to ${LOG_FORMAT}. Update pi-jev.`,
    );
  }
  return check(LogHeaderSchema, value, where);
}

/** Throws `DamageError` unless the step's effects are such as reports can rely on. */
export function checkEffects({ seq, actor, effects }: Step, where: string, schemas: LogSchemas): void {
  for (const [at, effect] of effects.entries()) {
    const place = `${where}: seq ${seq}`;
    if (effect.type === "verdict") check(schemas.verdict(actor), effect.verdict, place, `effects.${at}.verdict.`);
    else check(EFFECT_SCHEMAS.get(effect.type) ?? OtherEffectSchema, effect, place, `effects.${at}.`);
  }
}

/** Throws `DamageError` if the value is no step, or has another `seq` than the one expected. */
export function parseStep(value: unknown, where: string, schemas: LogSchemas, expected?: number): Step {
  if (value === undefined)
    throw new DamageError(`${where}: not valid JSON. Each line of a log is one whole JSON object.`);
  const step = check(StepSchema, value, where);
  const seq = expected ?? step.seq;
  if (step.seq !== seq)
    throw new DamageError(
      `${where}: seq ${step.seq} stands where seq ${seq} should. Lines are missing, doubled or out of order.`,
    );
  // The schema of a step keeps only the type of its event and of each effect.
  const { effects } = value as Step;
  const event = upgraded((value as Step).event);
  const schema = schemas.event(event.type);
  if (!schema)
    throw new DamageError(`${where}: seq ${seq} has an event that this release does not know. Update pi-jev.`);
  return Object.assign(step, { event: check(schema, event, `${where}: seq ${seq}`, "event."), effects }) as Step;
}

/** The file itself, or the `.jsonl` files in and below the folder, in order of name. */
export async function findLogs(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const entries = await readdir(path, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => !entry.isDirectory() && /\.jsonl$/i.test(entry.name))
    .map((entry) => join(entry.parentPath, entry.name))
    .sort();
}
