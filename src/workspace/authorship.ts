// While a call runs, the user may save a file, another Pi may work, and a server may write to its own open files. The
// comparison sees all of that. This marks the changes that the call does not account for.

import { createReadStream } from "node:fs";
import { basename, dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { LIMITS } from "../policy/limits.ts";
import { isCreation, isDeletion, isFileChange, isGitChange, keyOf, sameContent, sizeOf } from "./changes.ts";
import { isTracked } from "./checkout.ts";
import { committedContents } from "./contents.ts";
import type { Databases } from "./databases.ts";
import { contentOf, statOf } from "./disk.ts";
import { differsInLayoutOnly } from "./lines.ts";
import { dotGitOf, liesIn, pathsOf, raw } from "./names.ts";
import type { Change, FileChange, Snapshot, Step } from "./records.ts";
import { dirtyPathsOf } from "./repository.ts";
import { contentIn } from "./store.ts";
import type { Workspace } from "./workspace.ts";
import { isGenerated, isLockFile, isManifest } from "./worth.ts";

/** From the narrowest. Nothing says that an `opaque` call writes, or that it does not. */
export const WRITES = ["none", "output", "opaque", "any"] as const;

/** What calls can be expected to change, beyond the paths that they name. */
export interface Expected {
  /** Which other files they write. `output` is what a test run or a commit's hook leaves, and no source. */
  writes: (typeof WRITES)[number];
  runsGit: boolean;
  formats: boolean;
  installs: boolean;
  endedAt: number;
  /** They sleep or poll, so their length says nothing of their work. */
  waits: boolean;
  /** The names that stand in the commands and in the scripts that those run. */
  mentions: ReadonlySet<string>;
  /** The files of `write` and `edit`, which are done in an instant. */
  atOnce: readonly string[];
}

/** What a test run records of its own results. */
const SNAPSHOT = /[\\/](__snapshots__|snapshots|testdata)[\\/]|\.(snap|golden)(\.new)?$/;

/** The files that a formatter has rewritten, with every word left as it was. */
async function reformatted({ store, place }: Workspace, changes: readonly FileChange[]): Promise<FileChange[]> {
  const edited = changes
    .filter(({ after }) => after.kind === "file" && after.size <= LIMITS.undoDiffBytes)
    .slice(0, LIMITS.undoWeighedFiles);
  const committed = await committedContents(place.root, pathsOf(edited.filter(isTracked)));
  const isReformatted = ({ path, before }: FileChange): boolean => {
    const earlier = before.kind === "file" ? contentOf(store.fileOf(before.hash)) : committed.get(path);
    const now = contentOf(path);
    return earlier !== undefined && now !== undefined && differsInLayoutOnly(earlier, now);
  };
  return edited.filter(isReformatted);
}

const mayWriteSource = ({ writes }: Expected): boolean => writes === "opaque" || writes === "any";

/** A person saves one file at a time. Most opaque calls change no source at all, so a lone change is as likely a save. */
function looksLikeSave([change, another]: readonly FileChange[], { writes, mentions }: Expected): boolean {
  return writes === "opaque" && !another && change?.after.kind === "file" && !mentions.has(basename(change.path));
}

/** A file tool's change is compared only when the slowest call of its message has ended. */
function wasSavedLater({ path }: FileChange, { at }: Snapshot, { atOnce, formats }: Expected): boolean {
  if (formats || !atOnce.includes(path)) return false;
  return (statOf(path)?.mtimeMs ?? 0) > at + LIMITS.undoBriefCallMs;
}

/** Those of the changes that the calls name, or that their installs make. */
function accountedFor(files: readonly FileChange[], named: ReadonlySet<string>, expected: Expected): Set<FileChange> {
  const { mentions, writes, runsGit, installs } = expected;
  // A new file also counts as named by a script that spells it out, and by a new folder that it lies in.
  const isMentioned = (path: string): boolean => writes !== "none" && mentions.has(basename(path));
  const isMeant = (path: string): boolean => named.has(path) || isMentioned(path);
  const made = new Set(pathsOf(files.filter(isCreation)).filter(isMeant));
  const isNamed = ({ path, before, after }: FileChange): boolean => {
    if (named.has(path) || (runsGit && dotGitOf(path))) return true;
    // A folder holds nothing of its own.
    if (after.kind === "folder" || before.kind === "folder") return true;
    return liesIn(after.kind === "absent" ? named : made, path);
  };
  // Nobody edits a lock file by hand, and a package manager changes the manifest with it.
  const relocked = new Set(pathsOf(files).filter(isLockFile).map(dirname));
  const isOfInstall = ({ path }: FileChange): boolean => {
    if (isLockFile(path)) return writes !== "none";
    const isManaged = installs || relocked.has(dirname(path));
    return isManaged && isManifest(path) && mayWriteSource(expected);
  };
  return new Set([...files.filter(isNamed), ...files.filter(isOfInstall)]);
}

/** Sets `by` on each change that may be the user's. */
export async function markAuthors(
  workspace: Workspace,
  changes: Change[],
  snapshot: Snapshot,
  expected: Expected,
): Promise<void> {
  // A brief call is over before a person is likely to have saved anything.
  const wasBrief = !expected.waits && expected.endedAt - snapshot.at < LIMITS.undoBriefCallMs;
  const withinReach = wasBrief ? undefined : "either";
  const elsewhere = mayWriteSource(expected) ? withinReach : "user";
  if (!expected.runsGit) for (const change of changes.filter(isGitChange)) change.by = elsewhere;

  const files = changes.filter(isFileChange);
  const named = new Set(snapshot.named);
  const own = accountedFor(files, named, expected);
  const isOutput = ({ path, worth }: FileChange): boolean =>
    expected.writes !== "none" && (worth === "ignored" || SNAPSHOT.test(path) || isGenerated(path, workspace.place));
  const unexplained: FileChange[] = [];
  for (const change of files) {
    if (!wasBrief && wasSavedLater(change, snapshot, expected)) change.by = "either";
    else if (own.has(change)) continue;
    else if (isOutput(change) || liesIn(named, change.path)) change.by = withinReach;
    else unexplained.push(change);
  }
  const isSave = looksLikeSave(unexplained, expected);
  for (const change of unexplained) change.by = isSave ? "either" : elsewhere;

  const doubted = files.filter(({ by }) => by);
  if (expected.formats) for (const change of await reformatted(workspace, doubted)) change.by = undefined;
}

const wasNamed = (change: Change) => isFileChange(change) && change.named;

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
    if (wasNamed(own) || !hasSameSide(own, change, "after")) return own;
    // This capture came later and found other content, of which it may have the only copy.
    if (!hasSameSide(own, change, "before") && (step.began ?? 0) < began) return own;
    return step.kind !== "call" || wasNamed(change) ? [] : { ...own, writer: "another Pi" };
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
