// A report in a terminal.

import { columns, shortened, visible } from "../events/text.ts";
import { LIMITS } from "../policy/limits.ts";
import { type Cell, type Part, type Report, sentences, shownParts } from "./parts.ts";

const CODE_CHARS = 80;

function indented(lines: readonly string[]): string[] {
  return lines.map((line) => line && `  ${line}`);
}

function textOf(cell: Cell): string {
  if (typeof cell === "number") return cell.toLocaleString("en");
  if (typeof cell === "string") return visible(cell).replaceAll("\n", "\\n");
  return shortened(textOf(cell.code), CODE_CHARS);
}

function restLines(count: number): string[] {
  return count > 0 ? [`and ${count.toLocaleString("en")} more`] : [];
}

function tableLines({ head, rows = [], total, brief = LIMITS.listedRows }: Part): string[] {
  if (rows.length === 0) return [];
  const shown = total === undefined ? rows : rows.slice(0, brief);
  const cells = shown.map((row) => row.map(textOf));
  return [...columns(head ? [head, ...cells] : cells), ...restLines((total ?? 0) - shown.length)];
}

function partLines(part: Part): string[] {
  const inner = shownParts(part.parts);
  const shown = inner.slice(0, part.brief);
  const body = [
    ...sentences(part.text),
    ...tableLines(part),
    ...shown.flatMap(partLines),
    ...restLines(inner.length - shown.length),
  ];
  return ["", part.title, ...indented(body)];
}

export function reportLines({ headline, figures = [], parts, next = [] }: Report): string[] {
  const numbers = columns(figures.map(({ label, value, note = "" }) => [label, textOf(value), note]));
  const steps = next.flatMap(({ what, command }) => (command ? [`${what}:`, `  ${command}`] : [`${what}.`]));
  return [
    ...sentences(headline),
    ...(numbers.length > 0 ? ["", ...indented(numbers)] : []),
    ...shownParts(parts).flatMap(partLines),
    ...(steps.length > 0 ? ["", "What to do next", ...indented(steps)] : []),
  ];
}
