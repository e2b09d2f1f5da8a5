// A text without what a tool or a format wrapped around it. What is found there is masked in the original.
import type { Span } from "./spans.ts";

/** What tools put before each line of a file. */
const LINE_PREFIXES = [
  // `cat -n`, `nl` and other agents' readers. A number with no padding before a tab is a row's first cell.
  /(?: {1,8}\d{1,9}|\d{6,9})\t| {0,8}\d{1,9}→/,
  // `grep -n`, of one file and of several.
  /\d{1,9}[:-](?!\d)/,
  /[\w@~-]{0,200}[./][\w@./-]{1,200}?(?::\d{1,9}:|-\d{1,9}-)/,
  // `grep` of several files. Only the extension tells its path from a name.
  /[\w@~./-]{0,200}\.(?:ya?ml|json|tfstate|tf|xml|md)[:-]/,
  // The logs of `docker compose`, and `diff` with no options.
  /[\w.-]{1,60}[-_]\d{1,3} {1,40}\| |[<>] /,
];
const NUMBERED = new RegExp(`^(?:${LINE_PREFIXES.map(({ source }) => source).join("|")})`, "gm");
const HUNK_HEADER = /@@ -\d[\d,]{0,20} \+\d/;
/** Lines of a diff without their header, as grep leaves them. */
const isDiffExcerpt = (text: string): boolean => /^[-+ ]/.test(text) && /^\+ {2}/m.test(text);
const DIFF_MARK = /^[-+ ]/gm;
/** The diff that Pi shows of an edit. */
const NUMBERED_CHANGE = /\n[-+] {0,8}\d{1,9} /;
const NUMBERED_DIFF_MARK = /^[-+ ] {0,8}\d{1,9} /gm;

/** A JSON string with an escape in it. The group is its content. */
const ESCAPED_STRING = /"(?<=": ?"|="(?=[{[])|^[ \t]{0,40}")([^"\\\n]*(?:\\.[^"\\\n]*){1,20000})"/gm;
const ESCAPE = /\\(?:["\\/nrt]|u00[2-7][\da-f])/gi;
/** JSON in JSON in JSON is common in logs. Deeper strings are searched as they stand. */
const DEEPEST_STRING = 3;

/** Spaces in a match's place, which move nothing. */
export const blank = (found: string): string => " ".repeat(found.length);

/** What takes a match's place. Undefined takes it out. */
type Unwrap = ((found: string) => string) | undefined;
type Finder = (text: string) => Span[];

/** Turns places in the view, in rising order, into places in the original. */
function placesIn(text: string, wrapping: RegExp, unwrap: Unwrap, places: number[]): Map<number, number> {
  const matches = text.matchAll(wrapping);
  let next = matches.next().value;
  let removed = 0;
  const pairs = places.map((place) => {
    for (; next; next = matches.next().value) {
      const kept = unwrap?.(next[0]).length ?? 0;
      if (next.index - removed + kept > place) break;
      removed += next[0].length - kept;
    }
    return [place, place + removed] as const;
  });
  return new Map(pairs);
}

/** Searches the text with each match of `wrapping` replaced, and gives the spans their places in the original. */
export function findThrough(text: string, wrapping: RegExp, unwrap: Unwrap, find: Finder): Span[] {
  const spans = find(unwrap ? text.replace(wrapping, unwrap) : text.replace(wrapping, ""));
  if (spans.length === 0) return spans;
  const ends = spans.flatMap(({ start, end }) => [start, end]).sort((a, b) => a - b);
  const places = placesIn(text, wrapping, unwrap, ends);
  return spans.map((span) => ({ ...span, start: places.get(span.start) ?? 0, end: places.get(span.end) ?? 0 }));
}

function prefixOf(text: string): RegExp | undefined {
  if (HUNK_HEADER.test(text)) return DIFF_MARK;
  if (NUMBERED_CHANGE.test(text)) return NUMBERED_DIFF_MARK;
  if (isDiffExcerpt(text)) return DIFF_MARK;
  return text.search(NUMBERED) < 0 ? undefined : NUMBERED;
}

/** Searches the lines as their file has them. */
export function findUnprefixed(text: string, find: Finder): Span[] {
  const prefix = prefixOf(text);
  return prefix ? findThrough(text, prefix, undefined, find) : find(text);
}

function unescaped(found: string): string {
  // The search ignores case for the sake of hex digits, but `\N` is no escape.
  return /^\\[NRTU]/.test(found) ? found : JSON.parse(`"${found}"`);
}

/** Searches what the JSON strings of a text stand for, which may be whole files. */
export function findInStrings(text: string, find: Finder, depth = 1): Span[] {
  if (depth > DEEPEST_STRING || !text.includes("\\")) return [];
  const findDeeper: Finder = (inner) => [...find(inner), ...findInStrings(inner, find, depth + 1)];
  return [...text.matchAll(ESCAPED_STRING)].flatMap(({ 1: content = "", index }) => {
    const spans = findThrough(content, ESCAPE, unescaped, findDeeper);
    return spans.map((span) => ({ ...span, start: index + 1 + span.start, end: index + 1 + span.end }));
  });
}
