// Works out what a restore would do to the files as they are now. It changes no file, ref or index.
import { checkOut, isTracked, sizesOf, unpack } from "./checkout.ts";
import { Draft } from "./draft.ts";
import type { Selected, Selection } from "./history.ts";
import { type Change, type FileChange, isFileChange, isGitChange, keyOf, SKIPS } from "./records.ts";
import { objectSizes, oidsIn, type Repository } from "./repository.ts";
import { Scan } from "./scan.ts";
import { Spellings } from "./spellings.ts";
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

/** A step's own copy, with the files that it left unchanged among the rest, and one spelling for each path. */
function prepared(step: Selected, spellings: Spellings): Selected & { rest: Change[] } {
  const unchanged = Object.entries(step.unchanged ?? {}).map(
    ([path, entry]): FileChange => ({ type: "file", path, before: entry, after: entry }),
  );
  const spelled = (change: Change): Change =>
    isFileChange(change) ? { ...change, path: spellings.of(change.path) } : change;
  return { ...step, changes: step.changes.map(spelled), rest: [...(step.rest ?? []), ...unchanged].map(spelled) };
}

class Planner {
  readonly #workspace: Workspace;
  readonly #selection: Selection;
  readonly #purpose: Purpose;
  readonly #scan: Scan;
  readonly #draft: Draft;
  /** The changes whose earlier state is no longer to be had, and why. */
  readonly #gone = new Map<Change, string>();
  readonly #left = new Map<string, Left>();
  #lostLater: FileChange[] = [];

  constructor(workspace: Workspace, selection: Selection, purpose: Purpose) {
    this.#workspace = workspace;
    this.#selection = selection;
    this.#purpose = purpose;
    this.#scan = new Scan(workspace.store);
    this.#draft = new Draft(this.#scan);
  }

  /** Goes back through the steps, the latest first. Each finds the state that the one before has left. */
  async plan(): Promise<Plan> {
    const spellings = new Spellings();
    const steps = this.#selection.steps.map((step) => prepared(step, spellings));
    for (const step of steps) await this.#fetch(step);
    const saved = new Set(this.#purpose === "restore" ? steps.flatMap(({ changes }) => changes) : []);
    const all = steps.flatMap(({ changes, rest }) => [...changes, ...rest]);
    const roots = steps.flatMap(({ repositories = {} }) => Object.keys(repositories));
    await this.#draft.read(this.#workspace, all, saved, roots);
    for (const step of steps.toReversed()) await this.#takeBack(step);
    return {
      changes: await this.#draft.changes(),
      left: [...this.#left.values()],
      repositories: [...this.#draft.gitStates.values()].map(({ repository }) => repository),
    };
  }

  /** Finds out what the store and git still have of a step's earlier state. */
  async #fetch({ changes, packs }: Selected): Promise<void> {
    const { store } = this.#workspace;
    const isPreview = this.#purpose === "preview";
    const files = changes.filter(isFileChange);
    for (const change of files) {
      const { before } = change;
      if (before.kind !== "file") continue;
      if (!store.has(before.hash))
        this.#gone.set(change, "its copy was deleted, to keep within modules.undo.maxTotalMb");
      else if (!isPreview && !(await store.isSound(before))) this.#gone.set(change, "its copy is damaged");
    }

    if (!isPreview) await unpack(store, packs);
    const awaitsPack = (root: string): boolean =>
      isPreview && packs.some((pack) => pack.root === root && store.has(pack.hash));
    const tracked = files.filter(isTracked).filter(({ before }) => !awaitsPack(before.root));
    const found = isPreview ? await sizesOf(tracked) : await checkOut(store, this.#scan, tracked);
    for (const change of tracked as FileChange[]) {
      const entry = found.get(change);
      if (entry === undefined) this.#gone.set(change, NOT_IN_GIT);
      else if (typeof entry !== "number") Object.assign(change, { before: entry, worth: "committed" });
    }

    const refs = changes.filter(isGitChange).filter(({ type, root }) => type !== "index" && !awaitsPack(root));
    for (const [root, own] of Map.groupBy(refs, (change) => change.root)) {
      const oids = own.flatMap(({ before }) => oidsIn(before));
      const sizes = await objectSizes(root, oids).catch(() => undefined);
      for (const change of own) {
        const needed = oidsIn(change.before).filter((oid) => !change.after.includes(oid));
        if (sizes && !needed.every((oid) => sizes.has(oid))) this.#gone.set(change, NOT_IN_GIT);
      }
    }
  }

  /** Why a change cannot be taken back, whatever becomes of the others. */
  #obstacleTo(change: Change): string | undefined {
    const draft = this.#draft;
    const changed = draft.isTouched(change) ? CHANGED_BETWEEN : CHANGED_SINCE;
    if (!isFileChange(change)) {
      const repository = draft.gitStates.get(change.root)?.repository;
      if (!repository) return SKIPS["no-git"];
      if (change.writer && !this.#selection.only) return `${change.writer} may have changed it during the call`;
      if (repository.elsewhere.includes(change.name)) return "it has been checked out since";
      return draft.isAsLeft(change) ? this.#gone.get(change) : changed;
    }
    const { path, before, writer } = change;
    const [now, holder] = [draft.entryAt(path), draft.writerOf(path)];
    if (holder) return inUseBy(holder);
    if (before.kind === "skipped") return `not saved: ${SKIPS[before.why]}`;
    if (writer && !this.#selection.only)
      return `${writer} may have changed it during the call. Name the file to take that back`;
    if (now?.kind === "skipped") return `its present content cannot be saved: ${SKIPS[now.why]}`;
    return draft.isAsLeft(change) ? this.#gone.get(change) : changed;
  }

  async #takeBack(step: Selected & { rest: Change[] }): Promise<void> {
    const draft = this.#draft;
    const all = [...step.changes, ...step.rest];
    const isKnown = (change: Change): boolean => isFileChange(change) || draft.gitStates.has(change.root);
    const back = new Set(all.filter((change) => isKnown(change) && draft.isBack(change)));
    const due = new Set(step.changes.filter((change) => !back.has(change)));
    const left = new Map<Change, string>();
    const leave = (change: Change, why: string | undefined): void => {
      if (why !== undefined && due.delete(change)) left.set(change, why);
    };
    for (const change of [...due]) leave(change, this.#obstacleTo(change));

    const undoing: Undoing = {
      step,
      draft,
      files: all.filter(isFileChange),
      ofGit: all.filter(isGitChange),
      lostLater: this.#lostLater,
      isDue: (change) => due.has(change),
      comesBack: (change) => due.has(change) || back.has(change),
      whyLeft: (change) => left.get(change),
    };
    // What one rule leaves may give another a reason.
    for (let known = -1; known < left.size; ) {
      known = left.size;
      for (const tie of TIES) for (const [change, why] of await tie(undoing)) leave(change, why);
    }

    for (const change of due) draft.takeBack(change);
    for (const [change, why] of left)
      if (!this.#left.has(keyOf(change))) this.#left.set(keyOf(change), { change, why });
    this.#lostLater = this.#lostLater.concat(undoing.files.filter(isLostUnsaved));
  }
}

export function planRestore(workspace: Workspace, selection: Selection, purpose: Purpose): Promise<Plan> {
  return new Planner(workspace, selection, purpose).plan();
}
