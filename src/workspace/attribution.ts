// Sorts a call's changes from those that others made meanwhile: another Pi, or a server in its own open files.
import { createReadStream } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { Databases } from "./databases.ts";
import { pathsOf, raw } from "./names.ts";
import {
  type Change,
  type FileChange,
  isDeletion,
  isFileChange,
  keyOf,
  type Snapshot,
  type Step,
  sameContent,
  sizeOf,
} from "./records.ts";
import { dirtyPathsOf } from "./repository.ts";
import { contentIn } from "./store.ts";

const isNamed = (change: Change) => isFileChange(change) && change.named;

function hasSameSide(a: Change, b: Change, side: "before" | "after"): boolean {
  return isFileChange(a) && isFileChange(b)
    ? sameContent(a[side], b[side]) || isDeepStrictEqual(a[side], b[side])
    : a[side] === b[side];
}

/**
 * Leaves out what another Pi has meanwhile recorded as its own doing. Where it only saw the change, as this one did,
 * either may have made it, and it is marked so.
 */
export function withoutOthers<C extends Change>(changes: C[], others: readonly Step[], began: number): C[] {
  const theirs = new Map<string, [Change, Step]>();
  for (const step of others) for (const change of step.changes) theirs.set(keyOf(change), [change, step]);
  return changes.flatMap((own) => {
    const [change, step] = theirs.get(keyOf(own)) ?? [];
    if (!change || !step) return own;
    if (isNamed(own) || !hasSameSide(own, change, "after")) return own;
    // This capture came later and found other content, of which it may have the only copy.
    if (!hasSameSide(own, change, "before") && (step.began ?? 0) < began) return own;
    return step.kind !== "call" || isNamed(change) ? [] : { ...own, writer: "another Pi" };
  });
}

/** Whether all that the file held is still at its start, as in a log. */
async function hasOnlyGrown({ path, before, after }: FileChange): Promise<boolean> {
  if (before.kind === "skipped" && after.kind === "skipped") return sizeOf(after) >= sizeOf(before);
  if (before.kind !== "file" || before.size === 0) return before.kind === "absent" || before.kind === "file";
  const start = await contentIn(createReadStream(raw(path), { end: before.size - 1 })).catch(() => undefined);
  return start?.hash === before.hash;
}

/**
 * A change to a file that another process holds open, and that the call did not name, may be that process's. Where it
 * only added to the file, the change is left out. Any other keeps its copy, and is marked with the process.
 */
export async function withWriters(
  changes: FileChange[],
  snapshot: Snapshot,
  databases: Databases,
): Promise<FileChange[]> {
  const named = new Set(snapshot.named.map((path) => databases.unitOf(path)));
  const dirty = new Set(snapshot.repositories.flatMap(dirtyPathsOf));
  // Looking takes a while on a busy machine, and no server writes to source files.
  const isSource = ({ path, before }: FileChange): boolean =>
    !databases.of(path) && (before.kind === "tracked" || dirty.has(path));
  const unnamed = changes.filter(({ path }) => !named.has(databases.unitOf(path)));
  const open = new Set(unnamed.filter((change) => !isSource(change)));
  const writers = await databases.writersOf(pathsOf([...open]));
  const earlier = new Map(Object.entries(snapshot.writers).map(([path, writer]) => [databases.unitOf(path), writer]));
  // No server deletes its own database.
  for (const { path } of changes.filter(isDeletion)) earlier.delete(path);

  const kept: FileChange[] = [];
  for (const change of changes) {
    const unit = databases.unitOf(change.path);
    const writer = open.has(change) && (writers.get(unit) ?? earlier.get(unit));
    if (!writer) kept.push(change);
    else if (databases.of(change.path) || !(await hasOnlyGrown(change))) kept.push({ ...change, writer });
  }
  return kept;
}
