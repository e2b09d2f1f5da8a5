// What came and went within a session, though no step recorded its coming.
import { basename, dirname, resolve } from "node:path";
import { classOf } from "../shell/paths.ts";
import { exists, realOf } from "./disk.ts";
import { folderNamedIn } from "./git-folder.ts";
import type { Selected } from "./history.ts";
import { ancestorsOf } from "./names.ts";
import {
  type Change,
  type FileChange,
  hashesOn,
  isFileChange,
  isFolderOrAbsent,
  keyOf,
  sameContent,
} from "./records.ts";
import type { Workspace } from "./workspace.ts";

const makesFolder = ({ before, after }: FileChange): boolean => before.kind === "absent" && after.kind === "folder";
const isPointer = ({ path, before }: FileChange): boolean => basename(path) === ".git" && before.kind === "file";

/** Tells the deleted files that were never changed: the output in a folder that the agent had made, and a worktree's checkout. */
export function byproductsIn(changes: readonly FileChange[], { place }: Workspace): (change: FileChange) => boolean {
  const worktrees = changes.filter(isPointer).map(({ path }) => dirname(path));
  const folders = new Set([...changes.filter(makesFolder).map(keyOf), ...worktrees]);
  return ({ path, before, after, worth }) => {
    const folder = after.kind === "absent" && [...ancestorsOf(path)].find((each) => folders.has(each));
    if (!folder) return false;
    const isCommitted = before.kind === "tracked" || worth === "committed";
    const isInstalled = before.kind === "skipped" && before.why === "generated";
    return isCommitted || isInstalled || classOf(path, { ...place, root: folder }) === "generated";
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
    const isAsAgentLeft = previous && !previous.by && !previous.writer && sameContent(previous.after, before);
    const isNobodys = isFolderOrAbsent(before) || worth === "committed" || isPointer(change) || isByproduct(change);
    const replacesByMove = moved && before.kind !== "absent";
    if (replacesByMove || (!isAsAgentLeft && !isNobodys))
      for (const folder of ancestorsOf(path)) folders.delete(folder);
    latest.set(path, change);
  }
  return folders;
}

/** The steps without such folders, so that an undo of them all does not bring back what was not there before them. */
export function withoutPassingFolders(workspace: Workspace, steps: readonly Selected[]): Selected[] {
  const files = steps.flatMap(({ changes }) => changes).filter(isFileChange);
  const folders = passingFolders(files, workspace);
  // A new file's coming is on record. It is left to the plan, since it may be the last copy of another.
  const firsts = [...Map.groupBy(files, keyOf).values()].flatMap(([first]) => first ?? []);
  const recorded = new Set(firsts.filter((first) => first.before.kind === "absent" && !makesFolder(first)).map(keyOf));
  const isPassing = (path: string): boolean =>
    !recorded.has(path) && [path, ...ancestorsOf(path)].some((each) => folders.has(each));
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
export function without(step: Selected, isLeftOut: (path: string) => boolean): Selected {
  const stays = (change: Change): boolean => {
    if (isFileChange(change)) return !isLeftOut(change.path);
    return change.type === "ref" || change.type === "stash" || !isLeftOut(change.root);
  };
  const changes = step.changes.filter(stays);
  const unchanged = Object.entries(step.unchanged ?? {}).filter(([path]) => !isLeftOut(path));
  return { ...step, changes, unchanged: Object.fromEntries(unchanged) };
}
