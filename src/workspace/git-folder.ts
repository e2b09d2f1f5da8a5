// What undo needs to know of the files in git's own folder.
import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isFileChange } from "./changes.ts";
import { entriesIn, realOf, textAt } from "./disk.ts";
import type { Change } from "./records.ts";

/** The parts of an operation's state that are refs. */
export const OPERATION_REFS: readonly string[] = ["MERGE_AUTOSTASH", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD"];
const BISECT_FILES = ["BISECT_START", "BISECT_LOG", "BISECT_TERMS", "BISECT_NAMES"];
const OPERATION_FILES = [...OPERATION_REFS, "MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", ...BISECT_FILES];
const OPERATION_FOLDERS = ["rebase-merge", "rebase-apply", "sequencer"];
const OPERATION = new RegExp(`\\.git/(.+/)?(${[...OPERATION_FILES, ...OPERATION_FOLDERS].join("|")})(/|$)`);

/** In a linked worktree or a submodule, `.git` is a file that names the folder. */
export function folderNamedIn(file: string): string | undefined {
  return /^gitdir: (.+)/.exec(textAt(file))?.[1];
}

export function gitFolderOf(root: string): string {
  const path = join(root, ".git");
  const named = statSync(path).isFile() ? folderNamedIn(path) : undefined;
  return realOf(resolve(root, named ?? path));
}

/** The folder with the objects and the config, which a linked worktree shares with the main one. */
export function commonFolderOf(root: string): string {
  const own = gitFolderOf(root);
  const named = textAt(join(own, "commondir")).trim();
  return realOf(resolve(own, named));
}

/** The folders of a repository's linked worktrees. */
export function worktreesOf(root: string): string[] {
  const registered = entriesIn(join(commonFolderOf(root), "worktrees")) ?? [];
  return registered.flatMap(({ path }) => {
    const dotGit = textAt(join(path, "gitdir")).trim();
    return dotGit ? dirname(resolve(path, dotGit)) : [];
  });
}

/** Where git keeps the state of a merge, a rebase, a cherry-pick, a revert or a bisection that is under way. */
export function operationPaths(gitFolder: string): { files: string[]; folders: string[] } {
  const inside = (name: string): string => join(gitFolder, name);
  return { files: OPERATION_FILES.map(inside), folders: OPERATION_FOLDERS.map(inside) };
}

/** Whether a change is to that state. */
export function isOperation(change: Change): boolean {
  if (isFileChange(change)) return OPERATION.test(change.path.replaceAll("\\", "/"));
  return change.type === "ref" && OPERATION_REFS.includes(change.name);
}

/** What makes a linked worktree or a submodule a repository, beside its own files. */
export interface Tie {
  /** The folder with its objects, which outlasts it. */
  gitFolder: string;
  files: string[];
  /** A worktree's own folder in the repository. */
  folders: string[];
}

/** Undefined for a repository that has its own `.git` folder. `outer` is the root of the repository around it. */
export function tieOf(root: string, outer: string | undefined): Tie | undefined {
  const dotGit = join(root, ".git");
  if (!statSync(dotGit).isFile()) return undefined;
  const own = gitFolderOf(root);
  const gitFolder = commonFolderOf(root);
  if (gitFolder !== own) return { gitFolder, files: [dotGit], folders: [own] };
  const files = [dotGit, join(own, "config")];
  if (outer) files.push(join(gitFolderOf(outer), "config"));
  return { gitFolder, files, folders: [] };
}
