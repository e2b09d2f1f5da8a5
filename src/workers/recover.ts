import { existsSync, statSync } from "node:fs";
import { LIMITS } from "../policy/limits.ts";
import { idOf, PLACEHOLDER } from "./redact/placeholders.ts";
import { type RedactionSpec, Redactor } from "./redact/redactor.ts";
import { readEnds } from "./source.ts";

/** What a file holds of the placeholders that were asked about. */
interface Holdings {
  path: string;
  /** False for a file that is missing or empty. */
  hasContent: boolean;
  /** The real values, by id. */
  values: Record<string, string>;
  /** The ids of all placeholders that stand in it as text. */
  literal: string[];
}

const sizeOf = (path: string): number => (existsSync(path) ? statSync(path).size : 0);

/** Empty for a file that is missing, or too large to search. */
export function textOfFile(path: string): string {
  return (sizeOf(path) <= LIMITS.restoreFileBytes && readEnds(path, LIMITS.restoreFileBytes)) || "";
}

function holdingsOf(path: string, ids: string[], spec: RedactionSpec): Holdings {
  const text = textOfFile(path);
  // What counted as personal data when the placeholder was issued may not count now.
  const spans = [
    ...new Redactor({ ...spec, strict: true }, ["credentials", "personal"]).find(text),
    ...new Redactor(spec, ["credentials", "suspects"]).find(text),
  ];
  const found = new Set(spans.map(({ start, end }) => text.slice(start, end)));
  const values: Holdings["values"] = {};
  for (const value of found) {
    const id = idOf(value, spec.installKey);
    if (ids.includes(id)) values[id] = value;
  }
  const literal = [...text.matchAll(PLACEHOLDER)].map(([, id = ""]) => id);
  return { path, hasContent: sizeOf(path) > 0, values, literal };
}

/** Finds the values of placeholders again, by hashing everything in each file that could have been masked. */
export function recover({ paths, ids, spec }: { paths: string[]; ids: string[]; spec: RedactionSpec }): Holdings[] {
  return paths.map((path) => holdingsOf(path, ids, spec));
}
