// Which lines of an output stay.
import { reportsFailure, reportsPass } from "../failures.ts";
import { unprefixed } from "./prefix.ts";

export interface Ends {
  headLines: number;
  tailLines: number;
}

const CONTEXT_LINES = 3;
/** A stack trace, a diff or a code frame goes on under its failure, indented, and with blank lines in it. */
const DETAIL_LINES = 40;
const DETAIL =
  /^(?:\s+\S|[-+>|E] |--- |\+\+\+ |@@ |\d+ +\||Caused by|goroutine \d|created by |[\w./*()-]{1,200}\(.{0,200}\)\s*$)/;
const BLANK_LINES = 2;
/** Runners print these only for a test that failed: its name, and the title of what it printed. */
const FAILURE_TITLE =
  /^_{3,100} \S.{0,300} ___|^-{4,100} (?:Captured \w+ \w+|\S{1,300} stdout) ----|^ {2}● (?!Console)/;
const CAPTURED_LINES = 10;
const PROGRESS = /\r(?!\n|$)|[█▓▒░━]{4}|[=#]{4}>? *\]|\b\d{1,3}(?:\.\d{1,2})?% *[([|]|\bETA\b/;
const SPINNER_OR_DOTS = /^\s*(?:[\u2800-\u28FF]|\.{8})/;
const SHORTEST_RUN = 4;

export function linesOf(text: string): string[] {
  return text === "" ? [] : text.split(/(?<=\n)/);
}

/** Where the detail under a line ends. */
function endOfDetail(lines: readonly string[], at: number): number {
  let end = at + 1;
  for (let next = end; next - at <= DETAIL_LINES && next - end <= BLANK_LINES && next < lines.length; next++) {
    const line = unprefixed(lines[next] as string);
    if (line.trim() === "") continue;
    if (!DETAIL.test(line) || reportsPass(line)) break;
    end = next + 1;
  }
  return end;
}

/** The lines of each failure, in order: the one that reports it, its detail, and a few to each side. */
export function failuresIn(lines: readonly string[]): { at: number; from: number; to: number }[] {
  return lines.flatMap((printed, at) => {
    const line = unprefixed(printed);
    const isTitle = FAILURE_TITLE.test(line);
    if (!isTitle && !reportsFailure(printed)) return [];
    const least = at + 1 + (isTitle ? CAPTURED_LINES : CONTEXT_LINES);
    const to = Math.min(lines.length, Math.max(endOfDetail(lines, at) + 1, least));
    return [{ at, from: Math.max(0, at - CONTEXT_LINES), to }];
  });
}

/** The inner lines of each run of one repeated line or of progress. The first and the last say all that it does. */
export function noiseIn(lines: readonly string[]): boolean[] {
  const noise = lines.map(() => false);
  const isProgress = (at: number): boolean => {
    const line = lines[at] as string;
    return (SPINNER_OR_DOTS.test(line) || PROGRESS.test(line)) && !reportsFailure(line);
  };
  for (let from = 0, to = 1; from < lines.length; from = to++) {
    const progress = isProgress(from);
    while (to < lines.length && (lines[to] === lines[from] || (progress && isProgress(to)))) to++;
    if (to - from >= SHORTEST_RUN) noise.fill(true, from + 1, to - 1);
  }
  return noise;
}
