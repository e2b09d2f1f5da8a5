// Each line of a key is masked by itself. A half key, a diff of one and a key inside JSON then mask and restore alike.
import type { Range } from "../pieces.ts";
import { credential, rangeAt, type Span } from "./spans.ts";

const MARKER = /-----(BEGIN|END)[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----|Private-Lines: \d/g;
const FULL_LINE = /(?<!\\)[A-Za-z0-9+/=]{40,}/g;
/** A key's last line, behind whatever grep, a diff or a string literal puts before it. */
const SHORT_LINE_AFTER =
  /(?:\\[rn]|[\s"',]|\+\s){1,40}(?:\S{1,200}[:-]\d{1,9}[:-]|\S{1,200}:|[+-]? ?\d{1,9}\s{1,40}|-)?([A-Za-z0-9+/=]{4,39})(?=[\r\n\\"']| ?-----|$)/dy;
const CUT_LINE_BEFORE = /(?:^|[\n…])([A-Za-z0-9+/=]{4,39})(?:\r?\n|\\n)$/d;
/** Room for the headers of an encrypted key, or for a long path before each line. */
const GAP_CHARS = 300;

function runsIn(text: string, from: number, to: number): Range[] {
  return [...text.slice(from, to).matchAll(FULL_LINE)]
    .filter(([run]) => /[A-Z]/.test(run))
    .map(({ index, 0: run }) => [from + index, from + index + run.length]);
}

function linesAfter(text: string, from: number, to: number): Range[] {
  const runs = runsIn(text, from, to);
  const gap = runs.findIndex(([start], at) => start - (runs[at - 1]?.[1] ?? from) > GAP_CHARS);
  const lines = gap < 0 ? runs : runs.slice(0, gap);
  const short = rangeAt(text, lines.at(-1)?.[1] ?? from, SHORT_LINE_AFTER);
  // Right after the marker, a short word is more likely prose than a key.
  if (short && (lines.length > 0 || short[1] - short[0] >= 16)) lines.push(short);
  return lines;
}

function linesBefore(text: string, from: number, to: number): Range[] {
  const runs = runsIn(text, from, to);
  const gap = runs.findLastIndex(([, end], at) => (runs[at + 1]?.[0] ?? to) - end > GAP_CHARS);
  const lines = runs.slice(gap + 1);
  const first = lines[0]?.[0] ?? to;
  const offset = Math.max(from, first - 64);
  const cut = CUT_LINE_BEFORE.exec(text.slice(offset, first))?.indices?.[1]?.map((at) => offset + at);
  const last = lines.at(-1);
  const short = last && rangeAt(text, last[1], SHORT_LINE_AFTER);
  return [cut as Range | undefined, ...lines, short].filter((line) => line !== undefined);
}

export function privateKeySpans(text: string): Span[] {
  const markers = [...text.matchAll(MARKER)];
  let begun = false;
  return markers.flatMap((marker, at) => {
    const previous = markers[at - 1];
    const isEnd = marker[1] === "END";
    const lines = isEnd
      ? linesBefore(text, previous ? previous.index + previous[0].length : 0, marker.index)
      : linesAfter(text, marker.index + marker[0].length, markers[at + 1]?.index ?? text.length);
    const counted = isEnd && begun;
    begun = !isEnd && lines.length > 0;
    return lines.map((line, index) => ({ ...credential(...line, "private-key"), continues: counted || index > 0 }));
  });
}
