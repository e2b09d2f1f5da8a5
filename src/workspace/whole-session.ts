// What a whole session did: without what came and went within it, and apart from what the user did in between.
import { basename, dirname, resolve } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import {
  fileChangesIn,
  hashesOn,
  isCallsOwn,
  isCreation,
  isFileChange,
  isFolderOrAbsent,
  isInstalled,
  keyOf,
  sameContent,
  sameEntry,
} from "./changes.ts";
import { exists, realOf } from "./disk.ts";
import { folderNamedIn } from "./git-folder.ts";
import { narrowed, type Selected } from "./history.ts";
import { ancestorsOf, liesIn, upFrom } from "./names.ts";
import type { Change, FileChange } from "./records.ts";
import { Scan } from "./scan.ts";
import { Texts } from "./texts.ts";
import type { Workspace } from "./workspace.ts";
import { isGenerated } from "./worth.ts";

const makesFolder = ({ before, after }: FileChange): boolean => before.kind === "absent" && after.kind === "folder";
const isPointer = ({ path, before }: FileChange): boolean => basename(path) === ".git" && before.kind === "file";

/** Tells the deleted files that were never changed: the output in a folder that the agent had made, and a worktree's checkout. */
export function byproductsIn(changes: readonly FileChange[], { place }: Workspace): (change: FileChange) => boolean {
  const worktrees = changes.filter(isPointer).map(({ path }) => dirname(path));
  const folders = new Set([...changes.filter(makesFolder).map(keyOf), ...worktrees]);
  return ({ path, before, after, worth }) => {
    const above = after.kind === "absent" ? upFrom(dirname(path)) : [];
    const folder = above.find((each) => folders.has(each));
    if (!folder) return false;
    const isCommitted = before.kind === "tracked" || worth === "committed";
    return isCommitted || isInstalled(before) || isGenerated(path, { ...place, root: folder });
  };
}

/** The folders that the steps made and that are gone again, if all that went with them was the agent's or a byproduct. */
function passingFolders(changes: readonly FileChange[], workspace: Workspace): Set<string> {
  const isByproduct = byproductsIn(changes, workspace);
  const folders = new Set<string>();
  const latest = new Map<string, FileChange>();
  for (const change of changes) {
    const { path, before, moved, worth } = change;
    const previous = latest.get(path);
    if (makesFolder(change) && !previous && !exists(path)) folders.add(path);
    const isAsAgentLeft = previous && isCallsOwn(previous) && sameContent(previous.after, before);
    const gitHasIt = worth === "committed" || isPointer(change);
    const isNobodys = gitHasIt || isFolderOrAbsent(before) || isByproduct(change);
    const replacesByMove = moved && before.kind !== "absent";
    if (replacesByMove || (!isAsAgentLeft && !isNobodys))
      for (const folder of ancestorsOf(path)) folders.delete(folder);
    latest.set(path, change);
  }
  return folders;
}

/** The steps without such folders, so that an undo of them all does not bring back what was not there before them. */
function withoutPassingFolders(workspace: Workspace, steps: readonly Selected[]): Selected[] {
  const files = fileChangesIn(steps);
  const folders = passingFolders(files, workspace);
  // A new file's coming is on record. It is left to the plan, since it may be the last copy of another.
  const firsts = new Map(files.toReversed().map((change) => [change.path, change]));
  const isPassing = (path: string): boolean => {
    const first = firsts.get(path);
    const isRecorded = first && isCreation(first) && !makesFolder(first);
    return !isRecorded && liesIn(folders, path);
  };
  // A worktree also has a folder in its repository, which its `.git` file names.
  for (const pointer of files.filter((change) => isPointer(change) && isPassing(change.path))) {
    const [hash = ""] = hashesOn("before", [pointer]);
    const named = folderNamedIn(workspace.store.fileOf(hash));
    const folder = named && realOf(resolve(dirname(pointer.path), named));
    if (folder && basename(dirname(folder)) === "worktrees") folders.add(folder);
  }
  return steps.map((step) => without(step, isPassing));
}

/** A step with nothing of the files and checkouts at these paths. Branches and stashes outlast a checkout. */
function without(step: Selected, isLeftOut: (path: string) => boolean): Selected {
  const stays = (change: Change): boolean => {
    if (isFileChange(change)) return !isLeftOut(change.path);
    return change.type === "ref" || change.type === "stash" || !isLeftOut(change.root);
  };
  const unchanged = Object.entries(step.unchanged ?? {}).filter(([path]) => !isLeftOut(path));
  return { ...narrowed(step, stays), unchanged: Object.fromEntries(unchanged) };
}

/** One file's changes, with those joined that nobody else's came between. */
export function stretchesOf(changes: readonly FileChange[], texts: Texts): FileChange[] {
  const stretches: FileChange[] = [];
  for (const change of changes) {
    const last = stretches.at(-1);
    if (!last || !texts.continues(last.after, change.before)) stretches.push({ ...change });
    else Object.assign(last, { after: change.after, by: last.by ?? change.by });
  }
  const isIdle = ({ before, after }: FileChange): boolean =>
    before.kind === "tracked" ? texts.continues(after, before) : sameEntry(before, after);
  return stretches.filter((stretch) => !isIdle(stretch));
}

/** For a file that the user has edited too: one change that takes out all of the agent's, and none of the user's. */
async function sharedChange({ store }: Workspace, own: FileChange[], texts: Texts): Promise<FileChange | undefined> {
  const { path } = own[0] as FileChange;
  const stretches = stretchesOf(own, texts);
  const now = await new Scan(store, { fileBytes: LIMITS.undoDiffBytes }).look(path, false);
  const isUntouched = stretches.length <= 1 && sameContent(now, (own.at(-1) as FileChange).after);
  if (isUntouched || now.kind !== "file") return undefined;
  let content = texts.of(path, now);
  for (const stretch of stretches.toReversed()) content = await texts.without(content, stretch);
  if (!content) return undefined;
  return { type: "file", path, before: { ...now, hash: store.hold(content), size: content.length }, after: now };
}

/** A session's steps, to be undone as one. They spare the user's edits where the agent's can be told from them line by line. */
export async function asWholeSession(workspace: Workspace, given: readonly Selected[]): Promise<Selected[]> {
  const steps = withoutPassingFolders(workspace, given);
  const files = fileChangesIn(steps).filter(({ writer }) => writer === undefined);
  const byPath = Map.groupBy(files, keyOf);
  const edited = [...byPath.values()]
    .filter((own) => own.at(-1)?.after.kind === "file")
    .slice(0, LIMITS.undoWeighedFiles);
  const texts = await Texts.read(workspace, edited.flat());
  /** By the file's last change. */
  const shared = new Map<Change | undefined, FileChange>();
  for (const own of edited) {
    const change = await sharedChange(workspace, own, texts);
    if (change) shared.set(own.at(-1), change);
  }

  const paths = new Set([...shared.values()].map(keyOf));
  return steps.map((step) => {
    const rest = without(step, (path) => paths.has(path));
    const merged = step.changes.flatMap((change) => shared.get(change) ?? []);
    return { ...rest, changes: rest.changes.concat(merged) };
  });
}
