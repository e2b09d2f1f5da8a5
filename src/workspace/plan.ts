// Works out what a restore would do to the files as they are now. It changes no file, ref or index.

import { isFileChange, isGitChange, keyOf } from "./changes.ts";
import { checkOut, isTracked, sizesOf, unpack } from "./checkout.ts";
import { spellings } from "./disk.ts";
import { Draft } from "./draft.ts";
import type { Selected, Selection } from "./history.ts";
import { type Change, type FileChange, type Repository, SKIPS, type Step } from "./records.ts";
import { objectSizes, oidsIn } from "./repository.ts";
import { Scan } from "./scan.ts";
import { borrowings, commits, poppedStashes, stagings } from "./ties/commits.ts";
import { copies, databases, links } from "./ties/files.ts";
import { checkouts, histories, worktrees } from "./ties/repositories.ts";
import { CHANGED_SINCE, inUseBy, isLostUnsaved, type Undoing } from "./ties/undoing.ts";
import type { Workspace } from "./workspace.ts";

/** Something that a restore leaves as it is. */
export interface Left {
  change: Change;
  why: string;
}

export interface Plan {
  /** From the present to the earlier state. */
  changes: Change[];
  left: Left[];
  repositories: Repository[];
}

/** A `preview` only looks. For a `restore`, the present is saved and all that comes back is put into the store. */
type Purpose = "preview" | "restore";

const TIES = [links, databases, copies, poppedStashes, borrowings, checkouts, commits, stagings, histories, worktrees];

const CHANGED_BETWEEN = "changed between two calls, so the earlier call's change stays";
const NOT_IN_GIT = "git no longer has its earlier content";

type Prepared = Selected & { rest: Change[] };

/** A step's own copy, with the files that it left unchanged among the rest, and one spelling for each path. */
function prepared(step: Selected, spelled: (path: string) => string): Prepared {
  const { changes, rest = [], unchanged = {} } = step;
  const beside = Object.entries(unchanged).map(
    ([path, entry]): FileChange => ({ type: "file", path, before: entry, after: entry }),
  );
  const copyOf = (change: Change): Change =>
    isFileChange(change) ? { ...change, path: spelled(change.path) } : change;
  return { ...step, changes: changes.map(copyOf), rest: rest.concat(beside).map(copyOf) };
}

/** The changes whose earlier state the store and git no longer have. A restore gets the committed files from git here. */
async function* missingIn({ changes, packs }: Step, scan: Scan, isPreview: boolean): AsyncGenerator<[Change, string]> {
  const { store } = scan;
  const files = changes.filter(isFileChange);
  for (const change of files) {
    const { before } = change;
    if (before.kind !== "file") continue;
    if (!store.has(before.hash)) yield [change, "its copy was deleted, to keep within modules.undo.maxTotalMb"];
    else if (!isPreview && !(await store.isSound(before))) yield [change, "its copy is damaged"];
  }

  if (!isPreview) await unpack(store, packs);
  const awaitsPack = (root: string): boolean =>
    isPreview && packs.some((pack) => pack.root === root && store.has(pack.hash));
  const tracked = files.filter(isTracked).filter(({ before }) => !awaitsPack(before.root));
  const found = isPreview ? await sizesOf(tracked) : await checkOut(scan, tracked);
  for (const change of tracked) {
    const entry = found.get(change);
    if (entry === undefined) yield [change, NOT_IN_GIT];
    else if (typeof entry !== "number") Object.assign(change, { before: entry, worth: "committed" });
  }

  const refs = changes.filter(isGitChange).filter(({ type, root }) => type !== "index" && !awaitsPack(root));
  for (const [root, own] of Map.groupBy(refs, (change) => change.root)) {
    const oids = own.flatMap(({ before }) => oidsIn(before));
    const sizes = await objectSizes(root, oids).catch(() => undefined);
    for (const change of own) {
      const needed = oidsIn(change.before).filter((oid) => !change.after.includes(oid));
      if (sizes && !needed.every((oid) => sizes.has(oid))) yield [change, NOT_IN_GIT];
    }
  }
}

/** Why the present keeps a change from being taken back, whatever becomes of the others. */
function obstacleTo(change: Change, draft: Draft, { only }: Selection): string | undefined {
  const doubt = change.writer && !only && `${change.writer} may have changed it during the call`;
  if (isFileChange(change)) {
    const { path, before } = change;
    const [now, holder] = [draft.entryAt(path), draft.writerOf(path)];
    if (holder) return inUseBy(holder);
    if (before.kind === "skipped") return `not saved: ${SKIPS[before.why]}`;
    if (doubt) return `${doubt}. Name the file to take that back`;
    if (now?.kind === "skipped") return `its present content cannot be saved: ${SKIPS[now.why]}`;
  } else {
    const repository = draft.gitStates.get(change.root)?.repository;
    if (!repository) return SKIPS["no-git"];
    if (doubt) return doubt;
    if (repository.elsewhere.includes(change.name)) return "it has been checked out since";
  }
  if (draft.isAsLeft(change)) return undefined;
  return draft.isTouched(change) ? CHANGED_BETWEEN : CHANGED_SINCE;
}

/** Takes one step back on the draft, and gives what has to stay. */
async function takeBack(
  step: Prepared,
  draft: Draft,
  obstacleOf: (change: Change) => string | undefined,
): Promise<Map<Change, string>> {
  const all = [...step.changes, ...step.rest];
  const known = all.filter((change) => isFileChange(change) || draft.gitStates.has(change.root));
  const back = new Set(known.filter((change) => draft.isBack(change)));
  const due = new Set(step.changes.filter((change) => !back.has(change)));
  const left = new Map<Change, string>();
  const leave = (change: Change, why: string | undefined): void => {
    if (why !== undefined && due.delete(change)) left.set(change, why);
  };
  for (const change of [...due]) leave(change, obstacleOf(change));

  const undoing: Undoing = {
    step,
    draft,
    files: all.filter(isFileChange),
    ofGit: all.filter(isGitChange),
    isDue: (change) => due.has(change),
    comesBack: (change) => due.has(change) || back.has(change),
    whyLeft: (change) => left.get(change),
  };
  // What one rule leaves may give another a reason.
  for (let count = -1; count < left.size; ) {
    count = left.size;
    for (const tie of TIES) for (const [change, why] of await tie(undoing)) leave(change, why);
  }

  for (const change of due) draft.takeBack(change);
  draft.hasLostUnsaved ||= undoing.files.some(isLostUnsaved);
  return left;
}

/** Goes back through the steps, the latest first. Each finds the state that the one before has left. */
export async function planRestore(workspace: Workspace, selection: Selection, purpose: Purpose): Promise<Plan> {
  const isPreview = purpose === "preview";
  const spelled = spellings();
  const steps = selection.steps.map((step) => prepared(step, spelled));
  const scan = new Scan(workspace.store);
  const missing = new Map<Change, string>();
  for (const step of steps)
    for await (const [change, why] of missingIn(step, scan, isPreview)) missing.set(change, why);

  const draft = new Draft(scan);
  const saved = new Set(isPreview ? [] : steps.flatMap(({ changes }) => changes));
  const all = steps.flatMap(({ changes, rest }) => [...changes, ...rest]);
  const roots = steps.flatMap(({ repositories = {} }) => Object.keys(repositories));
  await draft.read(workspace, all, saved, roots);

  const left = new Map<string, Left>();
  const obstacleOf = (change: Change) => obstacleTo(change, draft, selection) ?? missing.get(change);
  for (const step of steps.toReversed())
    for (const [change, why] of await takeBack(step, draft, obstacleOf))
      if (!left.has(keyOf(change))) left.set(keyOf(change), { change, why });
  const repositories = Array.from(draft.gitStates.values(), ({ repository }) => repository);
  return { changes: await draft.changes(), left: [...left.values()], repositories };
}
