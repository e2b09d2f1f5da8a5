// Carries out a plan. The journal is written first and each part may be done twice, so an interrupted restore can finish.

import { changesTo, hashesOn, isDeletion, isFileChange, isGitChange } from "./changes.ts";
import { Databases } from "./databases.ts";
import { linesOnlyIn } from "./git.ts";
import type { Selection } from "./history.ts";
import { liesIn, pathsOf } from "./names.ts";
import { type Left, type Plan, planRestore } from "./plan.ts";
import { type Change, type FileChange, type GitChange, type Step, UNDO_FORMAT } from "./records.ts";
import { oidsIn, packOf, tipsOf, wantedBy } from "./repository.ts";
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
  if (type === "stash") return linesOnlyIn(before, after).length === 0;
  return type === "ref" && before === "";
}

/** What a restore has had to leave so far. */
class Leavings extends Map<Change, string> {
  /** Something went wrong that may go right the next time. */
  hasFailed = false;

  leave(changes: readonly Change[], why: string): void {
    for (const change of changes) if (!this.has(change)) this.set(change, why);
  }

  /** Notes what fails, so that the rest goes on. */
  readonly attempt = async (changes: Change[], work: () => unknown): Promise<void> => {
    if (changes.every((change) => this.has(change))) return;
    try {
      await work();
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      const holdsFiles = code === "ENOTEMPTY";
      this.hasFailed ||= !holdsFiles && message !== CHANGED_SINCE;
      this.leave(changes, holdsFiles ? "it holds other files" : (message.split(", ")[0] ?? ""));
    }
  };
}

/** Each database's files, and each other file alone. Those that a process has opened since the plan are left. */
async function unitsOf(files: FileChange[], left: Leavings): Promise<FileChange[][]> {
  const databases = new Databases(pathsOf(files));
  const writers = await databases.writersOf(pathsOf(files));
  for (const change of files) {
    const writer = writers.get(databases.unitOf(change.path));
    if (writer) left.leave([change], inUseBy(writer));
  }
  const unitOf = ({ path, before }: FileChange): string => (before.kind === "folder" ? path : databases.unitOf(path));
  return [...Map.groupBy(files, unitOf).values()];
}

async function writeGit(changes: GitChange[], { attempt }: Leavings): Promise<void> {
  for (const [root, own] of Map.groupBy(changes, (change) => change.root))
    await attempt(own, () => restoreGit(root, own, attempt));
}

/** Brings back first and takes away last, so that a failure halfway leaves every copy where it was. */
async function carryOut(store: UndoStore, { changes, id }: Step): Promise<Leavings> {
  const left = new Leavings();
  const { attempt } = left;
  const files = changes.filter(isFileChange).sort((a, b) => (a.path < b.path ? -1 : 1));
  const ofGit = changes.filter(isGitChange);
  const folders = files.filter(({ after }) => after.kind === "folder");
  const others = files.filter(({ after }) => after.kind !== "folder");
  const units = await unitsOf(others, left);

  // A file that came out of a stash is reverted only once the stash is there again.
  const stashes = ofGit.filter((change) => change.type === "stash" && onlyAdds(change));
  await writeGit(stashes, left);
  if (stashes.some((change) => left.has(change))) left.leave(files, AWAITS_REST);

  const swapped = new Set(pathsOf(files.filter(swapsKind)));
  const isInTheWay = (change: FileChange): boolean =>
    isDeletion(change) ? liesIn(swapped, change.path) : swapped.has(change.path);
  for (const change of files.filter(isInTheWay).reverse()) await attempt([change], () => clear(store, change));
  for (const change of folders) await attempt([change], () => makeFolder(store, change));

  const wanted = new Set(hashesOn("after", files));
  const isWanted = (hash: string): boolean => wanted.has(hash);
  const mayHoldCopy = (unit: FileChange[]): boolean =>
    unit.every(isDeletion) || hashesOn("before", unit).some(isWanted);
  for (const unit of units) if (!mayHoldCopy(unit)) await attempt(unit, () => write(store, unit, id));

  const holders = units.filter(mayHoldCopy).reverse();
  if (files.some((change) => left.has(change) && !isDeletion(change))) {
    const takingAway = ofGit.filter((change) => !onlyAdds(change));
    left.leave([...holders.flat(), ...takingAway], AWAITS_REST);
  }
  for (const unit of holders) await attempt(unit, () => write(store, unit, id));
  // Last, since a folder's own mode may forbid writing into it.
  for (const change of folders.toReversed()) await attempt([change], () => setAttributes(change.path, change));
  const rest = ofGit.filter((change) => !stashes.includes(change) && !left.has(change));
  await writeGit(rest, left);
  return left;
}

/** The commits and staged contents that the restore would leave to git's garbage collection. */
async function packsFor({ store, caps }: Workspace, { changes, repositories }: Plan): Promise<Step["packs"]> {
  const packs: Step["packs"] = [];
  for (const repository of repositories) {
    const { root, remotes } = repository;
    const own = changesTo(root, changes);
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
  const left = await carryOut(store, step);
  const changes = step.changes.filter((change) => !left.has(change));
  // After a failure the steps still stand, so that the same command tries again.
  store.save({ ...step, changes, owner: undefined, reverts: left.hasFailed ? undefined : step.reverts });
  for (const change of changes.filter(isFileChange)) {
    const owner = missingOwnerOf(change);
    if (owner) left.set(change, `it is back, but only root can return it to its owner, ${owner}`);
  }
  return { changes, left: [...left].map(([change, why]) => ({ change, why })), stillStands: left.hasFailed };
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
