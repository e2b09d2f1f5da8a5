import { isShown, type Part } from "../parts.ts";
import { code, note, section, table } from "./blocks.ts";
import type { Content } from "./markup.ts";

/** A part of a report as a section, with its plots above its table. */
export function partSection(part: Part, ...plots: Content[]): Content {
  const { title, text = [], head, rows = [] } = part;
  const cells = rows.map((row) => row.map((cell) => (typeof cell === "object" ? code(cell.code) : cell)));
  const remarks = text.map((sentence) => sentence && note(sentence));
  return isShown(part) && section(title, remarks, plots, head && table(head, cells));
}
