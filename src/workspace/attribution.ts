// Sorts a call's changes from those that others made meanwhile: another Pi, or a server in its own open files.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Databases } from "./databases.ts";
import { raw } from "./names.ts";
import { writersOf } from "./processes.ts";
import { type Change, type Entry, type FileChange, isFileChange, keyOf, type Step, sameContent } from "./records.ts";
import { sizeIn } from "./scan.ts";
import type { Snapshot } from "./snapshot.ts";

const ANOTHER_PI = "another Pi";

function hasSameSide(a: Change, b: Change, side: "before" | "after"): boolean {
  return isFileChange(a) && isFileChange(b)
    ? sameContent(a[side], b[side]) || isDeepStrictEqual(a[side], b[side])
    : a[side] === b[side];
}

/**
 * Leaves out what another Pi has meanwhile recorded as its own doing. Where it only saw the change, as this one did,
 * either may have made it, and it is marked so.
 */
export function withoutOthers<C extends Change>(changes: C[], others: readonly Step[], snapshot: Snapshot): C[] {
  const theirs = new Map(others.flatMap((step) => step.changes.map((change) => [keyOf(change), { change, step }])));
  const named = new Set(snapshot.named);
  return changes.flatMap((own) => {
    const { change, step } = theirs.get(keyOf(own)) ?? {};
    if (!change || !step || named.has(keyOf(own)) || !hasSameSide(own, change, "after")) return own;
    // This capture came later and found other content, of which it may have the only copy.
    if (!hasSameSide(own, change, "before") && (step.began ?? 0) < snapshot.at) return own;
    const isTheirs = step.kind !== "call" || (isFileChange(change) && change.named);
    return isTheirs ? [] : { ...own, writer: ANOTHER_PI };
  });
}

/** Whether all that the file held is still at its start, as in a log. */
async function hasOnlyGrown(path: string, before: Entry, after: Entry): Promise<boolean> {
  if (before.kind === "skipped" && after.kind === "skipped") return sizeIn(after.stamp) >= sizeIn(before.stamp);
  if (before.kind !== "file" || before.size === 0) return before.kind === "absent" || before.kind === "file";
  const hash = createHash("sha256");
  try {
    for await (const chunk of createReadStream(raw(path), { end: before.size - 1 })) hash.update(chunk);
  } catch {
    return false;
  }
  return hash.digest("hex") === before.hash;
}

/**
 * A change to a file that another process holds open, and that the call did not name, may be that process's. Where it
 * only added to the file, the change is left out. Any other keeps its copy, and is marked with the process.
 */
export async function withWriters(changes: FileChange[], snapshot: Snapshot): Promise<FileChange[]> {
  const { named, repositories, writers: earlier = {} } = snapshot;
  const databases = new Databases(changes.map(({ path }) => path));
  const unitOf = (path: string): string => databases.of(path) ?? path;
  const byUnit = Map.groupBy(changes, ({ path }) => unitOf(path));
  const namedUnits = new Set(named.map(unitOf));
  const dirty = new Set(repositories.flatMap(({ root, dirty }) => dirty.map(([name]) => join(root, name))));
  const partsOf = (unit: string, [first]: FileChange[]): string[] => {
    if (namedUnits.has(unit)) return [];
    if (databases.of(first?.path ?? unit)) return databases.partsOf(unit);
    // Looking takes a while on a busy machine, and no server writes to source files.
    return first?.before.kind === "tracked" || dirty.has(unit) ? [] : [unit];
  };
  const units = [...byUnit].map(([unit, own]) => ({ own, parts: partsOf(unit, own) }));
  const writers = await writersOf(units.flatMap(({ parts }) => parts));

  const kept: FileChange[] = [];
  for (const { own, parts } of units) {
    // No server deletes its own database.
    const isDeleted = own.some(({ path, after }) => after.kind === "absent" && unitOf(path) === path);
    const [writer] = parts.flatMap((part) => writers.get(part) ?? (isDeleted ? [] : (earlier[part] ?? [])));
    for (const change of own) {
      const { path, before, after } = change;
      if (!writer) kept.push(change);
      else if (databases.of(path) || !(await hasOnlyGrown(path, before, after))) kept.push({ ...change, writer });
    }
  }
  return kept;
}
