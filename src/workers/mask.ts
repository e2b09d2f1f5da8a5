import type { MaskClass } from "../events/modules.ts";
import { type Issued, type RedactionSpec, Redactor } from "./redact/redactor.ts";
import { cutSecrets, type Source } from "./source.ts";
import { stringsOf } from "./strings.ts";

/** The parts of a tool result that hold text. */
export interface ResultParts {
  texts: string[];
  details?: unknown;
  structuredContent?: unknown;
}

export interface MaskInput {
  parts: ResultParts;
  masks: MaskClass[];
  /** Further values to mask. */
  known?: string[];
  /** For a text that has not been surveyed. */
  source?: Source;
  forPages?: boolean;
  spec: RedactionSpec;
}

interface Masked {
  parts: ResultParts;
  issued: Issued[];
}

export function mask({ parts, masks, known = [], source, forPages, spec }: MaskInput): Masked {
  const cut = source ? cutSecrets(stringsOf(parts), source, spec) : [];
  const redactor = new Redactor({ ...spec, forPages }, masks, [...known, ...cut]);
  return { parts: redactor.value(parts), issued: redactor.issued };
}

/** Text as it may be saved or shown: never with a credential in it. */
export function redact({ text, masks, spec }: { text: string; masks: MaskClass[]; spec: RedactionSpec }): string {
  return new Redactor(spec, ["credentials", ...masks]).text(text);
}
