// Carries out a plan. The journal is written first and each part may be done twice, so an interrupted restore can finish.
import { wantedBy } from "./compare-git.ts";
import { Databases } from "./databases.ts";
import { linesOf } from "./git.ts";
import type { Selection } from "./history.ts";
import { ancestorsOf } from "./names.ts";
import { type Left, type Plan, planRestore } from "./plan.ts";
import {
  type Change,
  type FileChange,
  type GitChange,
  hashesOn,
  isFileChange,
  isGitChange,
  type Step,
  UNDO_FORMAT,
} from "./records.ts";
import { oidsIn, packOf, tipsOf } from "./repository.ts";
import { clear, makeFolder, missingOwnerOf, setAttributes, write } from "./restore-files.ts";
import { restoreGit } from "./restore-git.ts";
import { MIB, newId, type UndoStore } from "./store.ts";
import { CHANGED_SINCE, inUseBy } from "./ties/undoing.ts";
import type { Workspace } from "./workspace.ts";

export interface Restored {
  changes: Change[];
  left: Left[];
  /** Something went wrong that may go right the next time, so the steps are not marked as undone. */
  stillStands?: boolean;
}

const AWAITS_REST = "it may hold a copy of what could not be put back";

const swapsKind = ({ before, after }: FileChange): boolean =>
  before.kind !== "absent" && after.kind !== "absent" && (before.kind === "folder") !== (after.kind === "folder");

function onlyAdds({ type, before, after }: GitChange): boolean {
  return type === "stash" ? linesOf(before).every((line) => after.includes(line)) : type === "ref" && before === "";
}

/** Brings back first and takes away last, so that a failure halfway leaves every copy where it was. */
class Restore {
  readonly left = new Map<Change, string>();
  /** Something went wrong that may go right the next time. */
  hasFailed = false;
  readonly #store: UndoStore;
  readonly #step: Step;

  constructor(store: UndoStore, step: Step) {
    this.#store = store;
    this.#step = step;
  }

  async run(): Promise<void> {
    const store = this.#store;
    const { changes, id } = this.#step;
    const files = changes.filter(isFileChange).sort((a, b) => (a.path < b.path ? -1 : 1));
    const ofGit = changes.filter(isGitChange);
    const folders = files.filter(({ after }) => after.kind === "folder");
    const units = await this.#unitsOf(files.filter(({ after }) => after.kind !== "folder"));

    // A file that came out of a stash is reverted only once the stash is there again.
    const stashes = ofGit.filter((change) => change.type === "stash" && onlyAdds(change));
    await this.#writeGit(stashes);
    if (stashes.some((change) => this.left.has(change))) this.#leave(files, AWAITS_REST);

    const swapped = new Set(files.filter(swapsKind).map(({ path }) => path));
    const isInTheWay = ({ path, after }: FileChange): boolean =>
      swapped.has(path) || (after.kind === "absent" && [...ancestorsOf(path)].some((each) => swapped.has(each)));
    for (const change of files.filter(isInTheWay).reverse()) await this.#attempt([change], () => clear(store, change));
    for (const change of folders) await this.#attempt([change], () => makeFolder(store, change));

    const wanted = new Set(hashesOn("after", files));
    const mayHoldCopy = (unit: FileChange[]): boolean =>
      unit.every(({ after }) => after.kind === "absent") || hashesOn("before", unit).some((hash) => wanted.has(hash));
    for (const unit of units.filter((each) => !mayHoldCopy(each)))
      await this.#attempt(unit, () => write(store, unit, id));

    const holders = units.filter(mayHoldCopy).reverse();
    const isShort = [...this.left.keys()].some((change) => isFileChange(change) && change.after.kind !== "absent");
    if (isShort) this.#leave([...holders.flat(), ...ofGit.filter((change) => !onlyAdds(change))], AWAITS_REST);
    for (const unit of holders) await this.#attempt(unit, () => write(store, unit, id));
    // Last, since a folder's own mode may forbid writing into it.
    for (const change of folders.toReversed())
      await this.#attempt([change], async () => setAttributes(change.path, change));
    await this.#writeGit(ofGit.filter((change) => !stashes.includes(change) && !this.left.has(change)));
  }

  /** Each database's files, and each other file alone. Those that a process has opened since the plan are left. */
  async #unitsOf(files: FileChange[]): Promise<FileChange[][]> {
    const databases = new Databases(files.map(({ path }) => path));
    const writers = await databases.writersOf(files.map(({ path }) => path));
    for (const change of files) {
      const writer = writers.get(databases.unitOf(change.path));
      if (writer) this.#leave([change], inUseBy(writer));
    }
    const unitOf = ({ path, before }: FileChange): string => (before.kind === "folder" ? path : databases.unitOf(path));
    return [...Map.groupBy(files, unitOf).values()];
  }

  async #writeGit(changes: GitChange[]): Promise<void> {
    for (const [root, own] of Map.groupBy(changes, (change) => change.root))
      await this.#attempt(own, () => restoreGit(root, own, (some, work) => this.#attempt(some, work)));
  }

  #leave(changes: readonly Change[], why: string): void {
    for (const change of changes) if (!this.left.has(change)) this.left.set(change, why);
  }

  /** Notes what fails, so that the rest goes on. */
  async #attempt(changes: Change[], work: () => Promise<unknown>): Promise<void> {
    if (changes.every((change) => this.left.has(change))) return;
    try {
      await work();
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      const holdsFiles = code === "ENOTEMPTY";
      this.hasFailed ||= !holdsFiles && message !== CHANGED_SINCE;
      this.#leave(changes, holdsFiles ? "it holds other files" : (message.split(", ")[0] ?? ""));
    }
  }
}

/** The commits and staged contents that the restore would leave to git's garbage collection. */
async function packsFor({ store, caps }: Workspace, { changes, repositories }: Plan): Promise<Step["packs"]> {
  const packs: Step["packs"] = [];
  for (const repository of repositories) {
    const { root, remotes } = repository;
    const own = changes.filter(isGitChange).filter((change) => change.root === root);
    const moved = new Set(own.map(({ name }) => name));
    const refs = Object.fromEntries(Object.entries(repository.refs).filter(([name]) => !moved.has(name)));
    const targets = own.filter(({ type }) => type !== "index").flatMap(({ after }) => oidsIn(after));
    const held = [...tipsOf({ refs, stash: "" }), ...remotes, ...targets];
    const pack = await packOf(root, wantedBy(own, repository), held, { maxBytes: caps.maxTotalMb * MIB });
    if (pack) packs.push({ root, hash: store.hold(pack) });
  }
  return packs;
}

/** Does what a journal says, or the rest of it. */
export async function finish({ store }: Workspace, step: Step): Promise<Restored> {
  const work = new Restore(store, step);
  await work.run();
  const changes = step.changes.filter((change) => !work.left.has(change));
  // After a failure the steps still stand, so that the same command tries again.
  store.save({ ...step, changes, owner: undefined, reverts: work.hasFailed ? undefined : step.reverts });
  for (const change of changes.filter(isFileChange)) {
    const owner = missingOwnerOf(change);
    if (owner) work.left.set(change, `it is back, but only root can return it to its owner, ${owner}`);
  }
  return { changes, left: [...work.left].map(([change, why]) => ({ change, why })), stillStands: work.hasFailed };
}

function stepFor({ store }: Workspace, { kind, steps, only }: Selection, session: string): Step {
  return {
    format: UNDO_FORMAT,
    id: newId(),
    at: store.nextTime(),
    kind,
    session,
    prompt: "",
    calls: steps.flatMap(({ calls }) => calls),
    changes: [],
    packs: [],
    reverts: { ids: steps.map(({ id }) => id), only },
  };
}

/** Marks the steps as dealt with, and changes nothing. */
export function passOver(workspace: Workspace, selection: Selection, session = ""): void {
  workspace.store.save(stepFor(workspace, selection, session));
}

/**
 * Plans afresh, since the user may have worked on after the preview. Rejects, with nothing changed, if the journal
 * cannot be saved.
 */
export async function restore(workspace: Workspace, selection: Selection, session = ""): Promise<Restored> {
  const { store } = workspace;
  const plan = await planRestore(workspace, selection, "restore");
  const packs = await packsFor(workspace, plan);
  const step: Step = { ...stepFor(workspace, selection, session), changes: plan.changes, packs, owner: store.owner };
  // A file that could not come back by itself may yet come back with the rest of its step.
  const stillStands = selection.only !== undefined && plan.left.length > 0;
  if (stillStands) step.reverts = undefined;
  store.save(step);
  const restored = await finish(workspace, step);
  return { ...restored, left: [...plan.left, ...restored.left], stillStands: restored.stillStands || stillStands };
}
