// Which lines of an output stay.
import { reportsFailure } from "../failures.ts";

export interface Ends {
  headLines: number;
  tailLines: number;
}

const CONTEXT_LINES = 3;
/** A stack trace, a diff or a code frame goes on under its failure, indented. */
const DETAIL_LINES = 30;
const DETAIL = /^(?:\s+\S|[-+>|] |\d+ +\||Caused by)/;
const PROGRESS =
  /\r(?!\n|$)|[█▓▒░━]{4}|[=#]{4}>? *\]|^\s*[\u2800-\u28FF]|^\s*\.{8,}|\b\d{1,3}(?:\.\d{1,2})?% *[([|]|\bETA\b/;
const SHORTEST_RUN = 4;

export function linesOf(text: string): string[] {
  const lines = text.split("\n").map((line) => `${line}\n`);
  const last = (lines.pop() as string).slice(0, -1);
  return last === "" ? lines : [...lines, last];
}

/** The lines of each failure, in order: the one that reports it, its detail, and a few to each side. */
export function failuresIn(lines: readonly string[]): { at: number; from: number; to: number }[] {
  return lines.flatMap((line, at) => {
    if (!reportsFailure(line)) return [];
    let end = at + 1;
    while (end - at <= DETAIL_LINES && DETAIL.test(lines[end] ?? "")) end++;
    const to = Math.min(lines.length, Math.max(end + 1, at + 1 + CONTEXT_LINES));
    return [{ at, from: Math.max(0, at - CONTEXT_LINES), to }];
  });
}

/** The inner lines of each run of one repeated line or of progress. The first and the last say all that it does. */
export function noiseIn(lines: readonly string[]): boolean[] {
  const noise = lines.map(() => false);
  const isProgress = (at: number): boolean => PROGRESS.test(lines[at] ?? "") && !reportsFailure(lines[at] ?? "");
  for (let from = 0, to = 1; from < lines.length; from = to++) {
    const progress = isProgress(from);
    while (to < lines.length && (lines[to] === lines[from] || (progress && isProgress(to)))) to++;
    if (to - from >= SHORTEST_RUN) noise.fill(true, from + 1, to - 1);
  }
  return noise;
}
