// Works out what a restore would do to the files as they are now. It changes no file, ref or index.
import { rmSync } from "node:fs";
import { join, relative } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import type { Workspace } from "./capture.ts";
import { git } from "./git.ts";
import type { Selection } from "./history.ts";
import { ancestorsOf } from "./names.ts";
import {
  ABSENT,
  type Change,
  type Entry,
  type FileChange,
  type GitChange,
  isFileChange,
  keyOf,
  SKIPS,
  type Step,
  sameContent,
  sameEntry,
} from "./records.ts";
import { headOf, isOperationPath, isRepository, linesOf, type Repository, readRepository } from "./repository.ts";
import { listBelow, realOf, Scan } from "./scan.ts";

/** Something that a restore leaves as it is. */
export interface Left {
  change: Change;
  why: string;
}

export interface Plan {
  selection: Selection;
  /** From the present, which is saved, to the earlier state. */
  changes: Change[];
  left: Left[];
  repositories: Map<string, Repository>;
}

export const CHANGED_SINCE: string = "changed since";
const CHANGED_BETWEEN = "changed between two calls, so the earlier call's change stays";
const ONLY_COPY = "it was moved here, and may be the only copy";
const HOLDS_UNSAVED = "it may hold the only copy of what was not saved";
const ARCHIVE = /\.(tar|tgz|zip|gz|bz2|xz|zst|7z|rar|bundle|dump|sql|bak)$/i;
const REPOSITORY_IN_USE = "its repository has been used since";
const EXECUTABLE = 0o100;

/** Gives the present value of whatever a change is to. */
export async function gitValues(repository: Repository): Promise<(change: GitChange) => string> {
  const dirty = new Map(repository.dirty);
  const listed = (await git(repository.root, ["ls-files", "-s", "-z"])).split("\0");
  const index = new Map(
    listed.map((line) => [line.slice(line.indexOf("\t") + 1), line.slice(0, line.indexOf("\t") - 2)]),
  );
  return ({ type, name }) => {
    if (type === "index") return dirty.get(name)?.index ?? index.get(name) ?? "";
    if (type === "ref") return repository.refs[name] ?? "";
    return type === "head" ? headOf(repository) : repository.stash;
  };
}

/** Gives git the objects that a `git gc` may have removed. It skips those that it has, and no ref changes. */
async function unpack({ store }: Workspace, packs: Step["packs"]): Promise<void> {
  for (const { root, hash } of packs) {
    try {
      await git(root, ["unpack-objects", "-q"], { input: store.read(hash) });
    } catch {
      // Whatever needs one of its objects then fails by itself, and is named.
    }
  }
}

/** Gives each committed file its content, as a checkout would write it, through an index of our own. */
async function checkOut({ store, caps }: Workspace, changes: FileChange[]): Promise<void> {
  const byRoot = Map.groupBy(changes, ({ before }) => (before.kind === "tracked" ? before.root : undefined));
  for (const [root, tracked] of byRoot) {
    if (root === undefined) continue;
    const [index, folder] = [store.scratch(), store.scratch()];
    const env = { GIT_INDEX_FILE: index };
    const blobOf = ({ before }: FileChange): string => (before.kind === "tracked" ? before.blob : "");
    const input = tracked.map((change) => `${blobOf(change)}\t${relative(root, change.path)}\0`).join("");
    const plain = ["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"];
    await git(root, [...plain, "update-index", "-z", "--index-info"], { input, env })
      .then(() => git(root, [...plain, "checkout-index", "-a", `--prefix=${folder}/`], { env }))
      // What git could not write stays of the kind `tracked`, and is named.
      .catch(() => {});
    const scan = new Scan(store, caps);
    for (const change of tracked) {
      const entry = await scan.look(join(realOf(folder), relative(root, change.path)), true);
      if (entry.kind !== "absent") change.before = withModeOf(entry, change.after);
    }
    for (const path of [index, folder]) rmSync(path, { recursive: true, force: true });
  }
}

/** Git knows only whether a file is executable. The rest of its mode most likely outlasted the call. */
function withModeOf(entry: Entry, later: Entry): Entry {
  if (entry.kind !== "file" || later.kind !== "file") return entry;
  return (entry.mode & EXECUTABLE) === (later.mode & EXECUTABLE) ? { ...entry, mode: later.mode } : entry;
}

const hasContent = ({ kind }: Entry): boolean => kind === "file" || kind === "link";
/** Git lists no folders, so a script can make or remove one unseen. */
const isFolderOrAbsent = ({ kind }: Entry): boolean => kind === "folder" || kind === "absent";

/** Goes back through the changes to one path, for as long as each left what the next one found. */
function rewindFile(
  now: Entry,
  changes: FileChange[],
  kept?: Map<FileChange, string>,
): { target: Entry; why?: string } {
  let target = now;
  for (const change of changes.toReversed()) {
    const { before, after } = change;
    if (kept?.has(change) && sameContent(target, after)) return { target, why: kept.get(change) };
    if (before.kind === "skipped") return { target, why: `not saved: ${SKIPS[before.why]}` };
    if (before.kind === "tracked") return { target, why: "git no longer has its earlier content" };
    const isPresentFolder = target === now && now.kind === "folder";
    const isVacant = !isPresentFolder && isFolderOrAbsent(target) && isFolderOrAbsent(after);
    if (sameContent(target, after) || (isVacant && hasContent(before))) target = before;
    else if (!sameContent(target, before)) return { target, why: target === now ? CHANGED_SINCE : CHANGED_BETWEEN };
  }
  return { target };
}

function rewindGit(now: string, changes: GitChange[]): { target: string; why?: string } {
  let target = now;
  for (const { type, before, after } of changes.toReversed()) {
    if (target === after) target = before;
    else if (type === "stash") {
      // Later stashes stay, and so do those that the call made. The ones that it dropped come back on top.
      const dropped = linesOf(before).filter((line) => !linesOf(after).includes(line));
      target = [...new Set([...linesOf(target), ...dropped])].join("\n");
    } else if (target !== before) return { target, why: target === now ? CHANGED_SINCE : CHANGED_BETWEEN };
  }
  return { target };
}

/** The files that a step moved, and that would not come back at their old place. */
function strandedIn(step: FileChange[], comesBack: (path: string) => boolean): FileChange[] {
  const sources = new Set(
    step.flatMap(({ path, before }) => (before.kind === "file" && comesBack(path) ? [before.hash] : [])),
  );
  return step.filter(({ moved, after }) => moved && after.kind === "file" && !sources.has(after.hash));
}

/** What is gone without a copy may live on in a new file of the same step, or in an archive that any step made. */
function heirsIn(byStep: FileChange[][]): FileChange[] {
  const isLost = ({ before, after }: FileChange): boolean => before.kind === "skipped" && after.kind === "absent";
  const isOutput = ({ before }: FileChange): boolean => before.kind === "skipped" && before.why === "generated";
  if (!byStep.flat().some(isLost)) return [];
  return byStep.flatMap((step) => {
    const made = step.filter(({ before, after }) => before.kind === "absent" && after.kind === "file");
    const losesWork = step.some((change) => isLost(change) && !isOutput(change));
    return losesWork ? made : made.filter(({ path }) => ARCHIVE.test(path));
  });
}

const gitFolderOf = (path: string): string | undefined => /^.*?\/\.git(?=\/|$)/.exec(path)?.[0];

/** Later commits need the objects of earlier ones, so a `.git` folder is removed whole or not at all. */
function spareRepositories(planned: Map<string, FileChange>, plan: Plan): void {
  const inUse = new Set(plan.left.map(({ change }) => gitFolderOf(keyOf(change))));
  for (const [path, change] of planned) {
    const folder = gitFolderOf(path);
    if (folder === undefined || !inUse.has(folder) || change.after.kind !== "absent") continue;
    planned.delete(path);
    if (path === folder) plan.left.push({ change, why: REPOSITORY_IN_USE });
  }
}

async function planFiles(workspace: Workspace, byStep: FileChange[][], plan: Plan): Promise<void> {
  const { store, caps } = workspace;
  // The present state is saved however much it is, as long as the disk has room.
  const scan = new Scan(store, { ...caps, maxCaptureMb: caps.maxTotalMb });
  const planned = new Map<string, FileChange>();
  const paths = new Map<string, { now: Entry; changes: FileChange[] }>();
  for (const [path, changes] of Map.groupBy(byStep.flat(), keyOf))
    paths.set(path, { now: await scan.look(path, true), changes });
  const comesBack = (path: string): boolean => {
    const { now = ABSENT, changes = [] } = paths.get(path) ?? {};
    return now.kind !== "skipped" && rewindFile(now, changes).why === undefined;
  };
  const kept = new Map(heirsIn(byStep).map((change) => [change, HOLDS_UNSAVED]));
  for (const change of byStep.flatMap((step) => strandedIn(step, comesBack))) kept.set(change, ONLY_COPY);
  const goesAway = (path: string): boolean => {
    const known = paths.get(path);
    return known !== undefined && rewindFile(known.now, known.changes, kept).target.kind === "absent";
  };
  /** A folder that no call is known to have made gives way to a deleted file, if it will hold nothing. */
  const givesWay = (folder: string, changes: FileChange[]): boolean =>
    changes.at(-1)?.after.kind === "absent" &&
    hasContent(rewindFile(ABSENT, changes, kept).target) &&
    listBelow(folder, LIMITS.undoFiles)?.every(goesAway) === true;
  for (const [path, { now, changes }] of paths) {
    const last = changes.at(-1) as FileChange;
    const start = now.kind === "folder" && givesWay(path, changes) ? ABSENT : now;
    const { target, why } = rewindFile(start, changes, kept);
    if (now.kind === "skipped" && last.before.kind !== "skipped") {
      plan.left.push({ change: last, why: `its present content cannot be saved: ${SKIPS[now.why]}` });
      continue;
    }
    if (why) plan.left.push({ change: last, why });
    if (!sameEntry(now, target)) planned.set(path, { type: "file", path, before: now, after: target });
  }
  spareRepositories(planned, plan);
  // The folders that have to be made are part of the restore, so that a redo removes them again.
  for (const { path, after } of [...planned.values()]) {
    for (const folder of after.kind === "absent" ? [] : ancestorsOf(path)) {
      const known = planned.get(folder);
      if (known && known.after.kind !== "absent") break;
      const before = known?.before ?? (await scan.look(folder, false));
      if (before.kind === "folder") planned.delete(folder);
      else if (known || before === ABSENT) {
        planned.set(folder, {
          type: "file",
          path: folder,
          before,
          after: { kind: "folder", mode: 0o777 & ~process.umask() },
        });
        continue;
      }
      break;
    }
  }
  plan.changes.push(...planned.values());
}

async function planGit(root: string, all: GitChange[], plan: Plan): Promise<void> {
  const repository = isRepository(root) && (await readRepository(root).catch(() => undefined));
  if (!repository) return void plan.left.push(...all.map((change) => ({ change, why: SKIPS["no-git"] })));
  plan.repositories.set(root, repository);
  const presentOf = await gitValues(repository);
  const heads = all.filter(({ type }) => type === "head");
  const headStays = heads.length > 0 && rewindGit(headOf(repository), heads).why === CHANGED_SINCE;
  for (const changes of Map.groupBy(all, keyOf).values()) {
    const last = changes.at(-1) as GitChange;
    const now = presentOf(last);
    const { target, why } = rewindGit(now, changes);
    // The index and the branch that is checked out go back with HEAD or not at all.
    if (headStays && last.type === "index") continue;
    const isInUse =
      repository.elsewhere.includes(last.name) ||
      (last.name === repository.branch && (headStays || heads.length === 0));
    if (last.type === "ref" && isInUse && target !== now)
      plan.left.push({ change: last, why: "it has been checked out since" });
    else {
      if (why) plan.left.push({ change: last, why });
      if (target !== now) plan.changes.push({ ...last, before: now, after: target });
    }
  }
}

/** The state of a merge or a rebase fits only the HEAD that it was saved with. Aborting it would drop later commits. */
function spareOperation(plan: Plan): void {
  if (!plan.left.some(({ change }) => change.type === "head" || change.type === "ref")) return;
  const own = new Set(plan.changes.filter((change) => isOperationPath(keyOf(change))));
  const [first] = own;
  if (first) plan.left.push({ change: first, why: "HEAD has moved since" });
  plan.changes = plan.changes.filter((change) => !own.has(change));
}

export async function planRestore(workspace: Workspace, selection: Selection): Promise<Plan> {
  const plan: Plan = { selection, changes: [], left: [], repositories: new Map() };
  const byStep = selection.steps.map(({ changes }) => structuredClone(changes));
  await unpack(
    workspace,
    selection.steps.flatMap(({ packs }) => packs),
  );
  for (const changes of byStep) await checkOut(workspace, changes.filter(isFileChange));
  const all = byStep.flat();
  await planFiles(
    workspace,
    byStep.map((changes) => changes.filter(isFileChange)),
    plan,
  );
  const ofGit = all.filter((change) => !isFileChange(change)) as GitChange[];
  for (const [root, changes] of Map.groupBy(ofGit, (change) => change.root)) await planGit(root, changes, plan);
  spareOperation(plan);
  return plan;
}
