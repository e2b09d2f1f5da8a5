import type { MaskClass } from "../events/verdicts.ts";
import { type RedactionSpec, Redactor } from "./redact/redactor.ts";

/** The parts of a tool result that hold text. */
export interface ResultParts {
  texts: string[];
  details?: unknown;
  structuredContent?: unknown;
}

export function mask({
  parts,
  masks,
  spec,
}: {
  parts: ResultParts;
  masks: MaskClass[];
  spec: RedactionSpec;
}): ResultParts {
  return new Redactor(spec, masks).value(parts);
}

/** Text as it may be saved or shown: never with a credential in it. */
export function redact({ text, masks, spec }: { text: string; masks: MaskClass[]; spec: RedactionSpec }): string {
  return new Redactor(spec, ["credentials", ...masks]).text(text);
}
