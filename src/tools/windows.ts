// Stretches of a file, and how likely each is to be what a goal is after.
import type { Failure } from "../events/causes.ts";
import { isFailure } from "../events/causes.ts";
import { LIMITS } from "../policy/limits.ts";
import { TOOL_QUESTIONS } from "../policy/questions.ts";
import type { Subject } from "../workers/batch.ts";
import { Refusal } from "./errors.ts";
import { type Job, probabilityIn } from "./job.ts";
import type { Source } from "./source.ts";

export interface Sheet extends Source {
  /** Where each line starts, and then where the text ends. */
  offsets: number[];
}

/** Lines counted from 1, both ends included. */
export interface Window {
  sheet: Sheet;
  first: number;
  last: number;
}

export interface Rated extends Window {
  probability: number;
}

export interface Search {
  question: keyof typeof TOOL_QUESTIONS;
  goal: string;
}

/** A window of no more lines than this is not split again. */
const FINE_LINES = 40;
const PARTS = 4;
const ROUNDS = 3;
/** Longer than a private key. */
const MARGIN_CHARS = 16_000;

export function sheetOf(source: Source): Sheet {
  const { text } = source;
  const offsets = [0];
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) offsets.push(at + 1);
  if (offsets.at(-1) !== text.length) offsets.push(text.length);
  return { ...source, offsets };
}

export const lineCount = ({ offsets }: Sheet): number => offsets.length - 1;
const rangeOf = ({ sheet: { offsets }, first, last }: Window) =>
  [offsets[first - 1], offsets[last]] as [number, number];
export const textOf = (window: Window): string => window.sheet.text.slice(...rangeOf(window));
export const sizeOf = (window: Window): number => rangeOf(window)[1] - rangeOf(window)[0];
export const likeliestFirst = (a: { probability: number }, b: { probability: number }): number =>
  b.probability - a.probability;

export function searchFor(question: Search["question"], goal: string): Search {
  if (goal.trim() === "") throw new Refusal("goal is empty.");
  if (goal.length > LIMITS.requestChars) throw new Refusal(`goal is over ${LIMITS.requestChars} characters.`);
  return { question, goal };
}

/** Windows that cover these lines. One line is never split, however long it is. */
export function windowsOf({ sheet, first, last }: Window, lines: number, chars: number): Window[] {
  const windows: Window[] = [];
  for (let line = first; line <= last; line++) {
    const open = windows.at(-1);
    if (open && line - open.first < lines && sizeOf({ ...open, last: line }) <= chars) open.last = line;
    else windows.push({ sheet, first: line, last: line });
  }
  return windows;
}

export const whole = (sheet: Sheet): Window => ({ sheet, first: 1, last: lineCount(sheet) });

/** One range of a text as a field of the state. The text around it goes to the redactor too, or a secret that crosses the border would pass in halves. */
export function excerpt(
  state: Subject["state"],
  field: string,
  text: string,
  [start, end]: readonly [number, number],
): Subject {
  const from = Math.max(0, start - MARGIN_CHARS);
  // The worker reaches back by the overlap, which would blur the line numbers.
  const range = [start - from + LIMITS.pieceOverlapChars, end - from] as const;
  return {
    state: { ...state, [field]: text.slice(from, end + MARGIN_CHARS) },
    clips: {},
    split: { field, ranges: [range] },
  };
}

/** Holds the budget for these windows, and for narrowing the best few of them. */
export function afford(job: Job, { goal }: Search, windows: readonly Window[], narrowed = 0): void {
  const largest = windows
    .filter(isCoarse)
    .sort((a, b) => sizeOf(b) - sizeOf(a))
    .slice(0, narrowed);
  const longest = Math.max(1, ...windows.map(({ first, last }) => last - first + 1));
  const rounds = Math.min(ROUNDS, Math.max(0, Math.ceil(Math.log(longest / FINE_LINES) / Math.log(PARTS))));
  const requests = windows.length + (rounds > 0 ? PARTS * (largest.length + (rounds - 1) * narrowed) : 0);
  const chars = (some: readonly Window[]): number => some.reduce((total, window) => total + sizeOf(window), 0);
  job.afford(requests, chars(windows) + rounds * chars(largest) + requests * goal.length);
}

export async function rate(
  job: Job,
  { question, goal }: Search,
  windows: readonly Window[],
): Promise<{ rated: Rated[]; failed: (Window & Failure)[] }> {
  const heard = await job.askEach(
    windows.map((window) => {
      const state = { goal, path: window.sheet.path };
      const subject = excerpt(state, "excerpt", window.sheet.text, rangeOf(window));
      return { ...subject, questions: { [question]: TOOL_QUESTIONS[question] }, identity: [state, textOf(window)] };
    }),
  );
  const result: Awaited<ReturnType<typeof rate>> = { rated: [], failed: [] };
  for (const [at, each] of heard.entries()) {
    const window = windows[at] as Window;
    if (isFailure(each)) result.failed.push({ ...window, cause: each.cause, detail: each.detail });
    else result.rated.push({ ...window, probability: probabilityIn(each, question) });
  }
  return result;
}

function isCoarse({ first, last }: Window): boolean {
  return last - first + 1 > FINE_LINES;
}

/** Joins windows that touch, under the higher probability. */
export function joined(windows: readonly Rated[]): Rated[] {
  const result: Rated[] = [];
  for (const window of windows.toSorted((a, b) => a.sheet.path.localeCompare(b.sheet.path) || a.first - b.first)) {
    const open = result.at(-1);
    if (open?.sheet !== window.sheet || open.last + 1 < window.first) result.push({ ...window });
    else Object.assign(open, { last: window.last, probability: Math.max(open.probability, window.probability) });
  }
  return result;
}

/**
 * Splits the `most` likeliest large winners and rates their parts, until they are small. A winner stays whole if a part
 * of it got no answer, or if no part wins by itself.
 */
export async function narrow(
  job: Job,
  search: Search,
  winners: readonly Rated[],
  threshold: number,
  most: number,
): Promise<Rated[]> {
  const settled: Rated[] = [];
  let open = winners;
  for (let round = 0; round < ROUNDS; round++) {
    const coarse = open.filter(isCoarse).sort(likeliestFirst).slice(0, most);
    settled.push(...open.filter((window) => !coarse.includes(window)));
    const parts = coarse.flatMap((window) =>
      windowsOf(window, Math.ceil((window.last - window.first + 1) / PARTS), Number.POSITIVE_INFINITY),
    );
    if (parts.length === 0) return settled;
    const { rated, failed } = await rate(job, search, parts);
    open = coarse.flatMap((parent) => {
      const inside = ({ sheet, first }: Window) =>
        sheet === parent.sheet && first >= parent.first && first <= parent.last;
      const better = rated.filter((part) => inside(part) && part.probability >= threshold);
      if (better.length > 0 && !failed.some(inside)) return better;
      settled.push(parent);
      return [];
    });
  }
  return [...settled, ...open];
}
