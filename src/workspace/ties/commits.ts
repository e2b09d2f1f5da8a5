// Commits, stashes and staged files that may hold a last copy, and the files that may be the last copy of one.
import { basename, join } from "node:path";
import { LIMITS } from "../../policy/limits.ts";
import { changesTo, keyOf } from "../changes.ts";
import { committedContents } from "../contents.ts";
import { linesOnlyIn } from "../git.ts";
import { isOperation } from "../git-folder.ts";
import { folded, pathsOf } from "../names.ts";
import { isArchive } from "../originals.ts";
import type { FileChange, GitChange } from "../records.ts";
import { commitsOnlyIn, namesChangedBy, oidsIn } from "../repository.ts";
import { hashOf } from "../store.ts";
import { all, atRisk, indexedPathOf, isWritten, type Stays, type Tie, type Undoing } from "./undoing.ts";

/** What came out of a stash stays while the stash does not come back. */
export const poppedStashes: Tie = ({ files, ofGit, comesBack }) => {
  const staying = ofGit.filter((change) => change.type === "stash" && !comesBack(change));
  const isLost = staying.some(({ before, after }) => linesOnlyIn(before, after).length > 0);
  return isLost ? all(files.filter(isWritten), "it may be the only copy of a stash that was dropped") : [];
};

/** The commits that the refs, the stashes and HEAD would point to after this step's undo. */
function tipsAfter({ draft, ofGit, isDue }: Undoing, root: string): string[] {
  const repository = draft.gitStates.get(root)?.repository;
  const due = changesTo(root, ofGit).filter(isDue);
  const refs = { ...repository?.refs };
  for (const { type, name, after } of draft.plannedIn(root)) if (type === "ref") refs[name] = after;
  for (const { type, name, before } of due) if (type === "ref") refs[name] = before;
  const head = due.find(({ type }) => type === "head")?.before ?? draft.valueIn(root, "head");
  const { before = "", after = "" } = due.find(({ type }) => type === "stash") ?? {};
  const isMade = (oid: string): boolean => after.includes(oid) && !before.includes(oid);
  const stashes = oidsIn(`${draft.valueIn(root, "stash")}\n${before}`);
  const staying = stashes.filter((oid) => !isMade(oid));
  return Object.values(refs).concat(oidsIn(head), staying, repository?.remotes ?? []);
}

/** A branch, a tag or a stash stays while it may hold work that does not come back, or commits from before the call. */
export const commits: Tie = async (undoing) => {
  const { step, files, ofGit, isDue, comesBack } = undoing;
  const work = atRisk(undoing).find((change) => change.worth === undefined && !isOperation(change));
  const lost = ofGit.filter((change) => change.type !== "head" && change.before !== "" && !comesBack(change));
  const losesStaged = lost.some(({ type }) => type === "index");
  const whyForWork = work && `it may hold the only copy of ${basename(work.path)}`;
  // Under git's usual format, the stash that a merge or a rebase makes for itself is kept in a file.
  const autostashes = files.filter((change) => isOperation(change) && /autostash$/i.test(change.path));
  const stays = whyForWork ? all(autostashes, whyForWork) : [];

  const dropping = ofGit.filter((change) => change.type !== "index" && change.after !== "" && isDue(change));
  for (const [root, changes] of Map.groupBy(dropping, (change) => change.root)) {
    const tips = changes.flatMap(({ after }) => oidsIn(after));
    const orphans = await commitsOnlyIn(root, tips, tipsAfter(undoing, root));
    const made = step.repositories?.[root]?.made;
    const isMade = new Set(made);
    const hasOlder = orphans.length === LIMITS.undoCommits || orphans.some((oid) => !isMade.has(oid));
    // A step of an early release does not say which commits it made.
    const holdsOlder = made ? hasOlder : lost.length > 0;
    const why = whyForWork ?? ((holdsOlder || losesStaged) && "it holds earlier work that no other ref does");
    const isHolder = ({ after }: GitChange): boolean => oidsIn(after).some((oid) => orphans.includes(oid));
    if (why) stays.push(...all(changes.filter(isHolder), why));
  }
  return stays;
};

/** What a step staged stays in the index while the file does not come back. */
export const stagings: Tie = (undoing) => {
  const work = atRisk(undoing).filter(({ worth }) => worth !== "committed");
  const lost = new Set(pathsOf(work).map(folded));
  const staged = undoing.ofGit.filter(({ type, after }) => type === "index" && after !== "");
  const holders = staged.filter((change) => lost.has(indexedPathOf(change)));
  return all(holders, "it may be the only copy of the file as it was");
};

/** The changes that left a file with just the content that one of these commits has for it. */
async function contentsAlike(root: string, commits: string[], changes: FileChange[]): Promise<Set<FileChange>> {
  const alike = new Set<FileChange>();
  for (const commit of changes.length > 0 ? commits : []) {
    const contents = await committedContents(root, changes.map(keyOf), commit);
    for (const change of changes) {
      const content = contents.get(change.path);
      if (content && change.after.kind === "file" && hashOf(content) === change.after.hash) alike.add(change);
    }
  }
  return alike;
}

/** What a step took from a stash or from another branch stays once that is gone. */
export const borrowings: Tie = async (undoing) => {
  const { step, draft, files, ofGit } = undoing;
  const stays: Stays = [];
  for (const [root, { stashes, branches }] of Object.entries(step.repositories ?? {})) {
    if (!draft.gitStates.has(root)) continue;
    const tips = tipsAfter(undoing, root);
    const pathsOnlyIn = async (gone: string[]): Promise<Set<string>> => {
      const names = await namesChangedBy(root, await commitsOnlyIn(root, gone, tips));
      return new Set(names.map((name) => folded(join(root, name))));
    };
    const [ofStashes, ofBranches] = [await pathsOnlyIn(stashes), await pathsOnlyIn(branches)];
    const indexed = new Set(changesTo(root, ofGit, "index").map(indexedPathOf));
    const written = files.filter(isWritten);
    const inBranches = written.filter(({ path }) => ofBranches.has(folded(path)));
    const alike = await contentsAlike(root, branches, inBranches);
    const isTaken = (change: FileChange): boolean => {
      const path = folded(change.path);
      if (ofStashes.has(path) || alike.has(change)) return true;
      // A checkout from a branch, a squash and a pick all write the index too, and a plain edit does not.
      if (ofBranches.has(path) && indexed.has(path)) return true;
      return ofStashes.size + ofBranches.size > 0 && isArchive(path) && !path.endsWith(".sql");
    };
    const taken = written.filter(isTaken);
    const heads = taken.length > 0 ? changesTo(root, ofGit, "head") : [];
    stays.push(...all([...taken, ...heads], "it may be the only copy of a branch or a stash that is gone"));
  }
  return stays;
};
