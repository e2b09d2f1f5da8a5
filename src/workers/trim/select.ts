// Which lines of an output stay.
import { FAILURE_HINTS, reportsFailure } from "../failures.ts";
import { Keywords } from "../prefilter/keywords.ts";

export interface Ends {
  headLines: number;
  tailLines: number;
}

const CONTEXT_LINES = 3;
/** A stack trace, a diff or a code frame goes on under its failure, indented. */
const DETAIL_LINES = 30;
const DETAIL = /^(?:\s+\S|[-+>|] |\d+ +\||Caused by)/;
const PROGRESS = /\r(?!\n|$)|[█▓▒░━]{4}|[=#]{4}>? *\]|\b\d{1,3}(?:\.\d{1,2})?% *[([|]|\bETA\b/;
const SPINNER_OR_DOTS = /^\s*(?:[\u2800-\u28FF]|\.{8})/;
const SHORTEST_RUN = 4;
const FAILURE_WORDS = new Keywords(...FAILURE_HINTS);
const PROGRESS_WORDS = new Keywords(PROGRESS);

export function linesOf(text: string): string[] {
  const lines: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf("\n", start) + 1 || text.length;
    lines.push(text.slice(start, end));
    start = end;
  }
  return lines;
}

/** The lines of each failure, in order: the one that reports it, its detail, and a few to each side. */
export function failuresIn(text: string, lines: readonly string[]): { at: number; from: number; to: number }[] {
  return [...FAILURE_WORDS.linesIn(text, lines)].flatMap((at) => {
    if (!reportsFailure(lines[at] as string)) return [];
    let end = at + 1;
    while (end - at <= DETAIL_LINES && DETAIL.test(lines[end] ?? "")) end++;
    const to = Math.min(lines.length, Math.max(end + 1, at + 1 + CONTEXT_LINES));
    return [{ at, from: Math.max(0, at - CONTEXT_LINES), to }];
  });
}

/** The inner lines of each run of one repeated line or of progress. The first and the last say all that it does. */
export function noiseIn(text: string, lines: readonly string[]): boolean[] {
  const noise = lines.map(() => false);
  const hinted = PROGRESS_WORDS.linesIn(text, lines);
  const isProgress = (at: number): boolean => {
    const line = lines[at] as string;
    return (SPINNER_OR_DOTS.test(line) || (hinted.has(at) && PROGRESS.test(line))) && !reportsFailure(line);
  };
  for (let from = 0, to = 1; from < lines.length; from = to++) {
    const progress = isProgress(from);
    while (to < lines.length && (lines[to] === lines[from] || (progress && isProgress(to)))) to++;
    if (to - from >= SHORTEST_RUN) noise.fill(true, from + 1, to - 1);
  }
  return noise;
}
