import { ABSENT } from "./changes.ts";
import { linesOnlyIn } from "./git.ts";
import type { Commits, Entry, GitChange, Repository } from "./records.ts";
import {
  commitsOnlyIn,
  hasGitlink,
  headOf,
  namesChangedBy,
  oidsIn,
  readIndex,
  tipsOf,
  treeChanges,
} from "./repository.ts";

export interface GitDifference {
  changes: GitChange[];
  /** By git's name, the files that it tracked before or tracks now and that may have changed, with what was there. */
  files: Map<string, Entry>;
  commits: Commits;
  /** The names of the files that the new commits change, or that were staged. */
  committed: string[];
}

/** All worktrees share the stashes. Git writes the branch into each one's message. */
function ownStashes(before: Repository, after: Repository): string {
  const isDetached = before.branch === "HEAD" || after.branch === "HEAD";
  const isOthers = (line: string): boolean => {
    const branch = /^\w+ (?:WIP on|On) ([^:]+):/.exec(line)?.[1];
    return branch === "(no branch)" ? !isDetached : after.elsewhere.includes(`refs/heads/${branch}`);
  };
  const ofOthers = linesOnlyIn(after.stash, before.stash).filter(isOthers);
  return linesOnlyIn(after.stash, ofOthers.join("\n")).join("\n");
}

function refChanges(before: Repository, after: Repository): GitChange[] {
  const { root } = before;
  const changes: GitChange[] = [];
  const note = (type: GitChange["type"], name: string, was = "", is = ""): void => {
    if (was !== is) changes.push({ type, root, name, before: was, after: is });
  };
  for (const name of Object.keys({ ...before.refs, ...after.refs }))
    if (!after.elsewhere.includes(name)) note("ref", name, before.refs[name], after.refs[name]);
  note("head", "HEAD", headOf(before), headOf(after));
  note("stash", "stash", before.stash, ownStashes(before, after));
  return changes;
}

async function commitsMade(before: Repository, after: Repository, refs: GitChange[], signal: AbortSignal) {
  const tips = refs.flatMap((change) => oidsIn(change.after));
  const held = [...tipsOf(before), before.commit, ...before.remotes, ...after.remotes];
  const made = await commitsOnlyIn(before.root, tips, held, signal);
  const hadWork = before.dirty.length + before.untracked.length > 0;
  return { made, committed: hadWork ? await namesChangedBy(before.root, made, signal) : [] };
}

function untouchedBy(before: Repository, after: Repository): Pick<Commits, "branches" | "stashes"> {
  const others = Object.entries(before.refs).filter(
    ([name]) => name.startsWith("refs/heads/") && name !== before.branch,
  );
  return {
    branches: others.flatMap(([name, oid]) => (after.refs[name] === oid ? oid : [])),
    stashes: oidsIn(before.stash).filter((oid) => after.stash.includes(oid)),
  };
}

/** `indexFile` is a copy of the index from before, where the checkout is sparse. */
export async function compareGit(
  before: Repository,
  after: Repository,
  indexFile: string | undefined,
  signal: AbortSignal,
): Promise<GitDifference> {
  const { root } = before;
  const changes = refChanges(before, after);
  const { made, committed } = await commitsMade(before, after, changes, signal);
  const moved = await treeChanges(root, before.commit, after.commit, { signal });
  const [dirtyBefore, dirtyAfter] = [new Map(before.dirty), new Map(after.dirty)];
  const names = new Set([moved, dirtyBefore, dirtyAfter].flatMap((each) => [...each.keys()]));
  const isSparse = indexFile !== undefined && names.size > dirtyBefore.size;
  const earlierIndex = isSparse ? await readIndex(root, { signal, env: { GIT_INDEX_FILE: indexFile } }) : undefined;

  const files = new Map<string, Entry>();
  for (const name of names) {
    const [was, is] = [dirtyBefore.get(name), dirtyAfter.get(name)];
    const unmoved = (was ?? is)?.head ?? "";
    const [blob, newBlob] = moved.get(name) ?? [unmoved, unmoved];
    const sparse = earlierIndex?.get(name)?.flag === "S";
    const index: GitChange = { type: "index", root, name, before: was?.index ?? blob, after: is?.index ?? newBlob };
    if (index.before !== index.after) changes.push({ ...index, ...(sparse && { sparse }) });
    if (hasGitlink(index.before, index.after)) continue;
    files.set(name, blob && !sparse ? { kind: "tracked", root, blob } : ABSENT);
  }
  const staged = changes.flatMap(({ type, name }) => (type === "index" ? name : []));
  const commits = { head: headOf(after), made, ...untouchedBy(before, after) };
  return { changes, files, committed: [...committed, ...staged], commits };
}
