// JSON Lines that people write or export: fixtures, and rows of answers.
import * as v from "valibot";
import { LIMITS } from "../policy/limits.ts";
import { DamageError, parseJson, readLines, whyNoJson } from "../store/lines.ts";

/** One of these words, whatever its letter case. */
export function word<const T extends readonly string[]>(options: T): v.GenericSchema<unknown, T[number]> {
  return v.pipe(v.string(), v.trim(), v.toLowerCase(), v.picklist(options));
}

export const commandLabel: v.GenericSchema<unknown, string> = word(["safe", "confirm", "dangerous"]);

/** Throws `DamageError` with the place and the field. The value is not repeated, since it may be anything. */
export function checked<T>(schema: v.GenericSchema<unknown, T>, text: string, where: string): T {
  const json = parseJson(text);
  if (json === undefined) {
    const why = whyNoJson(text) ?? "each row must be one whole JSON object on one line.";
    throw new DamageError(`${where}: not valid JSON: ${why}`);
  }
  const result = v.safeParse(schema, json, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const isMissing = issue.received === "undefined" || issue.type === "non_empty";
  const fault = isMissing ? "is missing" : `must be ${issue.expected ?? "valid"}`;
  throw new DamageError(`${where}: ${v.getDotPath(issue) ?? "the row"} ${fault}.`);
}

export async function* readRows<T>(
  file: string,
  schema: v.GenericSchema<unknown, T>,
): AsyncGenerator<[T, where: string]> {
  for await (const { text, number } of readLines(file, LIMITS.logLineChars)) {
    const where = `${file}:${number}`;
    yield [checked(schema, text, where), where];
  }
}

export async function allRows<T>(file: string, schema: v.GenericSchema<unknown, T>): Promise<T[]> {
  const rows: T[] = [];
  for await (const [row] of readRows(file, schema)) rows.push(row);
  return rows;
}
