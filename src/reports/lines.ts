// A report in a terminal.

import { columns, shortened, visible } from "../events/text.ts";
import { LIMITS } from "../policy/limits.ts";
import { applying, type Cell, type Part, type Report, shownParts } from "./parts.ts";

const CODE_CHARS = 80;
const INDENT = "  ";

function indented(lines: readonly string[]): string[] {
  return lines.map((line) => line && INDENT + line);
}

function textOf(cell: Cell): string {
  if (typeof cell === "number") return cell.toLocaleString("en");
  if (typeof cell === "string") return visible(cell).replaceAll("\n", "\\n");
  return shortened(textOf(cell.code), CODE_CHARS);
}

function restLines(count: number): string[] {
  return count > 0 ? [`and ${count.toLocaleString("en")} more`] : [];
}

/** These columns of each row, padded. */
function picked(cells: readonly string[][], group: readonly number[]): string[] {
  const pick = (row: string[]): string[] => group.map((at) => row[at] ?? "");
  return columns(cells.map(pick));
}

const fits = (lines: string[], width: number): boolean => lines.every(({ length }) => length <= width);

/** The columns as tables that fit the width. Each begins with the first column, which names the row. */
function split(cells: readonly string[][], [first = 0, ...others]: number[], width: number): string[][] {
  const groups = [[first]];
  for (const column of others) {
    const group = groups.at(-1) as number[];
    if (group.length === 1 || fits(picked(cells, [...group, column]), width)) group.push(column);
    else groups.push([first, column]);
  }
  return groups.map((group) => picked(cells, group));
}

/** In a table that is too wide, a long command goes below its row, and further columns go into a table of their own. */
function fittedLines(head: Part["head"], rows: NonNullable<Part["rows"]>, width: number): string[] {
  const table = head ? [head, ...rows] : rows;
  const cells = table.map((row) => row.map(textOf));
  const whole = columns(cells);
  if (fits(whole, width)) return whole;
  const all = [...(rows[0] ?? []).keys()];
  const isLong = (at: number): boolean => cells.some((row) => String(row[at]).length > width / 3);
  const code = all.find((at) => typeof rows[0]?.[at] === "object" && isLong(at)) ?? -1;
  const beside = all.filter((at) => at !== code);
  if (beside.length === 0) return whole.map((line) => shortened(line, width - 1));

  const [main = [], ...further] = split(cells, beside, width);
  const lines = main.flatMap((line, row) => {
    const text = head && row === 0 ? undefined : cells[row]?.[code];
    return text ? [line, shortened(INDENT + text, width - 1)] : [line];
  });
  for (const more of further) lines.push("", ...more);
  return lines;
}

function tableLines({ head, rows = [], total, brief = LIMITS.listedRows }: Part, width: number): string[] {
  if (rows.length === 0) return [];
  const shown = total === undefined ? rows : rows.slice(0, brief);
  return [...fittedLines(head, shown, width), ...restLines((total ?? 0) - shown.length)];
}

function partLines(part: Part, outerWidth: number): string[] {
  const width = outerWidth - INDENT.length;
  const inner = shownParts(part.parts);
  const shown = inner.slice(0, part.brief);
  const body = [
    ...applying(part.text),
    ...tableLines(part, width),
    ...shown.flatMap((each) => partLines(each, width)),
    ...restLines(inner.length - shown.length),
  ];
  return ["", part.title, ...indented(body)];
}

export function reportLines({ headline, figures = [], parts, next }: Report, width: number = Infinity): string[] {
  const numbers = figures.map(({ label, value, note = "" }) => [label, textOf(value), note]);
  const steps = applying(next).flatMap(({ what, command }) => (command ? [`${what}:`, `  ${command}`] : `${what}.`));
  const lines = applying(headline);
  if (numbers.length > 0) lines.push("", ...columns(numbers, INDENT));
  for (const part of shownParts(parts)) lines.push(...partLines(part, width));
  if (steps.length > 0) lines.push("", "What to do next", ...indented(steps));
  return lines;
}
