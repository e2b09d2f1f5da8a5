// A cell that its column or its row names as a secret: in Markdown, CSV and the output of psql, mysql and vault.

import { NAME_PARTS, type Secrecy, secrecyOf } from "../../shell/secret-names.ts";
import { isAboutSecret } from "./labels.ts";
import { isCode, isSecretValue } from "./literals.ts";
import { credential, matchesOf, rangeAt, type Span } from "./spans.ts";
import { looksRandom } from "./values.ts";

/** The line under a header, or the line over a record of `psql -x`. */
const RULE = /^(?:[ |+:├╞-]{0,8}(?:--|───|═══)[ |+:─═┼╪┤╡-]*|-\[ RECORD \d+ \][+-]*)\r?$/gm;
const RULE_MARKS = /---|- ?\||───|═══|-\[ RECORD/;
const IS_RULE = new RegExp(RULE.source);
const CSV_HEADER = /^[\w"]{1,40}[,;\t][\w"][\w",;\t]{0,800}\r?$/gm;
const MAY_BE_SECRET = new RegExp(NAME_PARTS, "i");

/** How a line parts into cells, and the mark that each row has. Where only gaps part them, a table runs to the next empty line. */
interface Layout {
  cells: RegExp;
  mark: RegExp;
}

const BARS = { cells: /[^|│]+/g, mark: /[|│]/ };
const GAPS = { cells: /\S+(?: \S+)*/g, mark: /^/ };
const COMMAS = { cells: /(?<=^|,)(?:"[^"]*"|[^,]*)/g, mark: /,/ };
const SEMICOLONS = { cells: /(?<=^|;)(?:"[^"]*"|[^;]*)/g, mark: /;/ };
const TABS = { cells: /(?<=^|\t)[^\t]*/g, mark: /\t/ };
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
  const isMixed = /[\d!]/.test(value) && /[a-z]/i.test(value);
  return isData || isMixed || looksRandom(value);
}

/** The secrets in the rows from `start` on, and where those rows end. */
function readRows(text: string, start: number, header: string, layout: Layout, isData: boolean): [Span[], number] {
  const { cells, mark } = layout;
  const names = cellsOf(header, 0, cells).map((cell) => cell.text);
  // Azure lists keys under these two names.
  const keyColumn = names.includes("KeyName") && "Value";
  const secrecies = names.map((name) => (name === keyColumn ? "token" : secrecyOf(name)));
  const named = names.findIndex((name) => VALUE_COLUMN.test(name));
  const valueColumn = named < 0 && names.length === 2 ? 1 : named;
  const hasSecretColumn = secrecies.some(Boolean);
  const spans: Span[] = [];
  let at = start;
  for (let line = lineAt(text, at); line !== "" && !IS_RULE.test(line); line = lineAt(text, at)) {
    const offset = at;
    at += line.length + 1;
    if (!mark.test(line)) break;
    if (!hasSecretColumn && !MAY_BE_SECRET.test(line)) continue;
    const row = cellsOf(line, offset, cells);
    // Where only gaps part the cells, an empty one moves the others.
    if (row.length !== names.length && layout !== BARS) continue;
    for (const [column, { text: value, start }] of row.entries()) {
      const rowName =
        column === valueColumn ? row.slice(0, column).findLast((cell) => secrecyOf(cell.text)) : undefined;
      const name = rowName?.text ?? names[column] ?? "";
      const secrecy = rowName ? secrecyOf(name) : secrecies[column];
      if (secrecy && isSecretCell(value, name, secrecy, isData && (!rowName || named >= 0)))
        spans.push(credential(start, start + value.length));
    }
  }
  return [spans, at];
}

function ruledTableSpans(text: string): Span[] {
  if (!RULE_MARKS.test(text)) return [];
  return [...text.matchAll(RULE)].flatMap(({ 0: rule, index }) => {
    const above = text.slice(text.lastIndexOf("\n", index - 2) + 1, Math.max(0, index - 1));
    const header = rule.startsWith("-[") ? "name | value" : above;
    const hasBars = BARS.mark.test(header);
    if (!hasBars && !/- +-/.test(rule)) return [];
    const isMarkdown = rule.includes("|");
    const start = text.indexOf("\n", index) + 1 || text.length;
    return readRows(text, start, header, hasBars ? BARS : GAPS, !isMarkdown)[0];
  });
}

function csvSpans(text: string): Span[] {
  const spans: Span[][] = [];
  for (const { 0: header, index } of matchesOf(CSV_HEADER, text)) {
    const start = text.indexOf("\n", index) + 1 || text.length;
    const layout = [TABS, COMMAS].find(({ mark }) => mark.test(header)) ?? SEMICOLONS;
    const [found, end] = readRows(text, start, header, layout, true);
    spans.push(found);
    CSV_HEADER.lastIndex = end;
  }
  return spans.flat();
}

export function tableSpans(text: string): Span[] {
  return [...ruledTableSpans(text), ...csvSpans(text)];
}
