import { statSync } from "node:fs";
import { LIMITS } from "../policy/limits.ts";
import { idOf, maskWordsIn, PLACEHOLDER } from "./redact/placeholders.ts";
import { type RedactionSpec, Redactor } from "./redact/redactor.ts";
import { readEnds } from "./source.ts";

/** What a file holds of the placeholders that were asked about. */
export interface Holdings {
  /** False for a file that is missing or empty. */
  hasContent: boolean;
  /** The real values, by id. */
  values: Record<string, string>;
  /** The ids of placeholders that stand in it as text. */
  literal: string[];
  /** All of its credentials. */
  credentials: string[];
  /** How often it has the word of a mask already. */
  maskWords: number;
}

function holdingsOf(path: string, ids: ReadonlySet<string>, spec: RedactionSpec): Holdings {
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  const text = (size <= LIMITS.restoreFileBytes && readEnds(path, LIMITS.restoreFileBytes)) || "";
  // What counted as personal data when the placeholder was issued may not count now.
  const spans = [
    ...new Redactor({ ...spec, strict: true }, ["credentials", "personal"]).find(text),
    ...new Redactor(spec, ["credentials", "suspects"]).find(text),
  ];
  const valuesOf = (some: typeof spans): string[] => [...new Set(some.map(({ start, end }) => text.slice(start, end)))];
  const hashed = valuesOf(spans).map((value) => [idOf(value, spec.installKey), value] as const);
  return {
    hasContent: size > 0,
    maskWords: maskWordsIn(text),
    values: Object.fromEntries(hashed.filter(([id]) => ids.has(id))),
    literal: [...text.matchAll(PLACEHOLDER)].map(([, id]) => id as string).filter((id) => ids.has(id)),
    credentials: valuesOf(spans.filter((span) => span.class === "credentials")),
  };
}

/** Finds the values of placeholders again, by hashing everything in each file that could have been masked. */
export function recover({ paths, ids, spec }: { paths: string[]; ids: string[]; spec: RedactionSpec }): Holdings[] {
  return paths.map((path) => holdingsOf(path, new Set(ids), spec));
}
