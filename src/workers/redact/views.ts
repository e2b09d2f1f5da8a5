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

type Finder = (text: string) => Span[];

/** Searches the text with each match of `wrapping` taken out or unwrapped, and gives the spans their places in the original. */
export function findThrough(
  text: string,
  wrapping: RegExp,
  find: Finder,
  unwrap = (_found: string): string => "",
): Span[] {
  const view = text.replace(wrapping, unwrap);
  const spans = find(view);
  if (spans.length === 0) return spans;
  const removedBefore = new Uint32Array(view.length + 1);
  let [place, removed] = [0, 0];
  for (const { 0: found, index } of text.matchAll(wrapping)) {
    const lost = found.length - unwrap(found).length;
    const next = index + found.length - removed - lost;
    removedBefore.fill(removed, place, next);
    [place, removed] = [next, removed + lost];
  }
  removedBefore.fill(removed, place);
  const inText = (at: number): number => at + (removedBefore[at] ?? 0);
  return spans.map((span) => ({ ...span, start: inText(span.start), end: inText(span.end) }));
}

function prefixOf(text: string): RegExp {
  if (HUNK_HEADER.test(text)) return DIFF_MARK;
  if (NUMBERED_CHANGE.test(text)) return NUMBERED_DIFF_MARK;
  return isDiffExcerpt(text) ? DIFF_MARK : NUMBERED;
}

/** Searches the lines as their file has them. */
export function findUnprefixed(text: string, find: Finder): Span[] {
  return findThrough(text, prefixOf(text), find);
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
    const spans = findThrough(content, ESCAPE, findDeeper, unescaped);
    return spans.map((span) => ({ ...span, start: index + 1 + span.start, end: index + 1 + span.end }));
  });
}
