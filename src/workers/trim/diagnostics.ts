// Findings that use no word of failure, known by their shape.
import { reportsPass } from "../failures.ts";
import { Keywords } from "../prefilter/keywords.ts";

/** `src/a.go:41:2: …`, `a.ts(3,1): …` and `--> src/a.rs:4:9`, also after the name of a task. A log line starts with its time. */
const LOCATION =
  /^\s*(?:[\w@/:-]{1,60}[:|] +|--> |\[\w+\] )?(?:[A-Z]:)?[\w@~./\\[\]+-]{1,200}\.[A-Za-z]\w{0,7}(?::\[?\d+|\(\d+(?:,\d+)?\))/;
const PROSE_LOCATION = /^\s*(?:File "[^"]+", line \d|In \S+ line \d|on \S+ line \d)/;
/** `  12:5  warning  …`, under the name of its file. */
const POSITION = /^\s+\d+:\d+\s+\S/;
/** `F821`, `TS2322`, `SC2086`. Looking back from a capital is faster than trying each space. */
const RULE_CODE = /[A-Z](?<=(?:^|[\s[(])(?:[A-Z]|TS|CS|CA|SC|SA|DL|MD|PL[CERW]|RUF|SIM|UP))\d{3,4}[\s:\])]/;
const COMPARISON =
  /\bgot\b.{0,200}\b(?:want(?:ed)?|expected)\b|\b(?:want(?:ed)?|expected)\b.{0,200}\b(?:got|received|actual|but|found)\b|^\s*(?:expected|received|actual|got|want)\s*:/i;
const BAD_STATE =
  /\b(?:\w+BackOff|Err[A-Z]\w+|OOMKilled|Evicted|NotReady|Unschedulable|[Uu]nhealthy|UNREACHABLE)\b|\bExited \([1-9]|\bDATA RACE\b|\bCVE-\d{4}-\d/;
const DESTRUCTIVE_PLAN =
  /\b(?:must be replaced|will be (?:destroyed|replaced|deleted|dropped)|forces replacement)\b|^Plan: \d/;

const SHAPES: readonly RegExp[] = [LOCATION, PROSE_LOCATION, POSITION, RULE_CODE];
const PHRASES: readonly RegExp[] = [COMPARISON, BAD_STATE, DESTRUCTIVE_PLAN];
const PHRASE_WORDS = new Keywords(...PHRASES);
const SHAPES_AND_PHRASES = [...SHAPES, ...PHRASES];

/** A diagnostic says what it is near its start. */
const READ_CHARS = 400;
/** The code frame or the rest of a message, under a diagnostic. */
const DETAIL_LINES = 4;

const indentOf = (line: string): number => line.length - line.trimStart().length;

function isDiagnostic(line: string, patterns: readonly RegExp[]): boolean {
  const start = line.slice(0, READ_CHARS);
  return patterns.some((pattern) => pattern.test(start)) && !reportsPass(line);
}

/** The lines of each diagnostic: its own, what is indented under it, and for a bare position the name of its file. */
export function diagnosticsIn(text: string, lines: readonly string[]): { at: number; from: number; to: number }[] {
  const worded = PHRASE_WORDS.linesIn(text, lines);
  return lines.flatMap((line, at) => {
    if (!isDiagnostic(line, worded.has(at) ? SHAPES_AND_PHRASES : SHAPES)) return [];
    const isDetail = (next = ""): boolean => next.trim() !== "" && indentOf(next) > indentOf(line);
    let to = at + 1;
    while (to - at <= DETAIL_LINES && isDetail(lines[to])) to++;
    const followsItsTitle = POSITION.test(line) || line.trimStart().startsWith("-->");
    return [{ at, from: followsItsTitle ? at - 1 : at, to }];
  });
}
