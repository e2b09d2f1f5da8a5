// A cell that its column or its row names as a secret: in Markdown, CSV and the output of psql, mysql and vault.

import { NAME_PARTS, type Secrecy, secrecyOf } from "../../shell/secret-names.ts";
import { isAboutSecret } from "./labels.ts";
import { isCode, isSecretValue } from "./literals.ts";
import { credential, rangeAt, type Span } from "./spans.ts";
import { looksRandom } from "./values.ts";

/** The line under a header, or the line over a record of `psql -x`. */
const RULE = /^(?:[ |+:├╞-]{0,8}(?:--|───|═══)[ |+:─═┼╪┤╡-]*|-\[ RECORD \d+ \][+-]*)\r?$/gm;
const RULE_MARKS = /---|- ?\||───|═══|-\[ RECORD/;
const IS_RULE = new RegExp(RULE.source);
const CSV_HEADER = /^[\w"]{1,40}[,;\t][\w"][\w",;\t]{0,800}\r?$/gm;
const MAY_BE_SECRET = new RegExp(NAME_PARTS, "i");
const BETWEEN_BARS = /[^|│]+/g;
const BETWEEN_GAPS = /\S+(?: \S+)*/g;
const BETWEEN_COMMAS = /(?<=^|,)(?:"[^"]*"|[^,]*)/g;
const BETWEEN_SEMICOLONS = /(?<=^|;)(?:"[^"]*"|[^;]*)/g;
const BETWEEN_TABS = /(?<=^|\t)[^\t]*/g;
/** A row has one of these. Where only gaps part the cells, a table runs to the next empty line. */
const DELIMITERS: ReadonlyMap<RegExp, RegExp> = new Map([
  [BETWEEN_BARS, /[|│]/],
  [BETWEEN_COMMAS, /,/],
  [BETWEEN_SEMICOLONS, /;/],
  [BETWEEN_TABS, /\t/],
]);
/** A cell of one word, which Markdown or CSV may have put in quotes. */
const CONTENT = /^\s*(?:`(\S+)`|"(\S+)"|\*\*(\S+)\*\*|(\S+(?: \S+){0,3}))\s*$/d;
const VALUE_COLUMN = /^(?:value|val|setting|default)$|_value$/i;

interface Cell {
  text: string;
  start: number;
}

function cellsOf(line: string, offset: number, cells: RegExp): Cell[] {
  return [...line.trimEnd().matchAll(cells)].map(({ 0: cell, index }) => {
    const [from, to] = rangeAt(cell, 0, CONTENT) ?? [0, 0];
    return { text: cell.slice(from, to), start: offset + index + from };
  });
}

function lineAt(text: string, start: number): string {
  const end = text.indexOf("\n", start);
  return text.slice(start, end < 0 ? undefined : end);
}

/** In a table that people wrote, a plain word describes the secret. In a program's, it is the secret. */
function isSecretCell(value: string, name: string, secrecy: Secrecy, isData: boolean): boolean {
  if (/\s/.test(value) || !isSecretValue(value, secrecy) || isAboutSecret(name, value)) return false;
  if (isCode(value, secrecy, true)) return false;
  return isData || (/[\d!]/.test(value) && /[a-z]/i.test(value)) || looksRandom(value);
}

/** The secrets in the rows from `start` on, and where those rows end. */
function readRows(text: string, start: number, header: string, cells: RegExp, isData: boolean): [Span[], number] {
  const names = cellsOf(header, 0, cells).map((cell) => cell.text);
  // Azure lists keys under these two names.
  const secrecies = names.map((name) => (name === "Value" && names.includes("KeyName") ? "token" : secrecyOf(name)));
  const named = names.findIndex((name) => VALUE_COLUMN.test(name));
  const valueColumn = named < 0 && names.length === 2 ? 1 : named;
  const hasSecretColumn = secrecies.some(Boolean);
  const spans: Span[] = [];
  let at = start;
  for (let line = lineAt(text, at); line !== "" && !IS_RULE.test(line); line = lineAt(text, at)) {
    const offset = at;
    at += line.length + 1;
    if (DELIMITERS.get(cells)?.test(line) === false) break;
    if (!hasSecretColumn && !MAY_BE_SECRET.test(line)) continue;
    const row = cellsOf(line, offset, cells);
    // Where only gaps part the cells, an empty one moves the others.
    if (row.length !== names.length && cells !== BETWEEN_BARS) continue;
    for (const [column, { text: value, start }] of row.entries()) {
      const rowName =
        column === valueColumn ? row.slice(0, column).findLast((cell) => secrecyOf(cell.text)) : undefined;
      const name = rowName?.text ?? names[column] ?? "";
      const secrecy = rowName ? secrecyOf(name) : secrecies[column];
      if (secrecy && isSecretCell(value, name, secrecy, isData && (!rowName || named >= 0)))
        spans.push(credential(start, start + value.length, "secret"));
    }
  }
  return [spans, at];
}

function ruledTableSpans(text: string): Span[] {
  if (!RULE_MARKS.test(text)) return [];
  return [...text.matchAll(RULE)].flatMap(({ 0: rule, index }) => {
    const above = text.slice(text.lastIndexOf("\n", index - 2) + 1, Math.max(0, index - 1));
    const header = rule.startsWith("-[") ? "name | value" : above;
    const hasBars = /[|│]/.test(header);
    if (!hasBars && !/- +-/.test(rule)) return [];
    const isMarkdown = rule.includes("|");
    const start = text.indexOf("\n", index) + 1 || text.length;
    return readRows(text, start, header, hasBars ? BETWEEN_BARS : BETWEEN_GAPS, !isMarkdown)[0];
  });
}

function cellsUnder(header: string): RegExp {
  if (header.includes("\t")) return BETWEEN_TABS;
  return header.includes(",") ? BETWEEN_COMMAS : BETWEEN_SEMICOLONS;
}

function csvSpans(text: string): Span[] {
  const spans: Span[][] = [];
  for (let match = CSV_HEADER.exec(text); match; match = CSV_HEADER.exec(text)) {
    const { 0: header, index } = match;
    const start = text.indexOf("\n", index) + 1 || text.length;
    const [found, end] = readRows(text, start, header, cellsUnder(header), true);
    spans.push(found);
    CSV_HEADER.lastIndex = end;
  }
  return spans.flat();
}

export function tableSpans(text: string): Span[] {
  return [...ruledTableSpans(text), ...csvSpans(text)];
}
