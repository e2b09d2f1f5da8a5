// A report is written once, as parts, and shown in a terminal or on a page.

import { columns, visible } from "../events/text.ts";
import { LIMITS } from "../policy/limits.ts";

export type Cell = string | number | { code: string };

export interface Part {
  title: string;
  /** Sentences before the table. */
  text?: readonly (string | false | undefined)[];
  head?: readonly string[];
  rows?: readonly (readonly Cell[])[];
}

const CODE_CHARS = 100;

export function percent(share: number | null | undefined): string {
  return share === null || share === undefined ? "-" : `${Number((share * 100).toFixed(1))}%`;
}

export function decimal(value: number | null): string {
  return value === null ? "-" : value.toFixed(3);
}

/** Null, as JSON can say it, when there is nothing to divide by. */
export function shareOf(part: number, whole: number): number | null {
  return whole === 0 ? null : part / whole;
}

/** The first rows of a long list, and a sentence on the rest. */
export function listed(rows: readonly (readonly Cell[])[], total = rows.length): Pick<Part, "rows" | "text"> {
  const shown = rows.slice(0, LIMITS.listedRows);
  return { rows: shown, text: total > shown.length ? [`The first ${shown.length} of ${total}:`] : [] };
}

function textOf(cell: Cell): string {
  if (typeof cell === "number") return cell.toLocaleString("en");
  const text = visible(typeof cell === "string" ? cell : cell.code).replaceAll("\n", "\\n");
  return typeof cell !== "string" && text.length > CODE_CHARS
    ? `${text.slice(0, CODE_CHARS - 1).toWellFormed()}…`
    : text;
}

/** A part whose table has no rows has nothing to say. */
export function isShown({ rows }: Part): boolean {
  return rows?.length !== 0;
}

export function partLines(parts: readonly Part[]): string[] {
  return parts
    .filter(isShown)
    .flatMap(({ title, text = [], head, rows = [] }) => [
      "",
      title,
      ...text.flatMap((sentence) => (sentence ? [`  ${sentence}`] : [])),
      ...columns([...(head ? [head] : []), ...rows.map((row) => row.map(textOf))], "  "),
    ]);
}
