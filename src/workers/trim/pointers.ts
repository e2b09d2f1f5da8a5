// The words that stand for lines which the model already has, and how they are read back.
import { linesOf } from "./select.ts";

/** Lines of a result that an earlier entry of the context holds too. All are counted from 0, and `to` is left out. */
export interface Repeat {
  from: number;
  to: number;
  /** The entry's id, what the agent knows it as, and where the lines start in it. */
  source: { id: string; name: string; from: number };
}

const OPENING = "[pi-jev left out lines that you already have above.";
const POINTER = /^\[pi-jev: \d+ lines here are the same as lines (\d+)-(\d+) of the earlier .* \(#([^\s()]+)\)\]\n?$/;

export function pointerHeading(path: string): string {
  return `${OPENING} Nothing in them has changed. To get them, repeat this call, or read ${path}]\n`;
}

export function pointerTo({ from, to, source }: Repeat): string {
  const range = `${source.from + 1}-${source.from + to - from}`;
  return `[pi-jev: ${to - from} lines here are the same as lines ${range} of the earlier ${source.name} (#${source.id})]\n`;
}

export function hasPointers(texts: readonly string[]): boolean {
  return texts.some((text) => text.startsWith(OPENING));
}

/** The ids of the entries that a result points to. They are in its text, so a resumed session knows them too. */
export function sourcesOf(texts: readonly string[]): string[] {
  if (!hasPointers(texts)) return [];
  const ids = texts.flatMap(linesOf).map((line) => POINTER.exec(line)?.[3]);
  return [...new Set(ids)].filter((id) => id !== undefined);
}

/** A result with the lines in place of its pointers. Undefined if a source is unknown. */
export function expanded(texts: readonly string[], textOf: (id: string) => string | undefined): string | undefined {
  const lines: string[] = [];
  for (const line of linesOf(texts.join("\n"))) {
    const [, first, last, id] = POINTER.exec(line) ?? [];
    if (id === undefined) {
      if (!line.startsWith(OPENING)) lines.push(line);
      continue;
    }
    const source = textOf(id);
    if (source === undefined) return undefined;
    const repeated = linesOf(source).slice(Number(first) - 1, Number(last));
    lines.push(repeated.join(""));
  }
  return lines.join("");
}
