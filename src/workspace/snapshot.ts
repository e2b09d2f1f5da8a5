import type { Tie } from "./git-folder.ts";
import { isAtOrBelow } from "./names.ts";
import type { Entry } from "./records.ts";
import type { Repository } from "./repository.ts";

/** What a call may change. All paths are absolute. */
export interface Reach {
  /** What it is known to write or delete. */
  paths: string[];
  /** Those of them that it deletes or empties. */
  deletes?: string[];
  reads?: string[];
  /** It may change anything in the repository. */
  isWide: boolean;
  /** The folders that it works in. It may change anything in their repositories too. */
  folders?: string[];
  /** It deletes files that it does not name, which may be ignored ones. */
  sweeps?: boolean;
  /** The revisions that it checks out. Git writes their files over ignored ones without a word. */
  revisions?: string[];
  /** It may remove git objects at once, so they cannot be fetched afterwards. */
  prunes?: boolean;
  /** It pushes and does not fetch, so the commits that a remote gains are its own. */
  onlyPushes?: boolean;
}

/** The state before a call, in a form that JSON keeps. */
export interface Snapshot {
  at: number;
  entries: Record<string, Entry>;
  /** The paths that the calls named. */
  named: string[];
  /** Folders in which all that exists has an entry. */
  listed: string[];
  /** What Pi and pi-jev write during a call. It may lie in the project, and is never the call's doing. */
  own?: string[];
  /** The files and folders that the calls are known to read. */
  read?: string[];
  /** By path: the process that held a part of a database open for writing. It may be gone when the call ends. */
  writers?: Record<string, string>;
  /** Files that the calls read, and of which neither git nor the capture knows. */
  sources?: Record<string, Entry>;
  /** As in `Reach`. */
  onlyPushes?: boolean | undefined;
  repositories: Repository[];
  /** By root: the commits of the other branches and of the stashes, in case the call prunes them. */
  packs: Record<string, string>;
  /** By root: what ties a worktree or a submodule to git, in case the call removes it. */
  ties?: Record<string, Pick<Tie, "gitFolder"> & { entries: Record<string, Entry> }>;
  /** By root: the copy of a sparse checkout's index. */
  indexes?: Record<string, string>;
}

export function isOwn(path: string, { own = [] }: Snapshot): boolean {
  return own.some((folder) => isAtOrBelow(folder, path));
}
