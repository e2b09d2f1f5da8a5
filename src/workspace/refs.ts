// Reads a repository's branches, tags and stashes.
import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { LIMITS } from "../policy/limits.ts";
import { git } from "./git.ts";
import { gitFolderOf, OPERATION_REFS } from "./git-folder.ts";
import { raw } from "./names.ts";
import { isSettled, listBelow, stampOf } from "./scan.ts";

export interface Refs {
  /** Branches and tags, by their full names. Under reftable, also the state of a merge or a pick. */
  refs: Record<string, string>;
  /** Branches that another worktree has checked out. What happens to them is its doing. */
  elsewhere: string[];
  remotes: string[];
  /** One `oid message` to a line, the oldest first. */
  stash: string;
}

/** Where git keeps refs, in either of its formats. */
const FILES = ["HEAD", "packed-refs", "logs/refs/stash", "reftable/tables.list"];
const FOLDERS = ["refs", "worktrees"];
/** With more files than this, asking git is no slower than looking at them. */
const MOST_FILES = 200;

const known = new LRUCache<string, { stamp: string; refs: Refs }>({ max: LIMITS.undoRepositories });

/** Changes when any ref does. Undefined where that cannot be relied on, as in a linked worktree or behind a link. */
function stampOfRefs(root: string): string | undefined {
  const statOf = (path: string) => lstatSync(raw(path), { throwIfNoEntry: false });
  const inside = (name: string): string => join(root, ".git", name);
  if (!statOf(inside("."))?.isDirectory() || statOf(inside("commondir"))) return undefined;
  const folders = FOLDERS.map(inside);
  const below = folders.filter(statOf).map((folder) => listBelow(folder, MOST_FILES));
  if (!below.every((paths) => paths !== undefined)) return undefined;
  const all = [...FILES.map(inside), ...folders, ...below.flat()].map(statOf);
  if (all.some((stats) => stats && (stats.isSymbolicLink() || !isSettled(stats)))) return undefined;
  return all.map((stats) => stats && stampOf(stats)).join(" ");
}

/** With git's other format these are files, and are saved as such. */
async function operationRefs(root: string, signal?: AbortSignal): Promise<Record<string, string>> {
  if (!existsSync(join(gitFolderOf(root), "reftable"))) return {};
  const input = `${OPERATION_REFS.join("\n")}\n`;
  const answers = (await git(root, ["cat-file", "--batch-check=%(objectname)"], { input, signal })).split("\n");
  const pairs = OPERATION_REFS.map((name, at) => [name, answers[at] ?? ""] as const);
  return Object.fromEntries(pairs.filter(([, oid]) => /^[0-9a-f]+$/.test(oid)));
}

async function listRefs(root: string, signal?: AbortSignal): Promise<Refs> {
  const format = "--format=%(objectname)%00%(refname)%00%(HEAD)%00%(worktreepath)";
  const listed = await git(root, ["for-each-ref", format, "refs/heads", "refs/tags", "refs/remotes", "refs/stash"], {
    signal,
  });
  const found: Refs = { refs: await operationRefs(root, signal), elsewhere: [], remotes: [], stash: "" };
  for (const [oid = "", name = "", here, worktree] of listed.split("\n").map((line) => line.split("\0"))) {
    if (name === "refs/stash") {
      const log = await git(root, ["log", "-g", "--no-show-signature", "--format=%H %gs", name, "--"], { signal });
      found.stash = log.split("\n").filter(Boolean).reverse().join("\n");
    } else if (name.startsWith("refs/remotes/")) found.remotes.push(oid);
    else if (name.startsWith("refs/")) found.refs[name] = oid;
    if (worktree && here !== "*") found.elsewhere.push(name);
  }
  return found;
}

/** Starting a process stalls Pi for milliseconds, so git is asked only when its files have changed. The result is shared. */
export async function readRefs(root: string, signal?: AbortSignal): Promise<Refs> {
  const stamp = stampOfRefs(root);
  const kept = known.get(root);
  if (kept && kept.stamp === stamp) return kept.refs;
  const refs = await listRefs(root, signal);
  if (stamp !== undefined) known.set(root, { stamp, refs });
  return refs;
}
