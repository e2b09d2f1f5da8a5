// A report in a terminal.

import { columns, shortened, visible } from "../events/text.ts";
import { LIMITS } from "../policy/limits.ts";
import { type Cell, type Part, type Report, sentences, shownParts } from "./parts.ts";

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

/** The columns in groups that fit the width. Each group begins with the first column, which names the row. */
function groupsOf(cells: readonly string[][], [first = 0, ...others]: number[], width: number): number[][] {
  const groups = [[first]];
  for (const column of others) {
    const group = groups.at(-1) as number[];
    const lines = columns(picked(cells, [...group, column]));
    if (group.length === 1 || lines.every(({ length }) => length <= width)) group.push(column);
    else groups.push([first, column]);
  }
  return groups;
}

function picked(cells: readonly string[][], group: readonly number[]): string[][] {
  return cells.map((row) => group.map((at) => row[at] ?? ""));
}

/** In a table that is too wide, a long command goes below its row, and further columns go into a table of their own. */
function fittedLines(head: Part["head"], rows: NonNullable<Part["rows"]>, width: number): string[] {
  const cells = [...(head ? [head] : []), ...rows].map((row) => row.map(textOf));
  const whole = columns(cells);
  if (whole.every(({ length }) => length <= width)) return whole;
  const all = [...(rows[0] ?? []).keys()];
  const isLongCode = (at: number): boolean =>
    typeof rows[0]?.[at] === "object" && cells.some((row) => String(row[at]).length > width / 3);
  const code = all.find(isLongCode) ?? -1;
  const beside = all.filter((at) => at !== code);
  if (beside.length === 0) return whole.map((line) => shortened(line, width - 1));

  const [main = [], ...further] = groupsOf(cells, beside, width).map((group) => columns(picked(cells, group)));
  const withCode = main.flatMap((line, row) => {
    const text = head && row === 0 ? undefined : cells[row]?.[code];
    return text ? [line, shortened(INDENT + text, width - 1)] : [line];
  });
  return [...withCode, ...further.flatMap((table) => ["", ...table])];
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
    ...sentences(part.text),
    ...tableLines(part, width),
    ...shown.flatMap((each) => partLines(each, width)),
    ...restLines(inner.length - shown.length),
  ];
  return ["", part.title, ...indented(body)];
}

export function reportLines({ headline, figures = [], parts, next = [] }: Report, width: number = Infinity): string[] {
  const numbers = columns(figures.map(({ label, value, note = "" }) => [label, textOf(value), note]));
  const steps = next.flatMap(({ what, command }) => (command ? [`${what}:`, `  ${command}`] : [`${what}.`]));
  return [
    ...sentences(headline),
    ...(numbers.length > 0 ? ["", ...indented(numbers)] : []),
    ...shownParts(parts).flatMap((part) => partLines(part, width)),
    ...(steps.length > 0 ? ["", "What to do next", ...indented(steps)] : []),
  ];
}
