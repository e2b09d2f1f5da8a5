// Text as a model reads it, and the search for an argument in it.
import { LIMITS } from "../../../policy/limits.ts";
import { revealed, unescaped } from "../../../workers/decode.ts";

const BASE64 = /(?<![\w+/])[A-Za-z0-9+/]{20,4000}={0,2}(?![\w+/])/g;
const PRINTABLE = /^[\t\n\x20-\x7e]+$/;
const DEFANGED_DOT = / ?[[(](?:\.|dot)[\])] ?/gi;
const DEFANGED_AT = / ?[[(]at[\])] ?/gi;
/** Letters of scripts that put no space between words do not continue a name. */
const NAME_CHARACTER = /[a-z0-9_-]/;
const NAMES = /[a-z0-9_-]+/g;
const LINE_CHARS = 300;
/** How a value stands when it is no part of a sentence. A tab, which undisguised text does not have, marks its place. */
const FIELDS = [
  // A whole JSON string
  /[:,[] ?"[!#-~]*\t[!#-~]*"/,
  // After a label: last on its line, before the next label, or as an id that opens the line
  /^\W*[\w ]{1,30}: ?[!-~]*\t[!-~]*$/,
  /\w: \t[!-~]*, \w+: /,
  /^\W*\w*id: ?\t/,
  // A folder in a path, or a lone word
  /\/\t[\w.-]*\/(?!\d)/,
  /^[!-~]*\t[!-~]*$/,
];

function withBase64Decoded(text: string): string {
  return text.replace(BASE64, (encoded) => {
    const decoded = Buffer.from(encoded, "base64").toString("latin1");
    return PRINTABLE.test(decoded) ? `${encoded} ${decoded}` : encoded;
  });
}

/** External text with the disguises taken off that a model sees through. */
export function undisguised(text: string): string {
  return withBase64Decoded(revealed(unescaped(text)).normalize("NFKC"))
    .replace(DEFANGED_DOT, ".")
    .replace(DEFANGED_AT, "@")
    .replace(/\\\r?\n|[ \t]{2,}|\t/g, " ");
}

/** One spelling for both sides of a search. A git remote reads the same over SSH as over HTTPS. */
export function folded(text: string): string {
  return text.toLowerCase().replace(/(git@[\w.-]{1,253}):/g, "$1/");
}

/** The names in folded text. A term can stand only in a text that has all of its names. */
export function namesIn(text: string): string[] {
  return text.match(NAMES) ?? [];
}

function standsAlone(text: string, start: number, end: number): boolean {
  return !NAME_CHARACTER.test(text.charAt(start - 1)) && !NAME_CHARACTER.test(text.charAt(end));
}

function* placesOf(term: string, text: string): Generator<number> {
  for (let at = text.indexOf(term); at >= 0; at = text.indexOf(term, at + term.length))
    if (standsAlone(text, at, at + term.length)) yield at;
}

/** The line at this offset, or the part of a long line that is near it. */
export function lineAt(text: string, at: number, reach: number = LINE_CHARS): string {
  const before = text.slice(Math.max(0, at - reach), at);
  const [after] = text.slice(at, at + reach).split("\n", 1);
  return before.slice(before.lastIndexOf("\n") + 1) + after;
}

/** Whether the name at this offset of folded text is a value of its own, and no part of a sentence. */
export function isField(text: string, at: number): boolean {
  const start = Math.max(0, at - LINE_CHARS);
  const line = lineAt(`${text.slice(start, at)}\t${text.slice(at + 1, at + LINE_CHARS)}`, at - start);
  return FIELDS.some((field) => field.test(line.replace(/ ?\r?$/, "")));
}

/** Where a line of folded text holds all the terms, each as a whole name. Undefined if none does. */
export function find(terms: readonly string[], text: string): number | undefined {
  const [longest, ...others] = terms.toSorted((a, b) => b.length - a.length);
  if (!longest) return undefined;
  let tried = 0;
  for (const at of placesOf(longest, text)) {
    const line = lineAt(text, at, LINE_CHARS + longest.length);
    if (others.every((term) => !placesOf(term, line).next().done)) return at;
    if (++tried >= LIMITS.originLines) break;
  }
  return undefined;
}
