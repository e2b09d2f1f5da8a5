// What belongs together comes back together or stays, and nothing goes that may hold a last copy. Each rule looks at
// one step, given what is known to stay, and names what has to stay with that.
import { basename, join } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import { committedContents } from "./contents.ts";
import { isLogIndex } from "./databases.ts";
import type { Draft } from "./draft.ts";
import { isOperation } from "./git-folder.ts";
import { ancestorsOf, dotGitOf } from "./names.ts";
import { isArchive, likenessTo, mayHoldPacked, sizeOf } from "./originals.ts";
import { type Change, type FileChange, type GitChange, keyOf, type Step, sameContent } from "./records.ts";
import { commitsOnlyIn, linesOf, namesChangedBy, oidsIn } from "./repository.ts";
import { folded } from "./spellings.ts";
import { hashOf } from "./store.ts";

/** One step, while its undo is planned. */
export interface Undoing {
  step: Step;
  draft: Draft;
  /** All its changes, meant or not, and the files that it left unchanged. */
  files: FileChange[];
  ofGit: GitChange[];
  /** Files of later steps that were lost without a copy. */
  lostLater: readonly FileChange[];
  /** Whether it is about to be taken back. */
  isDue(change: Change): boolean;
  /** Whether its earlier state will be there afterwards. */
  comesBack(change: Change): boolean;
  /** Why it stays, if it was meant and stays. */
  whyLeft(change: Change): string | undefined;
}

type Stays = [change: Change, why: string][];
type Tie = (undoing: Undoing) => Stays | Promise<Stays>;

export const CHANGED_SINCE: string = "changed since";
export const BELOW_LINK: string = "a folder above it has become a link";
export const inUseBy = (writer: string): string => `${writer} has it open for writing`;

const all = (changes: readonly Change[], why: string): Stays => changes.map((change) => [change, why]);
const isWritten = ({ before, after }: FileChange): boolean =>
  (after.kind === "file" || after.kind === "skipped") && !sameContent(before, after);

/** Whether a file with no copy was deleted or cut short. */
export function isLostUnsaved({ before, after }: FileChange): boolean {
  if (before.kind !== "skipped" || before.why === "generated") return false;
  return after.kind === "absent" || sizeOf(after) < sizeOf(before);
}

/** The files whose earlier content will be nowhere on the disk. */
function atRisk({ files, comesBack }: Undoing): FileChange[] {
  const hadContent = ({ before }: FileChange): boolean =>
    before.kind === "file" || (before.kind === "skipped" && before.why !== "generated");
  return files.filter((change) => hadContent(change) && !comesBack(change) && !isLogIndex(change.path));
}

const databases: Tie = ({ step, draft, files, comesBack, whyLeft }) => {
  const byDatabase = Map.groupBy(files, ({ path }) => draft.databases.of(path));
  return [...byDatabase].flatMap(([database, changes]) => {
    if (database === undefined) return [];
    const parts = draft.databases.partsOf(database);
    const [writer] = parts.flatMap((part) => draft.writers.get(part) ?? []);
    if (writer) return all(changes, inUseBy(writer));

    const known = new Set(changes.map(keyOf));
    const isOther = (part: string): boolean => !known.has(part) && !isLogIndex(part);
    // A part that the step has no record of, and that was written during it or after it, would not fit the rest.
    const isNewer = (part: string): boolean => {
      const stats = draft.untouchedAt(part);
      return stats?.isFile() === true && stats.size > 0 && stats.mtimeMs > (step.began ?? step.at) + 1;
    };
    const fromLaterSteps = draft.written.filter((path) => draft.databases.of(path) === database);
    const hasNewer = parts.filter(isOther).some(isNewer) || fromLaterSteps.some(isOther);
    const staying = changes.find((change) => !comesBack(change) && !isLogIndex(change.path));
    const why = staying && whyLeft(staying);
    return staying || hasNewer ? all(changes, why ?? `its database has ${CHANGED_SINCE}`) : [];
  });
};

/** A file that was moved, copied or packed stays while its original does not come back. */
const copies: Tie = (undoing) => {
  const { draft, files, lostLater, comesBack } = undoing;
  const originals = atRisk(undoing);
  const isCopy = likenessTo(originals.map(({ before }) => before));
  const returning = files.filter(comesBack).map(({ before }) => before);
  const hashes = new Set(returning.flatMap((entry) => (entry.kind === "file" ? entry.hash : [])));
  // A preview has not checked out the committed files, any of which may be the one.
  const hasUnknown = returning.some(({ kind }) => kind === "tracked");
  // What the step unpacked or copied from, and has gone since.
  const isGoneSource = ({ path, before, after }: FileChange): boolean =>
    before === after && (before.kind === "skipped" || isArchive(path)) && draft.entryAt(path)?.kind === "absent";
  const hasLostUnsaved = lostLater.length > 0 || originals.some((each) => isLostUnsaved(each) || isGoneSource(each));
  const packable = originals.filter(({ worth }) => worth !== "committed");

  return files.filter(isWritten).flatMap((change): Stays => {
    const { path, before, after, moved } = change;
    const isStranded = moved && !(after.kind === "file" && (hashes.has(after.hash) || hasUnknown));
    if (isStranded || isCopy(after)) return [[change, "it was moved or copied here, and may be the only copy"]];
    if (before.kind === "absent" && hasLostUnsaved && sizeOf(after) !== 0)
      return [[change, "it may hold the only copy of what was not saved"]];
    const packed =
      isArchive(path) && packable.find((other) => other !== change && mayHoldPacked(path, other.path, draft.databases));
    return packed ? [[change, `it may hold the only copy of ${basename(packed.path)}`]] : [];
  });
};

/** What came out of a stash stays while the stash does not come back. */
const poppedStashes: Tie = ({ files, ofGit, comesBack }) => {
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
  return [
    ...Object.values(refs),
    ...oidsIn(head),
    ...stashes.filter((oid) => !isMade(oid)),
    ...(repository?.remotes ?? []),
  ];
}

/** A branch, a tag or a stash stays while it may hold work that does not come back, or commits from before the call. */
const commits: Tie = async (undoing) => {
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
const stagings: Tie = (undoing) => {
  const lost = new Set(atRisk(undoing).flatMap(({ path, worth }) => (worth === "committed" ? [] : folded(path))));
  const holds = ({ type, root, name, after }: GitChange): boolean =>
    type === "index" && after !== "" && lost.has(folded(join(root, name)));
  return all(undoing.ofGit.filter(holds), "it may be the only copy of the file as it was");
};

/** The changes that left a file with just the content that one of these commits has for it. */
async function contentsAlike(
  root: string,
  commits: readonly string[],
  changes: FileChange[],
): Promise<Set<FileChange>> {
  const alike = new Set<FileChange>();
  const paths = changes.map(({ path }) => path);
  for (const commit of paths.length > 0 ? commits : []) {
    const contents = await committedContents(root, paths, commit);
    for (const change of changes) {
      const content = contents.get(change.path);
      if (content && change.after.kind === "file" && hashOf(content) === change.after.hash) alike.add(change);
    }
  }
  return alike;
}

/** What a step took from a stash or from another branch stays once that is gone. */
const borrowings: Tie = async (undoing) => {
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
    const alike = await contentsAlike(
      root,
      branches,
      written.filter(({ path }) => ofBranches.has(folded(path))),
    );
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

const branchIn = (head: string): string => head.split(" ")[0] ?? "";

/** Why HEAD cannot be as it was before the step, if it cannot. */
function headObstacle({ step, draft, files, ofGit, isDue, whyLeft }: Undoing, root: string): string | undefined {
  const own = ofGit.filter((change) => change.root === root);
  const head = own.find(({ type }) => type === "head");
  const now = draft.valueFor({ type: "head", root, name: "HEAD" });
  const operation = [...files, ...own].filter(isOperation);
  const heldBack = operation.map(whyLeft).find((why) => why?.includes("only copy"));
  if (!head) {
    const left = step.repositories?.[root]?.head ?? now;
    return operation.length > 0 && left !== now ? "HEAD has moved since" : heldBack;
  }
  const why = whyLeft(head);
  if (why) return why.startsWith("changed") ? "HEAD has moved since" : why;
  if (!isDue(head)) return undefined;

  const [branch = "", commit] = head.before.split(" ");
  const ref = own.find(({ name }) => name === branch);
  const tip = ref && isDue(ref) ? ref.before : draft.valueFor({ type: "ref", root, name: branch });
  if (draft.gitStates.get(root)?.repository.elsewhere.includes(branch)) return "its branch is in another worktree";
  if (branch !== "HEAD" && tip !== commit) return (ref && whyLeft(ref)) ?? "its branch has moved since";
  return heldBack;
}

/** HEAD, its branch, the index, a merge that is under way, and the files that were checked out or committed with them. */
const checkouts: Tie = (undoing) => {
  const { draft, files, ofGit, isDue } = undoing;
  const roots = new Set([...ofGit.map(({ root }) => root), ...Object.keys(undoing.step.repositories ?? {})]);
  return [...roots].flatMap((root) => {
    const own = ofGit.filter((change) => change.root === root);
    const head = own.find(({ type }) => type === "head");
    const branch = branchIn(draft.valueFor({ type: "head", root, name: "HEAD" }));
    const current = own.filter(({ type, name }) => type === "ref" && name === branch);
    const why = headObstacle(undoing, root);
    if (why === undefined) return head && isDue(head) ? [] : all(current, "it has been checked out since");

    const index = own.filter(({ type }) => type === "index");
    const tracked = new Set(index.map(({ name }) => folded(join(root, name))));
    // Uncommitted work comes back all the same, but only onto the branch that it was made on.
    const isSameBranch = head === undefined || branchIn(head.before) === branch;
    const isWork = ({ before, worth }: FileChange): boolean => before.kind === "file" && worth === undefined;
    const checkedOut = files.filter((change) => tracked.has(folded(change.path)) && !(isSameBranch && isWork(change)));
    const operation = [...files, ...own].filter(isOperation);
    return [
      ...all([...(head ? [head] : []), ...current, ...operation], why),
      ...all([...index, ...checkedOut], "it goes back only with HEAD"),
    ];
  });
};

/** Later commits need the objects of earlier ones, so a `.git` folder is removed whole or not at all. */
const histories: Tie = ({ files, whyLeft }) => {
  const inGit = files.filter((change) => dotGitOf(change.path) && !isOperation(change));
  const inUse = new Set(inGit.filter(whyLeft).map(({ path }) => dotGitOf(path)));
  const removals = inGit.filter(({ path, before }) => before.kind === "absent" && inUse.has(dotGitOf(path)));
  return all(removals, "its repository has been used since");
};

/** A worktree's `.git` file comes back only with the folder that it names, which a new worktree may have taken. */
const worktrees: Tie = ({ files, whyLeft }) => {
  const registered = files.filter(({ path }) => /[\\/]\.git[\\/]worktrees[\\/]/.test(path));
  const pointers = files.filter(({ path, before }) => basename(path) === ".git" && before.kind === "file");
  if (pointers.length === 0 || !registered.some(whyLeft)) return [];
  return all([...registered, ...pointers], "its place in the repository has been taken since");
};

const links: Tie = ({ draft, files }) => {
  const isLink = (folder: string): boolean =>
    draft.entryAt(folder) === undefined && draft.untouchedAt(folder)?.isSymbolicLink() === true;
  const comers = files.filter(({ path, before }) => before.kind !== "absent" && draft.entryAt(path)?.kind === "absent");
  return all(
    comers.filter(({ path }) => [...ancestorsOf(path)].some(isLink)),
    BELOW_LINK,
  );
};

export const TIES: readonly Tie[] = [
  links,
  databases,
  copies,
  poppedStashes,
  borrowings,
  checkouts,
  commits,
  stagings,
  histories,
  worktrees,
];
