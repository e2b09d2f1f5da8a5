import { type RedactionSpec, Redactor } from "./redact/redactor.ts";

export interface Located {
  kind: string;
  /** Counted from 1. */
  line: number;
  value: string;
}

/** Each credential in a text. */
export function locate({ text, spec }: { text: string; spec: RedactionSpec }): Located[] {
  let line = 1;
  let lineEnd = text.indexOf("\n");
  return new Redactor({ ...spec, forPages: true }, ["credentials"])
    .find(text)
    .filter((span) => !span.continues)
    .map(({ start, end, kind }) => {
      for (; lineEnd >= 0 && lineEnd < start; lineEnd = text.indexOf("\n", lineEnd + 1)) line++;
      return { kind, line, value: text.slice(start, end) };
    });
}
