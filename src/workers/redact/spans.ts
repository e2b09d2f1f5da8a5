import type { MaskClass } from "../../events/modules.ts";

/** A stretch of text to mask. It never crosses a line, so masked text keeps its line numbers. */
export interface Span {
  start: number;
  end: number;
  kind: string;
  class: MaskClass;
  /** A further line of a secret that is already counted. */
  continues?: boolean;
}

export function credential(start: number, end: number, kind = "secret"): Span {
  return { start, end, kind, class: "credentials" };
}

/** Where the last group that matched stands, or else the whole match. Groups count only under the flag `d`. */
export function rangeOf(match: RegExpExecArray): [start: number, end: number] {
  return match.indices?.findLast((range) => range !== undefined) ?? [match.index, match.index + match[0].length];
}

/** The same for a match of a sticky regex at one place. */
export function rangeAt(text: string, at: number, regex: RegExp): [start: number, end: number] | undefined {
  regex.lastIndex = at;
  const match = regex.exec(text);
  return match ? rangeOf(match) : undefined;
}

/** Where each copy of a value starts. */
export function placesOf(value: string, text: string): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(value); value && at >= 0; at = text.indexOf(value, at + value.length)) places.push(at);
  return places;
}

/** As `matchAll`, but with no copy of the regex, so that the caller can skip ahead by setting its `lastIndex`. */
export function* matchesOf(regex: RegExp, text: string): Generator<RegExpExecArray> {
  // A task that was stopped may have left it anywhere.
  regex.lastIndex = 0;
  for (let match = regex.exec(text); match; match = regex.exec(text)) yield match;
}

export interface Pattern {
  kind: string;
  /** With the flag `g`. With `d` too, the last group that matched, if there is one, is what gets masked. */
  regex: RegExp;
  accepts?(value: string): boolean;
}

export function patternSpans(text: string, patterns: readonly Pattern[], maskClass: MaskClass = "credentials"): Span[] {
  const spans: Span[] = [];
  for (const { kind, regex, accepts = () => true } of patterns) {
    for (const match of matchesOf(regex, text)) {
      const [start, end] = rangeOf(match);
      if (accepts(text.slice(start, end))) spans.push({ start, end, kind, class: maskClass });
    }
  }
  return spans;
}

/** In order, with spans that overlap joined. Of two that start and end alike, the one given first names the kind. */
export function joined(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const span of spans.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = result.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else result.push({ ...span });
  }
  return result;
}

/** The parts of `spans` that lie outside `taken`. Both are in order, and neither overlaps itself. */
export function outside(spans: readonly Span[], taken: readonly Span[]): Span[] {
  const result: Span[] = [];
  let next = 0;
  for (const span of spans) {
    let { start } = span;
    for (let other = taken[next]; other && other.start < span.end; other = taken[++next]) {
      if (other.start > start) result.push({ ...span, start, end: other.start });
      start = Math.max(start, other.end);
      if (other.end > span.end) break;
    }
    if (start < span.end) result.push({ ...span, start });
  }
  return result;
}
