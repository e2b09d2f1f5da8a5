// Findings that use no word of failure, known by their shape.
import { reportsPass } from "../failures.ts";
import { unprefixed } from "./prefix.ts";

/** `src/a.go:41:2: …`, `a.ts(3,1): …` and `--> src/a.rs:4:9`, also after the name of a task. A log line starts with its time. */
const LOCATION =
  /^\s*(?:[\w@/:-]{1,60}[:|] +|--> |Diff in |(?:\[[\w:]{1,20}\] ){1,2})?(?:file:|[A-Z]:)?(?:(?:[/\\][\w./\\ -]{1,200}|[^\s:"'=]{1,200})\.[A-Za-z]\w{0,7}|[A-Z][a-z]{1,12}file)(?::\[?\d+|\(\d+(?:,\d+)?\))/;
const PROSE_LOCATION = /^\s*(?:File "[^"]+", line \d|In \S+ line \d|on \S+ line \d)/;
/** `  12:5  warning  …`, under the name of its file. */
const POSITION = /^\s+\d+(?::\d+\s+\S| \| [A-Z]{5})/;
/** `F821`, `TS2322`, `SC2086`. Looking back from a capital is faster than trying each space. */
const RULE_CODE = /[A-Z](?<=(?:^|[\s[(])(?:[A-Z]|TS|CS|CA|SC|SA|DL|MD|PL[CERW]|RUF|SIM|UP|NU|MSB|IDE))\d{3,4}[\s:\])]/;
const COMPARISON =
  /\bgot\b.{0,200}\b(?:want(?:ed)?|expected)\b|\b(?:want(?:ed)?|expected)\b.{0,200}\b(?:got|received|actual|but|found)\b|^\s*(?:expected|received|actual|got|want)\s*:/i;
const BAD_STATE =
  /\b(?:\w+BackOff|Err[A-Z]\w+|OOMKilled|Evicted|NotReady|Unschedulable|[Uu]nhealthy|UNREACHABLE)\b|\bExited \([1-9]|\bDATA RACE\b|\bCVE-\d{4}-\d/;
const DESTRUCTIVE_PLAN =
  /\b(?:must be replaced|will be (?:destroyed|replaced|deleted|dropped)|forces replacement)\b|^Plan: \d/;

/** `at a.pl line 3`, `in a.php on line 3` and CMake's `Warning at CMakeLists.txt:3`. */
const TRAILING_LOCATION = /\.\w{1,8} (?:on )?line \d|Warning at \S{1,200}:\d/;
const BAD_END =
  /\bexited with code [1-9]|\bRestarting \([1-9]|\bSIG(?:SEGV|ABRT|KILL|BUS|ILL|FPE)\b|\bTIMEOUT\b(?![=:])|\bdeadlock|\bXPASS\b|\[(?:remote )?rejected\]|\b0\/[1-9] {2,20}(?:Pending|Init:)|\bWarning {2,20}[A-Z][a-z]/;
/** A log line of a grave level, or a request that ended in a server's error. */
const BAD_RECORD = /\b(?:ERR|FTL|CRIT|SEVERE|EMERG)\b|"level": ?[56]0\b|HTTP\/\d(?:\.\d)?" 5\d\d\b/;
const FINDING =
  /\b(?:GHSA-\w{4}-|RUSTSEC-\d|Severity: +(?:[Hh]igh|HIGH))|\b(?:definitely lost: [1-9]|Invalid (?:read|write|free))|^[Ww]ould reformat|^\[warn\] \S{1,200}\s*$/;

const DIAGNOSTICS: readonly RegExp[] = [
  LOCATION,
  PROSE_LOCATION,
  POSITION,
  RULE_CODE,
  COMPARISON,
  BAD_STATE,
  DESTRUCTIVE_PLAN,
  TRAILING_LOCATION,
  BAD_END,
  BAD_RECORD,
  FINDING,
];

/** A diagnostic says what it is near its start. */
const READ_CHARS = 400;
/** The code frame or the rest of a message, under a diagnostic. */
const DETAIL_LINES = 4;

/** A line of a code frame, which starts with a line number or a bar. */
const FRAME = /^\s*\d{0,6} ?\|/;

const indentOf = (line: string): number => line.length - line.trimStart().length;

function isDiagnostic(line: string): boolean {
  const start = line.slice(0, READ_CHARS);
  return DIAGNOSTICS.some((pattern) => pattern.test(start)) && !reportsPass(line);
}

function isDetail(line: string, diagnostic: string): boolean {
  if (FRAME.test(line)) return true;
  return line.trim() !== "" && indentOf(line) > indentOf(diagnostic);
}

/** The lines of each diagnostic: its own, what is indented under it, and for a bare position the name of its file. */
export function diagnosticsIn(lines: readonly string[]): { at: number; from: number; to: number }[] {
  return lines.flatMap((printed, at) => {
    const line = unprefixed(printed);
    if (!isDiagnostic(line)) return [];
    let to = at + 1;
    while (to - at <= DETAIL_LINES && isDetail(unprefixed(lines[to] ?? ""), line)) to++;
    const isBarePlace = POSITION.test(line) || /^\s*-->/.test(line);
    const followsItsTitle = isBarePlace || lines[at - 1]?.startsWith("warning: ");
    return [{ at, from: followsItsTitle ? at - 1 : at, to }];
  });
}
