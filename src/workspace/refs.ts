// Reads a repository's branches, tags and stashes.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { type GitOptions, git, linesOf } from "./git.ts";
import { gitFolderOf, OPERATION_REFS } from "./git-folder.ts";

export interface Refs {
  /** Branches and tags, by their full names. Under reftable, also the state of a merge or a pick. */
  refs: Record<string, string>;
  /** Branches that another worktree has checked out. What happens to them is its doing. */
  elsewhere: string[];
  remotes: string[];
  /** One `oid message` to a line, the oldest first. */
  stash: string;
}

/** With git's other format these are files, and are saved as such. */
async function operationRefs(root: string, signal?: AbortSignal): Promise<Record<string, string>> {
  if (!existsSync(join(gitFolderOf(root), "reftable"))) return {};
  const input = `${OPERATION_REFS.join("\n")}\n`;
  const answers = (await git(root, ["cat-file", "--batch-check=%(objectname)"], { input, signal })).split("\n");
  const pairs = OPERATION_REFS.map((name, at) => [name, answers[at] ?? ""] as const);
  return Object.fromEntries(pairs.filter(([, oid]) => /^[0-9a-f]+$/.test(oid)));
}

/** A broken `.git` never makes git fall back on a repository further up. */
export function lookingAt(root: string, signal?: AbortSignal): GitOptions {
  return { signal, env: { GIT_CEILING_DIRECTORIES: dirname(root) }, isFrequent: true };
}

export async function readRefs(root: string, signal?: AbortSignal): Promise<Refs> {
  const linesFrom = async (...args: string[]) => linesOf(await git(root, args, lookingAt(root, signal)));
  const format = "--format=%(objectname)%00%(refname)%00%(HEAD)%00%(worktreepath)";
  const listed = await linesFrom("for-each-ref", format, "refs/heads", "refs/tags", "refs/remotes", "refs/stash");
  const found: Refs = { refs: await operationRefs(root, signal), elsewhere: [], remotes: [], stash: "" };
  for (const [oid = "", name = "", here, worktree] of listed.map((line) => line.split("\0"))) {
    if (name === "refs/stash") {
      const log = await linesFrom("log", "-g", "--no-show-signature", "--format=%H %gs", name, "--");
      found.stash = log.reverse().join("\n");
    } else if (name.startsWith("refs/remotes/")) found.remotes.push(oid);
    else if (name.startsWith("refs/")) found.refs[name] = oid;
    if (worktree && here !== "*") found.elsewhere.push(name);
  }
  return found;
}
