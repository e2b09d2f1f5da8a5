// A value whose name is in another field of its record, or is the record's own: in JSON, YAML and HCL.

import { NAME_PARTS, type Secrecy, secrecyOf } from "../../shell/secret-names.ts";
import { secretsAt } from "./assignments.ts";
import type { Span } from "./spans.ts";

/** Fields that say nothing of what they hold. */
const ANONYMOUS = "(?:Parameter|Output|Option)?Value|value|default|result|[Kk]ey";
/** One of them, where a field can start, from the word that it ends in. */
const FIELD = new RegExp(
  String.raw`(?:[Vv]alue|default|result|[Kk]ey)["']? {0,24}([:=])(?<=(?:^[ \t-]{1,80}|[{,] ?)["']?((${ANONYMOUS})["']? {0,24}.))( {0,8})(?=["']|[^\s=>{[])`,
  "gm",
);
const NAME_FIELD =
  /(?<![\w.-])(?:Parameter|Output|Option)?(?:[Nn]ame|[Kk]ey)["']? {0,24}[:=] {0,8}["']?([\w./:-]{1,200})["']?[ \t]*(?:[,}\r\n]|$)/g;
/** What Terraform, AWS and Azure put beside a secret, whatever it is called. */
const MARKED_SECRET =
  /"sensitive": ?true|\bsensitive += true|SecureString|"keyName":|"min_special":|\.vault\.azure\.net\/secrets\//;
/** The name at the end of what opens a record, as in `"db": {`, `db:` and `variable "db" {`. */
const OWN_NAME = /$(?<=(?<![\w.-])([\w.-]{1,64})["']? {0,8}[:=]?\s{0,8})/;
/** A text without any of these has no secret that is known by a name. */
export const SECRET_WORDS: RegExp = new RegExp(`${NAME_PARTS}|sensitive|SecureString|min_special`, "gi");
const SECTION_ENDING = /[_-]?(?:settings|options|config(?:uration)?)$/i;
const INNER_RECORD = /\{[^{}]*\}/g;
const INDENT = /^[ \t]*(?:- +)?/;
/** How far from a value the rest of its record is looked for. */
const REACH_CHARS = 800;

interface Fields {
  /** The record's other fields. */
  others: string;
  /** What stands before the record. */
  opening: string;
}

const indentOf = (line: string): number => INDENT.exec(line)?.[0].length ?? 0;
const startsItem = (line: string): boolean => /^[ \t]*- /.test(line);

/** Of a field that starts its line: the lines around it with the same indent. */
function fieldsByIndent(earlier: string[], own: string, later: string[]): Fields {
  const indent = indentOf(own);
  const startsRecord = (line: string): boolean => indentOf(line) === indent && startsItem(line);
  const end = later.findIndex((line) => indentOf(line) < indent || startsRecord(line));
  const lines = end < 0 ? later : later.slice(0, end);
  let opening = "";
  for (const line of startsItem(own) ? [] : earlier.toReversed()) {
    if (indentOf(line) < indent) {
      opening = line.replace(/\{\s*$/, "");
      break;
    }
    lines.push(line);
    if (startsRecord(line)) break;
  }
  return { others: lines.filter((line) => indentOf(line) === indent).join("\n"), opening };
}

/** Of a field in the middle of a line: what the nearest braces hold. */
function fieldsByBraces(before: string, after: string): Fields | undefined {
  if (!/[{,] ?["']?$/.test(before.slice(-3))) return undefined;
  const flat = before.replace(INNER_RECORD, "");
  const open = flat.lastIndexOf("{");
  if (open < 0) return undefined;
  const [rest] = after.replace(INNER_RECORD, "").split("}", 1);
  return { others: `${flat.slice(open)}\n${rest}`, opening: flat.slice(0, open) };
}

function fieldsAround(text: string, start: number, end: number): Fields | undefined {
  const [before, after] = [text.slice(Math.max(0, start - REACH_CHARS), start), text.slice(end, end + REACH_CHARS)];
  const own = before.slice(before.lastIndexOf("\n") + 1);
  // At the margin there is no record, and the lines around may be anything.
  const startsLine = /^[ \t]*(?:- +|[ \t])["']?$/.test(own);
  if (!startsLine) return fieldsByBraces(own, after.split("\n", 1)[0] ?? "");
  return fieldsByIndent(before.split("\n").slice(0, -1), own, after.split("\n").slice(1));
}

function secrecyIn(field: string, { others, opening }: Fields): [name: string, secrecy: Secrecy] | undefined {
  const ownName = OWN_NAME.exec(opening.slice(-100))?.[1] ?? "";
  if (/^key$/i.test(field)) {
    // Beside a value, a key is that value's name.
    if (ownName === "" || /\bvalue\b/i.test(others)) return undefined;
    const secrecy = secrecyOf(`${ownName.replace(SECTION_ENDING, "")}_key`);
    return secrecy && [field, secrecy];
  }
  if (MARKED_SECRET.test(others)) return [field, "password"];
  const names = field === "result" ? [] : [...others.matchAll(NAME_FIELD)].map(([, name = ""]) => name);
  const name = [...names, ownName].find(secrecyOf) ?? "";
  const secrecy = secrecyOf(name);
  return secrecy && [name, secrecy];
}

export function recordSpans(text: string): Span[] {
  return [...text.matchAll(FIELD)].flatMap((match) => {
    const [found, separator = "", label = "", field = "", gap = ""] = match;
    const at = match.index + found.length;
    const index = at - gap.length - label.length;
    const fields = fieldsAround(text, index, at);
    const named = fields && secrecyIn(field, fields);
    if (!named) return [];
    const startsLine = /\n[ \t-]*["']?$/.test(text.slice(Math.max(0, index - 80), index));
    return secretsAt(text, { name: named[0].toLowerCase(), separator, at, startsLine }, named[1]);
  });
}
