import type { MaskClass } from "../../events/verdicts.ts";

/** A stretch of text to mask. */
export interface Span {
  start: number;
  end: number;
  kind: string;
  class: MaskClass;
}

export function spansOfValue(text: string, value: string, kind: string): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf(value); at >= 0 && value; at = text.indexOf(value, at + value.length)) {
    spans.push({ start: at, end: at + value.length, kind, class: "credentials" });
  }
  return spans;
}

/** In order, with spans that overlap joined into the first. */
export function joined(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const last = result.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else result.push({ ...span });
  }
  return result;
}
