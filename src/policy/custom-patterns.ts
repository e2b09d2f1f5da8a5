/** How the failure of a pattern that ran too long starts. The pattern's number follows. */
export const RUNAWAY: string = "redaction.patterns: custom pattern";

/** A leading `(?i)`, as other tools write it, ignores letter case. Throws `SyntaxError`. */
export function compilePattern(source: string): RegExp {
  return source.startsWith("(?i)") ? new RegExp(source.slice(4), "gmi") : new RegExp(source, "gm");
}

export interface Patterns {
  strict: boolean;
  custom: string[];
}

/** As `redaction.patterns` has them, once a file of patterns has been read. */
export type GivenPatterns = string | { strict?: boolean | undefined; custom: string[] };

export function patternsIn(given: GivenPatterns): Patterns {
  if (typeof given === "string") return { strict: given === "strict", custom: [] };
  return { strict: given.strict ?? false, custom: given.custom };
}
