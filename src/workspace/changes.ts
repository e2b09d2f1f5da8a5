import { isInAny } from "./names.ts";
import type { Change, Entry, FileChange, GitChange, Snapshot, Step } from "./records.ts";

export const ABSENT: Entry = { kind: "absent" };

export const isFileChange = (change: Change): change is FileChange => change.type === "file";
export const isGitChange = (change: Change): change is GitChange => change.type !== "file";

/** Nobody else may have made it. */
export const isCallsOwn = ({ by, writer }: Change): boolean => by === undefined && writer === undefined;

/** Unless it is most likely the user's, or may be another process's. */
export const mayBeAgents = ({ by, writer }: Change): boolean => by !== "user" && writer === undefined;

export const isCreation = ({ before }: FileChange): boolean => before.kind === "absent";
export const isDeletion = ({ after }: FileChange): boolean => after.kind === "absent";

export function fileChangesIn(steps: readonly Step[]): FileChange[] {
  return steps.flatMap(({ changes }) => changes.filter(isFileChange));
}

/** The changes to one repository, or those of one type. */
export function changesTo(root: string, changes: readonly Change[], type?: GitChange["type"]): GitChange[] {
  const own = changes.filter(isGitChange).filter((change) => change.root === root);
  return type ? own.filter((change) => change.type === type) : own;
}

/** Git lists no folders, so a script can make or remove one unseen. */
export const isFolderOrAbsent = ({ kind }: Entry): boolean => kind === "folder" || kind === "absent";

/** Whether it only makes, removes or alters a folder. */
export function isOfFolder(change: Change): boolean {
  return isFileChange(change) && isFolderOrAbsent(change.before) && isFolderOrAbsent(change.after);
}

/** Whether a path is Pi's or ours. */
export function isOwn(path: string, { own }: Snapshot): boolean {
  return isInAny(own, path);
}

/** What a change is to. Two changes to one thing have the same key. */
export function keyOf(change: Change): string {
  return isFileChange(change) ? change.path : `${change.type}\0${change.root}\0${change.name}`;
}

/** Whether two entries hold the same, whatever their modes. */
export function sameContent(a: Entry, b: Entry): boolean {
  if (a.kind === "file" && b.kind === "file") return a.hash === b.hash;
  if (a.kind === "link" && b.kind === "link") return a.target === b.target;
  if (a.kind === "skipped" && b.kind === "skipped") return a.stamp === b.stamp;
  return a.kind === b.kind && a.kind !== "tracked";
}

export function sameEntry(a: Entry, b: Entry): boolean {
  const [first, second] = [ownerOf(a), ownerOf(b)];
  const hasSameOwner = first === undefined || second === undefined || first === second;
  const hasSameMode = !("mode" in a && "mode" in b) || a.mode === b.mode;
  return sameContent(a, b) && hasSameMode && hasSameOwner;
}

export function ownerOf(entry: Entry): string | undefined {
  return "owner" in entry ? entry.owner : undefined;
}

/** Whether it can be written back. */
export function hasContent({ kind }: Entry): boolean {
  return kind === "file" || kind === "link" || kind === "tracked";
}

/** It has no copy because an installer makes it again. */
export const isInstalled = (entry: Entry): boolean => entry.kind === "skipped" && entry.why === "generated";

/** It has no copy for any other reason. */
export const isUnsaved = (entry: Entry): boolean => entry.kind === "skipped" && entry.why !== "generated";

/** `NaN` for a folder with no copy, whose stamp has no size. */
export function sizeOf(entry: Entry): number {
  if (entry.kind === "skipped") return Number(entry.stamp.split(",")[2]);
  return entry.kind === "file" ? entry.size : 0;
}

/** Whether it deletes a file or cuts it short. */
export function shrinks(change: FileChange): boolean {
  return isDeletion(change) || sizeOf(change.after) < sizeOf(change.before);
}

export const isEmpty = (entry: Entry): boolean =>
  entry.kind === "absent" || (entry.kind === "file" && entry.size === 0);

/** The contents that these changes had on one side. */
export function hashesOn(side: "before" | "after", changes: readonly Change[]): string[] {
  const entries = changes.filter(isFileChange).map((change) => change[side]);
  return entries.flatMap((each) => (each.kind === "file" ? each.hash : []));
}

/** The stored contents that a step needs. A restore that is under way needs both sides. */
export function hashesIn({ changes, packs, owner }: Pick<Step, "changes" | "packs" | "owner">): string[] {
  const results = owner ? hashesOn("after", changes) : [];
  const ofPacks = packs.map((pack) => pack.hash);
  return hashesOn("before", changes).concat(results, ofPacks);
}
