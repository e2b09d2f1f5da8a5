// Stretches of a file.
import { LIMITS } from "../policy/limits.ts";
import type { Subject } from "../workers/batch.ts";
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
export const rangeOf = ({ sheet: { offsets }, first, last }: Window): [number, number] =>
  [offsets[first - 1], offsets[last]] as [number, number];
export const textOf = (window: Window): string => window.sheet.text.slice(...rangeOf(window));
export const sizeOf = (window: Window): number => rangeOf(window)[1] - rangeOf(window)[0];
export const likeliestFirst = (a: { probability: number }, b: { probability: number }): number =>
  b.probability - a.probability;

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
