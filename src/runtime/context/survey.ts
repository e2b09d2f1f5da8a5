import type { OldOutput } from "../../events/verdicts.ts";
import type { Branch } from "./branch.ts";
import type { Item, Output } from "./items.ts";
import { STUB_CHARS } from "./stubs.ts";

/** What has happened to a file since the item in hand. */
interface Later {
  readAt?: number;
  editedAt?: number;
  held: { first: number; last: number }[];
}

function markOf(
  item: Item,
  output: Output,
  later: Later | undefined,
  retried: boolean,
  request: number,
): OldOutput["mark"] {
  const { file, failed, instructions } = output;
  if (file && later?.held.some(({ first, last }) => first <= file.first && last >= file.last)) return "superseded";
  if (failed && !retried) return "failure";
  if (instructions) return "instructions";
  return item.sparedFor === request ? "spared" : undefined;
}

/** The facts of each output that a stub would make smaller, newest first. */
export function survey({ items, turn, requests, meter }: Branch): OldOutput[] {
  const files = new Map<string, Later>();
  const tried = new Set<string>();
  const outputs: OldOutput[] = [];
  const ago = (at: number | undefined) => (at === undefined ? undefined : turn - at);
  for (const item of items.toReversed()) {
    const { output } = item;
    if (!output) continue;
    const { file, subject } = output;
    const later = file && (files.get(file.path) ?? { held: [] });
    const chars = item.chars - STUB_CHARS;
    if (chars > 0 && item.cut?.kind !== "stub") {
      outputs.push({
        id: item.id,
        tokens: meter.tokensIn(chars),
        chars,
        age: turn - item.turn,
        readAgo: ago(later?.readAt),
        editedAgo: ago(later?.editedAt),
        mark: markOf(item, output, later, tried.has(subject), requests),
      });
    }
    tried.add(subject);
    if (!file || !later) continue;
    later[file.changed ? "editedAt" : "readAt"] ??= item.turn;
    if (!item.cut && file.last >= file.first) later.held.push(file);
    files.set(file.path, later);
  }
  return outputs;
}
