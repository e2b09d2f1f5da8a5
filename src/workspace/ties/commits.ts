// Commits, stashes and staged files that may hold a last copy, and the files that may be the last copy of one.
import { basename, join } from "node:path";
import { LIMITS } from "../../policy/limits.ts";
import { committedContents } from "../contents.ts";
import { linesOf } from "../git.ts";
import { isOperation } from "../git-folder.ts";
import { isArchive } from "../originals.ts";
import { type FileChange, type GitChange, keyOf } from "../records.ts";
import { commitsOnlyIn, namesChangedBy, oidsIn } from "../repository.ts";
import { folded } from "../spellings.ts";
import { hashOf } from "../store.ts";
import { all, atRisk, isWritten, type Stays, type Tie, type Undoing } from "./undoing.ts";

/** What came out of a stash stays while the stash does not come back. */
export const poppedStashes: Tie = ({ files, ofGit, comesBack }) => {
  const dropsSome = ({ before, after }: GitChange): boolean => linesOf(before).some((line) => !after.includes(line));
  const isLost = ofGit.some((change) => change.type === "stash" && dropsSome(change) && !comesBack(change));
  return isLost ? all(files.filter(isWritten), "it may be the only copy of a stash that was dropped") : [];
};

/** The commits that the refs, the stashes and HEAD would point to after this step's undo. */
function tipsAfter({ draft, ofGit, isDue }: Undoing, root: string): string[] {
  const repository = draft.gitStates.get(root)?.repository;
  const due = ofGit.filter((change) => change.root === root && isDue(change));
  const refs = { ...repository?.refs };
  for (const { type, name, after } of draft.plannedIn(root)) if (type === "ref") refs[name] = after;
  for (const { type, name, before } of due) if (type === "ref") refs[name] = before;
  const head = due.find(({ type }) => type === "head")?.before ?? draft.valueFor({ type: "head", root, name: "HEAD" });
  const stash = due.find(({ type }) => type === "stash");
  const { before = "", after = "" } = stash ?? {};
  const isMade = (oid: string): boolean => after.includes(oid) && !before.includes(oid);
  const stashes = oidsIn(`${draft.valueFor({ type: "stash", root, name: "stash" })}\n${before}`);
  const staying = stashes.filter((oid) => !isMade(oid));
  return [...Object.values(refs), ...oidsIn(head), ...staying, ...(repository?.remotes ?? [])];
}

/** A branch, a tag or a stash stays while it may hold work that does not come back, or commits from before the call. */
export const commits: Tie = async (undoing) => {
  const { step, files, ofGit, isDue, comesBack } = undoing;
  const work = atRisk(undoing).find((change) => change.worth === undefined && !isOperation(change));
  const losesRef = ofGit.some((change) => change.before !== "" && !comesBack(change) && change.type !== "head");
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
    const holdsOlder = made
      ? orphans.length === LIMITS.undoCommits || orphans.some((oid) => !isMade.has(oid))
      : losesRef;
    const losesStaged = ofGit.some((change) => change.type === "index" && change.before !== "" && !comesBack(change));
    const why = whyForWork ?? ((holdsOlder || losesStaged) && "it holds earlier work that no other ref does");
    const isOrphan = new Set(orphans);
    const holders = changes.filter(({ after }) => oidsIn(after).some((oid) => isOrphan.has(oid)));
    if (why) stays.push(...all(holders, why));
  }
  return stays;
};

/** What a step staged stays in the index while the file does not come back. */
export const stagings: Tie = (undoing) => {
  const lost = new Set(atRisk(undoing).flatMap(({ path, worth }) => (worth === "committed" ? [] : folded(path))));
  const holds = ({ type, root, name, after }: GitChange): boolean =>
    type === "index" && after !== "" && lost.has(folded(join(root, name)));
  return all(undoing.ofGit.filter(holds), "it may be the only copy of the file as it was");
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
    const pathsOnlyIn = async (gone: string[]): Promise<string[]> => {
      const names = await namesChangedBy(root, await commitsOnlyIn(root, gone, tips));
      return names.map((name) => folded(join(root, name)));
    };
    const own = ofGit.filter((change) => change.root === root);
    // A checkout from a branch, a squash and a pick all write the index too, and a plain edit does not.
    const indexed = new Set(own.flatMap(({ type, name }) => (type === "index" ? folded(join(root, name)) : [])));
    const [ofStashes, ofBranches] = [new Set(await pathsOnlyIn(stashes)), new Set(await pathsOnlyIn(branches))];
    const written = files.filter(isWritten);
    const inBranches = written.filter(({ path }) => ofBranches.has(folded(path)));
    const alike = await contentsAlike(root, branches, inBranches);
    const isTaken = (change: FileChange): boolean => {
      const path = folded(change.path);
      if (ofStashes.has(path) || alike.has(change) || (ofBranches.has(path) && indexed.has(path))) return true;
      return ofStashes.size + ofBranches.size > 0 && isArchive(path) && !path.endsWith(".sql");
    };
    const taken = written.filter(isTaken);
    const heads = taken.length > 0 ? own.filter(({ type }) => type === "head") : [];
    stays.push(...all([...taken, ...heads], "it may be the only copy of a branch or a stash that is gone"));
  }
  return stays;
};
