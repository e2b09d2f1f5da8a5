// An output as it was before Pi cut it.
import { statSync } from "node:fs";
import { LIMITS } from "../../policy/limits.ts";
import { remembering } from "../remembering.ts";
import { readFullOutput } from "../source.ts";
import { diagnosticsIn } from "./diagnostics.ts";
import { type Ends, failuresIn, linesOf, noiseIn } from "./select.ts";
import { standingOut } from "./shapes.ts";
import { asDisplayed } from "./terminal.ts";

export interface Whole extends Reading {
  /** For each line, where it starts in the text that Pi delivered, or -1 if Pi cut it. */
  shownAt: number[];
  /** Pi's copy, where that is so large that `lines` are only its two ends. */
  restIn?: string;
}

/** What follows from an output's text alone. */
interface Reading {
  /** As they were printed. */
  printed: string[];
  /** As a terminal would show them. */
  lines: string[];
  noise: boolean[];
  failures: ReturnType<typeof failuresIn>;
  diagnostics: ReturnType<typeof diagnosticsIn>;
  outstanding: number[];
}

const readingOf = remembering((text): Reading => {
  const printed = linesOf(text);
  const lines = printed.map(asDisplayed);
  const noise = noiseIn(lines);
  const failures = failuresIn(lines).filter(({ at }) => !noise[at]);
  const diagnostics = diagnosticsIn(lines).filter(({ at }) => !noise[at]);
  return { printed, lines, noise, failures, diagnostics, outstanding: standingOut(lines) };
});

export function startsOf(lines: readonly string[]): number[] {
  let next = 0;
  return lines.map(({ length }) => {
    next += length;
    return next - length;
  });
}

/** Pi keeps an output's tail, or its head and tail, and adds notes of its own. So lines are matched in from both ends. */
export function wholeOf(text: string, fullOutputPath?: string): Whole {
  const shown = linesOf(text);
  const starts = startsOf(shown);
  const full = fullOutputPath && readFullOutput(fullOutputPath);
  if (!full) return { ...readingOf(text), shownAt: starts };

  const ended = full.endsWith("\n") ? full : `${full}\n`;
  const lines = linesOf(ended);
  const shownAt = lines.map(() => -1);
  const note = shown.findLastIndex((line) => line.includes(fullOutputPath));
  const end = note < 0 ? shown.length : note;
  const same = (mine: number, theirs: number): boolean => shown[mine]?.trimEnd() === lines[theirs]?.trimEnd();
  let [last, tailStart] = [lines.length - 1, end];
  for (let at = end - 1; at >= 0 && last >= 0; at--) {
    if (!same(at, last)) continue;
    shownAt[last--] = starts[at] as number;
    tailStart = at;
  }
  for (let [at, first] = [0, 0]; at < tailStart && first <= last; at++)
    if (same(at, first)) shownAt[first++] = starts[at] as number;
  // What follows Pi's note is how the command ended. A file that matches nothing is no copy of this output.
  if (tailStart === end) return { ...readingOf(text), shownAt: starts };
  const size = statSync(fullOutputPath, { throwIfNoEntry: false })?.size ?? 0;
  return {
    ...readingOf(ended + shown.slice(end + 1).join("")),
    shownAt: [...shownAt, ...starts.slice(end + 1)],
    restIn: size > LIMITS.fullOutputBytes ? fullOutputPath : undefined,
  };
}

interface Selection {
  kept: boolean[];
  /** The failures that Pi had cut: how many are kept, and how many there was no room for. */
  recovered: number;
  unrecovered: number;
  /** The diagnostics that there was no room for. */
  moreDiagnostics: number;
}

/** What local rules keep: the head, the tail, failures, diagnostics and lines that stand out. Of what Pi cut, only so much comes back. */
export function selectFrom(whole: Whole, { headLines, tailLines }: Ends): Selection {
  const { lines, shownAt, noise, failures, diagnostics } = whole;
  const kept = lines.map(() => false);
  let room = LIMITS.recoveredChars;
  const keep = (from: number, to: number): void => {
    for (let at = Math.max(0, from); at < Math.min(to, lines.length); at++) {
      const cost = shownAt[at] === -1 ? (lines[at] as string).length : 0;
      if (kept[at] || noise[at] || cost > room) continue;
      kept[at] = true;
      room -= cost;
    }
  };
  for (const { at, from, to } of failures) {
    keep(at, at + 1);
    if (kept[at]) keep(from, to);
  }
  keep(0, headLines);
  keep(lines.length - tailLines, lines.length);
  for (const { from, to } of diagnostics.slice(0, LIMITS.keptDiagnostics)) keep(from, to);
  for (const at of whole.outstanding) keep(at, at + 1);
  const moreDiagnostics = diagnostics.filter(({ at }) => !kept[at]).length;
  const cut = failures.filter(({ at }) => shownAt[at] === -1);
  const recovered = cut.filter(({ at }) => kept[at]).length;
  return { kept, recovered, unrecovered: cut.length - recovered, moreDiagnostics };
}
