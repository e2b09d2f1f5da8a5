// Writes refs, stashes and the index.
import { readGitState } from "./draft.ts";
import { git, linesOf, linesOnlyIn } from "./git.ts";
import type { GitChange } from "./records.ts";
import { INTENT, oidsIn } from "./repository.ts";
import { CHANGED_SINCE } from "./ties/undoing.ts";

/** Does a part of a restore, and notes its changes as left if it fails. */
export type Attempt = (changes: GitChange[], work: () => Promise<unknown>) => Promise<void>;

/** Its id begins so under SHA-1 and under SHA-256. */
const EMPTY_BLOB = / (e69de29bb2d1d643|473a0f4c3be8a936)/;
const REFLOG = ["-m", "pi-jev undo"];

function setRef({ root, name, before, after }: GitChange): Promise<string> {
  return git(root, ["update-ref", ...REFLOG, ...(after ? [name, after] : ["-d", name]), before]);
}

function setHead({ root, after }: GitChange): Promise<string> {
  const [branch = "", commit = ""] = after.split(" ");
  if (branch === "HEAD") return git(root, ["update-ref", ...REFLOG, "--no-deref", "HEAD", commit]);
  return git(root, ["symbolic-ref", ...REFLOG, "HEAD", branch]);
}

/** Git can add a stash only on top, so those above the first difference are taken off and put back. */
async function setStash({ root, before, after }: GitChange, present: string): Promise<void> {
  const now = linesOf(present);
  const madeSince = linesOnlyIn(present, before);
  const goal = [...new Set(linesOf(after).concat(madeSince))];
  for (const oid of oidsIn(goal.join("\n"))) await git(root, ["cat-file", "commit", oid]);
  const differsAt = now.findIndex((line, at) => line !== goal[at]);
  const kept = differsAt < 0 ? now.length : differsAt;
  for (const _ of now.slice(kept)) await git(root, ["stash", "drop", "-q"]);
  for (const line of goal.slice(kept)) {
    const [oid = "", ...message] = line.split(" ");
    await git(root, ["update-ref", "--create-reflog", "-m", message.join(" ") || "stash", "refs/stash", oid]);
  }
}

async function setIndex(root: string, changes: GitChange[]): Promise<void> {
  const format = (await git(root, ["rev-parse", "--show-object-format"])).trim();
  const removal = `0 ${"0".repeat(format === "sha256" ? 64 : 40)}`;
  const records = changes.map(({ name }) => `${removal}\t${name}`);
  for (const { name, after } of changes)
    if (after !== INTENT) for (const entry of linesOf(after)) records.push(`${entry}\t${name}`);
  await git(root, ["update-index", "-z", "--index-info"], { records });

  const runOn = async (some: GitChange[], args: string[]): Promise<void> => {
    if (some.length > 0) await git(root, args, { records: some.map(({ name }) => name) });
  };
  const offDisk = changes.filter(({ sparse, after }) => sparse && /^\d+ \w+$/.test(after));
  await runOn(offDisk, ["update-index", "-z", "--skip-worktree", "--stdin"]);
  const intents = changes.filter(({ after }) => after === INTENT);
  await runOn(intents, ["add", "-N", "-f", "--pathspec-from-file=-", "--pathspec-file-nul"]);
}

export async function restoreGit(root: string, changes: GitChange[], attempt: Attempt): Promise<void> {
  const { repository, valueFor } = await readGitState(root);
  const due = changes.filter((change) => valueFor(change) !== change.after);
  const index: GitChange[] = [];
  // Deletions go first, since a branch `a` bars a branch `a/b`.
  for (const change of due.sort((a, b) => Number(a.after !== "") - Number(b.after !== ""))) {
    const { type, before } = change;
    // Moving its branch has already moved HEAD, and removing a file that was added with `-N` changes how git lists it.
    const hasFollowed =
      (type === "head" && before.startsWith(`${repository.branch} `)) ||
      (before === INTENT && EMPTY_BLOB.test(valueFor(change)));
    const isAsPlanned = valueFor(change) === before || hasFollowed;
    if (type === "stash") await attempt([change], () => setStash(change, repository.stash));
    else if (!isAsPlanned) await attempt([change], () => Promise.reject(new Error(CHANGED_SINCE)));
    else if (type === "index") index.push(change);
    else await attempt([change], () => (type === "head" ? setHead(change) : setRef(change)));
  }
  await attempt(index, () => setIndex(root, index));
}
