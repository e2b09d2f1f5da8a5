// Gets from git what a restore needs of it: committed files, and objects that it may have pruned.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { statOf, targetOf } from "./disk.ts";
import { git } from "./git.ts";
import { gitNameOf } from "./names.ts";
import type { Entry, FileChange, Step, Tracked } from "./records.ts";
import { objectSizes, oidsIn } from "./repository.ts";
import type { Scan } from "./scan.ts";
import { remove, type UndoStore } from "./store.ts";

export type TrackedChange = FileChange & { before: Tracked };

const EXECUTABLE = 0o100;

export const isTracked = (change: FileChange): change is TrackedChange => change.before.kind === "tracked";

/** The folder and the environment in which to run git for a committed file. Its worktree may be gone. */
export function gitPlaceOf({ root, gitFolder }: Pick<Tracked, "root" | "gitFolder">): [string, Record<string, string>] {
  return gitFolder ? [gitFolder, { GIT_DIR: gitFolder, GIT_WORK_TREE: gitFolder }] : [root, {}];
}

const byRepository = (changes: readonly TrackedChange[]): TrackedChange[][] => [
  ...Map.groupBy(changes, ({ before }) => before.root).values(),
];

/** Gives git the objects that a `git gc` may have removed. It skips those that it has, and no ref changes. */
export async function unpack(store: UndoStore, packs: Step["packs"]): Promise<void> {
  for (const { root, hash } of packs) {
    try {
      await git(root, ["unpack-objects", "-q"], { bytes: readFileSync(store.fileOf(hash)) });
    } catch {
      // Whatever needs one of its objects is then found to be missing, and is named.
    }
  }
}

/** The size of the earlier content of each, where git has it. */
export async function sizesOf(changes: readonly TrackedChange[]): Promise<Map<TrackedChange, number>> {
  const sizes = new Map<TrackedChange, number>();
  for (const own of byRepository(changes)) {
    const [folder, env] = gitPlaceOf((own[0] as TrackedChange).before);
    const oids = own.flatMap(({ before }) => oidsIn(before.blob));
    const known = await objectSizes(folder, oids, { env }).catch(() => new Map<string, number>());
    for (const change of own) {
      const size = known.get(oidsIn(change.before.blob).join());
      if (size !== undefined) sizes.set(change, size);
    }
  }
  return sizes;
}

/** Git knows only whether a file is executable. The rest of its mode most likely outlasted the call. */
function modeOf(checkedOut: number, later: Entry): number {
  const isAlike = later.kind === "file" && (checkedOut & EXECUTABLE) === (later.mode & EXECUTABLE);
  return isAlike ? later.mode : checkedOut & 0o7777;
}

async function writeOut(changes: TrackedChange[], index: string, target: string): Promise<void> {
  const { before } = changes[0] as TrackedChange;
  const [folder, ofRepository] = gitPlaceOf(before);
  const env = { ...ofRepository, GIT_INDEX_FILE: index };
  const records = changes.map((each) => `${each.before.blob}\t${gitNameOf(before.root, each.path)}`);
  const plain = ["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"];
  mkdirSync(target);
  await git(folder, [...plain, "update-index", "-z", "--index-info"], { records, env });
  await git(folder, [...plain, "checkout-index", "-a", `--prefix=${target}/`], { env, runsFilters: true });
}

/**
 * Puts each file's earlier content into the store, as a checkout would write it, through an index of our own. Gives
 * its entry, unless git could not write it.
 */
export async function checkOut(scan: Scan, changes: readonly TrackedChange[]): Promise<Map<FileChange, Entry>> {
  const { store } = scan;
  const entries = new Map<FileChange, Entry>();
  const wanted: TrackedChange[] = [];
  for (const [change, size] of await sizesOf(changes)) {
    if (scan.takeSpace(size)) wanted.push(change);
    else entries.set(change, { kind: "skipped", why: "no-space", stamp: "" });
  }
  for (const own of byRepository(wanted)) {
    const [index, folder] = [store.scratch(), store.scratch()];
    try {
      await writeOut(own, index, folder).catch(() => {});
      for (const change of own) {
        const file = join(folder, gitNameOf(change.before.root, change.path));
        const stats = statOf(file);
        if (stats?.isSymbolicLink()) entries.set(change, { kind: "link", target: targetOf(file) });
        if (!stats?.isFile()) continue;
        const content = await store.takeOver(file, stats.size);
        entries.set(change, { kind: "file", ...content, mode: modeOf(stats.mode, change.after) });
      }
    } finally {
      remove(index);
      remove(folder);
    }
  }
  return entries;
}
