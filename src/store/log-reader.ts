import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { CauseSchema } from "../events/causes.ts";
import { EVENT_SCHEMAS } from "../events/events.ts";
import type { ModuleName } from "../events/modules.ts";
import type { Step } from "../events/steps.ts";
import { DamageError, type Line, readLines, whyNoJson } from "./lines.ts";
import { LOG_FORMAT, type LogHeader, LogHeaderSchema } from "./log-format.ts";

export type LogEntry =
  | { kind: "header"; header: LogHeader }
  | { kind: "step"; step: Step; line: number }
  /** A last line that a crash cut short. */
  | { kind: "torn"; line: number };

/** The file is something else, such as a Pi session. */
export class NotALogError extends DamageError {}

// A state or an effect may be anything here: comparing them is replay's job.
const StepSchema = v.object({
  seq: v.number(),
  at: v.number(),
  actor: v.string(),
  event: v.looseObject({ type: v.string() }),
  state: v.union([v.string(), v.record(v.string(), v.unknown())]),
  effects: v.array(v.looseObject({ type: v.string() })),
  sent: v.optional(v.unknown()),
});

const text = v.string();
const reading = v.object({ measure: text, value: v.number(), is: text, threshold: v.number(), key: text });
const finding = { outcome: text, row: text, readings: v.array(reading), unjudged: v.optional(CauseSchema) };
const verdictOf = (module: ModuleName, entries: v.ObjectEntries = {}) =>
  v.object({ module: v.literal(module), live: v.boolean(), ...finding, ...entries });

const verdict = v.variant("module", [
  verdictOf("router", { model: v.optional(text), tier: v.optional(text) }),
  verdictOf("gate", { by: text, runs: v.boolean(), choice: v.optional(text) }),
  verdictOf("shield", { masks: v.array(text), warnings: v.array(text) }),
  verdictOf("prune", { savedChars: v.number(), stubs: v.optional(v.number()) }),
  verdictOf("watchdog"),
]);

const EFFECT_SCHEMAS: ReadonlyMap<string, v.GenericSchema> = new Map<string, v.GenericSchema>([
  ["verdict", v.object({ verdict })],
  ["classify", v.object({ questions: v.array(text) })],
  ["ask", v.object({ finding: v.object(finding) })],
  ["label", v.object({ row: text, label: v.picklist(["allow", "deny"]) })],
]);

/** Another machine version may have other effects. A misspelt one must not pass for such, or its case would be lost. */
const OtherEffectSchema = v.object({ type: v.pipe(text, v.regex(/^[a-z][a-zA-Z]*([.-][a-z]+)*$/)) });

function parseJson({ text }: Line): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function check<T>(schema: v.GenericSchema<unknown, T>, value: unknown, where: string, prefix = ""): T {
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const field = `${prefix}${v.getDotPath(issue) ?? "the line"}`;
  throw new DamageError(
    `${where}: ${field} is ${issue.received === "undefined" ? "missing" : "not valid"}. The log was changed after it was written.`,
  );
}

function parseHeader(value: unknown, line: Line, where: string): LogHeader {
  const { log, format } = (value ?? {}) as Partial<LogHeader>;
  if (log !== "pi-jev")
    throw new NotALogError(
      `${where}: not a pi-jev log: ${whyNoJson(line.text) ?? "its first line is not a log header."}`,
    );
  if (typeof format === "number" && format > LOG_FORMAT) {
    throw new DamageError(
      `${where}: written in log format ${format}, and this release reads up to ${LOG_FORMAT}. Update pi-jev.`,
    );
  }
  return check(LogHeaderSchema, value, where);
}

/** Throws `DamageError` unless the step's effects are such as reports can rely on. */
export function checkEffects({ seq, effects }: Step, where: string): void {
  for (const [at, effect] of effects.entries()) {
    check(EFFECT_SCHEMAS.get(effect.type) ?? OtherEffectSchema, effect, `${where}: seq ${seq}`, `effects.${at}.`);
  }
}

/** Throws `DamageError` if the value is no step, or has another `seq` than the one expected. */
export function parseStep(value: unknown, where: string, expected?: number): Step {
  if (value === undefined)
    throw new DamageError(`${where}: not valid JSON. Each line of a log is one whole JSON object.`);
  const step = check(StepSchema, value, where);
  const seq = expected ?? step.seq;
  if (step.seq !== seq)
    throw new DamageError(
      `${where}: seq ${step.seq} stands where seq ${seq} should. Lines are missing, doubled or out of order.`,
    );
  const schema = EVENT_SCHEMAS.get(step.event.type);
  if (!schema)
    throw new DamageError(`${where}: seq ${seq} has an event that this release does not know. Update pi-jev.`);
  return { ...step, event: check(schema, step.event, `${where}: seq ${seq}`, "event.") } as Step;
}

/** Streams a log, header first. Throws `DamageError`, naming the line, at any damage but a torn last line. */
export async function* readLog(file: string, maxLineChars: number): AsyncGenerator<LogEntry> {
  let seq = -1;
  for await (const lines of readLines(file, maxLineChars)) {
    for (const line of lines) {
      const value = parseJson(line);
      const where = `${file}:${line.number}`;
      if (++seq === 0) yield { kind: "header", header: parseHeader(value, line, where) };
      else if (value === undefined && !line.ended) yield { kind: "torn", line: line.number };
      else yield { kind: "step", step: parseStep(value, where, seq), line: line.number };
    }
  }
  if (seq < 0) throw new NotALogError(`${file}: not a pi-jev log: it is empty.`);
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
