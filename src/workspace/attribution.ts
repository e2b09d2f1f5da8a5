// Sorts a call's changes from those that others made meanwhile: another Pi, or a server in its own open files.
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Databases } from "./databases.ts";
import { raw } from "./names.ts";
import { type Change, type FileChange, isFileChange, keyOf, type Snapshot, type Step, sameContent } from "./records.ts";
import { sizeIn } from "./scan.ts";
import { contentIn } from "./store.ts";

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
async function hasOnlyGrown({ path, before, after }: FileChange): Promise<boolean> {
  if (before.kind === "skipped" && after.kind === "skipped") return sizeIn(after.stamp) >= sizeIn(before.stamp);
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
  const dirty = new Set(snapshot.repositories.flatMap(({ root, dirty }) => dirty.map(([name]) => join(root, name))));
  // Looking takes a while on a busy machine, and no server writes to source files.
  const isSource = ({ path, before }: FileChange): boolean =>
    !databases.of(path) && (before.kind === "tracked" || dirty.has(path));
  const open = new Set(changes.filter((change) => !named.has(databases.unitOf(change.path)) && !isSource(change)));
  const writers = await databases.writersOf([...open].map(({ path }) => path));
  const earlier = new Map(Object.entries(snapshot.writers).map(([path, writer]) => [databases.unitOf(path), writer]));
  // No server deletes its own database.
  for (const { path, after } of changes) if (after.kind === "absent") earlier.delete(path);

  const kept: FileChange[] = [];
  for (const change of changes) {
    const unit = databases.unitOf(change.path);
    const writer = open.has(change) ? (writers.get(unit) ?? earlier.get(unit)) : undefined;
    if (!writer) kept.push(change);
    else if (databases.of(change.path) || !(await hasOnlyGrown(change))) kept.push({ ...change, writer });
  }
  return kept;
}
