// Writes and removes files. Each function looks first, so it may be called twice, and throws at what it must not touch.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { isDeletion, ownerOf, sameContent, sameEntry } from "./changes.ts";
import { entriesIn, exists, statOf } from "./disk.ts";
import { raw } from "./names.ts";
import type { Entry, FileChange } from "./records.ts";
import { Scan } from "./scan.ts";
import { contentAt, copyFile, type UndoStore } from "./store.ts";
import { BELOW_LINK, CHANGED_SINCE } from "./ties/undoing.ts";
import { isRemade } from "./worth.ts";

/** A fresh look each time, since an earlier part of the restore may have replaced a link above the path. */
const look = (store: UndoStore, path: string): Promise<Entry> => new Scan(store).look(path, false);

/** A folder goes if it is empty, or holds only what an installer or a compiler has put there since. */
function removeFolder(folder: string): void {
  const left = entriesIn(folder) ?? [];
  const isAllRemade = left.every(({ path, isFolder }) => isFolder && isRemade(path));
  if (isAllRemade) for (const { path } of left) fs.rmSync(raw(path), { recursive: true });
  fs.rmdirSync(raw(folder));
}

/** Removes what is at the path, unless it is already what it is to be. */
export async function clear(store: UndoStore, { path, before, after }: FileChange): Promise<void> {
  const now = await look(store, path);
  if (now.kind === "absent" || sameContent(now, after)) return;
  if (!sameContent(now, before)) throw new Error(CHANGED_SINCE);
  if (now.kind === "folder") removeFolder(path);
  else fs.unlinkSync(raw(path));
}

/** Where git kept no owner, it is that of the file that is replaced, or for root that of the folder. */
function ownerFor({ path, before, after }: FileChange): string | undefined {
  const folder = process.getuid?.() === 0 ? fs.lstatSync(raw(dirname(path))) : undefined;
  return ownerOf(after) ?? ownerOf(before) ?? (folder && `${folder.uid}:${folder.gid}`);
}

/** Gives `file` the owner and the mode of a change's result. Only root may give a file away, so the owner may fail. */
export function setAttributes(file: string, change: FileChange): void {
  const [uid, gid] = ownerFor(change)?.split(":").map(Number) ?? [];
  const stats = fs.lstatSync(raw(file));
  try {
    if (uid !== undefined && gid !== undefined && (uid !== stats.uid || gid !== stats.gid))
      fs.lchownSync(raw(file), uid, gid);
  } catch {
    // The restore names each file that has another owner afterwards.
  }
  // A change of owner clears the set-id bits, so the mode comes second.
  if ("mode" in change.after) fs.chmodSync(raw(file), change.after.mode);
}

/** The owner that a restored path should have, and has not. */
export function missingOwnerOf({ path, after }: FileChange): string | undefined {
  const stats = ownerOf(after) === undefined ? undefined : statOf(path);
  return stats && `${stats.uid}:${stats.gid}` !== ownerOf(after) ? ownerOf(after) : undefined;
}

async function isDue(store: UndoStore, { path, before, after }: FileChange): Promise<boolean> {
  const now = await look(store, path);
  if (sameEntry(now, after)) return false;
  if (now.kind !== "absent" && !sameContent(now, before) && !sameContent(now, after)) throw new Error(CHANGED_SINCE);
  if (!new Scan(store).isPlainFolder(dirname(path))) throw new Error(BELOW_LINK);
  return true;
}

export async function makeFolder(store: UndoStore, change: FileChange): Promise<void> {
  if (!(await isDue(store, change)) || exists(change.path)) return;
  fs.mkdirSync(raw(change.path), 0o700);
  // What is made in it takes its owner from it.
  setAttributes(change.path, { ...change, after: { kind: "folder", mode: 0o700, owner: ownerOf(change.after) } });
}

async function writeDraft(store: UndoStore, change: FileChange, draft: string): Promise<void> {
  const { after } = change;
  fs.rmSync(raw(draft), { force: true });
  if (after.kind === "link") fs.symlinkSync(raw(after.target), raw(draft));
  if (after.kind === "file") {
    await copyFile(store.fileOf(after.hash), draft);
    if ((await contentAt(draft, after.size)).hash !== after.hash) throw new Error("its copy is damaged");
  }
  setAttributes(draft, change);
}

/** Makes changes to files that belong together. All are written beside their places before any is put there. */
export async function write(store: UndoStore, changes: readonly FileChange[], id: string): Promise<void> {
  const drafts = new Map<string, FileChange>();
  try {
    for (const [at, change] of changes.entries()) {
      if (isDeletion(change) || !(await isDue(store, change))) continue;
      const draft = join(dirname(change.path), `.pi-jev-${id}-${at}.tmp`);
      drafts.set(draft, change);
      await writeDraft(store, change, draft);
    }
    for (const change of changes) if (isDeletion(change)) await clear(store, change);
    for (const [draft, { path }] of drafts) fs.renameSync(raw(draft), raw(path));
  } finally {
    for (const draft of drafts.keys()) fs.rmSync(raw(draft), { force: true });
  }
}
