// JSON Lines that people write or export: fixtures, and rows of answers.
import * as v from "valibot";
import { LIMITS } from "../policy/limits.ts";
import { DamageError, readLines, whyNoJson } from "../store/lines.ts";

/** One of these words, whatever its letter case. */
export function word<const T extends readonly string[]>(options: T): v.GenericSchema<unknown, T[number]> {
  return v.pipe(v.string(), v.trim(), v.toLowerCase(), v.picklist(options));
}

/** Throws `DamageError` with the place and the field. The value is not repeated, since it may be anything. */
export function checked<T>(schema: v.GenericSchema<unknown, T>, text: string, where: string): T {
  const json = v.safeParse(v.pipe(v.string(), v.parseJson()), text);
  if (!json.success)
    throw new DamageError(
      `${where}: not valid JSON: ${whyNoJson(text) ?? "each row must be one whole JSON object on one line."}`,
    );
  const result = v.safeParse(schema, json.output, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const isMissing = issue.received === "undefined" || issue.type === "non_empty";
  const fault = isMissing ? "is missing" : `must be ${issue.expected ?? "valid"}`;
  throw new DamageError(`${where}: ${v.getDotPath(issue) ?? "the row"} ${fault}.`);
}

export async function* readRows<T>(
  file: string,
  schema: v.GenericSchema<unknown, T>,
): AsyncGenerator<[T, line: number]> {
  for await (const { text, number } of readLines(file, LIMITS.logLineChars))
    yield [checked(schema, text, `${file}:${number}`), number];
}
