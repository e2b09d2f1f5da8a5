// The user's work that a call deletes or wholly replaces, where its spelling gives no rule a reason to ask.
import type { Stats } from "node:fs";
import { dirname, join } from "node:path";
import type { Reading } from "../../../host/reading.ts";
import { LIMITS } from "../../../policy/limits.ts";
import { isWithin } from "../../../policy/paths.ts";
import type { Place } from "../../../shell/analysis.ts";
import { changesOf, effectsOf, type FileEffect, ownRuns, type Run } from "../../../shell/effects.ts";
import { portable } from "../../../shell/links.ts";
import { classOf } from "../../../shell/paths.ts";
import { committedContents } from "../../../workspace/contents.ts";
import { contentOf, realEntry, realOf, statOf } from "../../../workspace/disk.ts";
import { gitRecords } from "../../../workspace/git.ts";
import { linesNotIn } from "../../../workspace/lines.ts";
import { gitNameOf, pathsOf } from "../../../workspace/names.ts";
import type { Ownership, UsersShare } from "../../../workspace/ownership.ts";
import { repositoryOf } from "../../../workspace/repository.ts";
import { filesAt, type Kind } from "../../../workspace/stake.ts";
import { isLockFile } from "../../../workspace/worth.ts";
import { matchesOf } from "../../undo/reach.ts";
import { weighedIn } from "./deletions.ts";

interface Removal {
  path: string;
  stats: Stats;
  /** What takes the file's place, with marks for what is not known. Left out, the file goes. */
  replacement?: Buffer | undefined;
}

const STATUS = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules"];
const KINDS: Readonly<Record<string, Kind>> = { "??": "untracked", "!!": "ignored" };
const UNKNOWN_TEXT = /^[\s\ufdd0-\ufdd4]*$/;
const EXECUTABLE = 0o100;
/** Programs write their output under these names, and people keep their own files under them too. */
const SPARE_NAME = /(?<=\/)\.?te?mp(?=\/|$)|\.bak$/gi;

const isOfProject = (path: string, place: Place): boolean => classOf(portable(path), place) === "project";

function mayBeWork(path: string, place: Place): boolean {
  const plain = isWithin(place.root, path) ? place.root + path.slice(place.root.length).replace(SPARE_NAME, "_") : path;
  return isOfProject(plain, place) && !isLockFile(path);
}

function replacementOf({ kind, path, from }: FileEffect, run: Run, reading: Reading): Buffer | undefined {
  if (kind !== "replace") return undefined;
  const text = (reading.command === undefined ? run.input : reading.written.get(portable(path))) ?? "";
  const copied = from !== undefined && UNKNOWN_TEXT.test(text) ? contentOf(from) : undefined;
  return copied ?? Buffer.from(text);
}

/** A file that the call copies or moves lives on, and one that it reads and writes anew is only edited. */
function livesOn({ kind, path, to }: FileEffect, { runs }: Reading): boolean {
  if (kind === "replace" && pathsOf(effectsOf(runs, "read")).includes(path)) return true;
  const heir = to ?? changesOf(runs).find(({ from }) => from === path)?.path;
  const deleted = effectsOf(runs, "delete").filter((each) => !each.to);
  return heir !== undefined && !deleted.some((each) => isWithin(each.path, heir));
}

function removalsBy(run: Run, reading: Reading, place: Place): Removal[] {
  const effects = effectsOf([run], "delete", "erase", "replace").filter((effect) => !livesOn(effect, reading));
  const isWeighed = weighedIn([run]).length > 0;
  return effects.flatMap((effect) => {
    const isDeleted = effect.kind === "delete";
    const paths = isDeleted ? matchesOf(effect.path).map(realEntry) : [realOf(effect.path)];
    const isWork = (path: string): boolean => {
      if (isOfProject(path, place)) return !isWeighed && !isLockFile(path);
      return isDeleted && mayBeWork(path, place);
    };
    return paths.filter(isWork).flatMap((path) => {
      const stats = statOf(path);
      const isTaken = stats?.isDirectory() ? isDeleted && effect.isTree : stats?.isFile();
      return stats && isTaken ? { path, stats, replacement: replacementOf(effect, run, reading) } : [];
    });
  });
}

/** The files that the agent has moved from the project's work to a place for output, and that the runs delete there. */
function straysIn(stays: (path: string) => boolean, { versions }: Ownership, place: Place): Map<string, Removal> {
  const strays = new Map<string, Removal>();
  for (const [path, from] of versions.movedFrom) {
    if (stays(path) || isOfProject(path, place)) continue;
    const stats = mayBeWork(from, place) && statOf(path);
    if (stats) strays.set(path, { path, stats });
  }
  return strays;
}

/** Most rewrites that keep every line need neither git nor undo's history. */
function mayLoseLines({ path, stats, replacement }: Removal): boolean {
  if (!replacement || stats.size > LIMITS.undoDiffBytes) return true;
  return linesNotIn(contentOf(path) ?? Buffer.of(), replacement).length > 0;
}

/**
 * An ignored program was built, and an ignored file that takes a program's output is that program's. So is one that
 * has appeared under a spare name during the session, of which undo keeps no record.
 */
function isOutput({ path, stats, replacement }: Removal, kind: Kind, { versions }: Ownership, place: Place): boolean {
  if (kind !== "ignored") return false;
  if (!isOfProject(path, place) && !versions.hasSeen(path) && stats.mtimeMs > versions.since) return true;
  return replacement ? UNKNOWN_TEXT.test(replacement.toString()) : (stats.mode & EXECUTABLE) !== 0;
}

/** The files that git could not give back. To ask about a few paths is far quicker than to read a large repository whole. */
async function uncommittedIn(root: string | undefined, removals: Removal[], signal: AbortSignal) {
  const kinds = new Map<string, Kind>();
  if (root === undefined) {
    for (const file of removals.flatMap(({ path }) => filesAt(path))) kinds.set(file, "untracked");
    return kinds;
  }
  for (const [areFiles, own] of Map.groupBy(removals, ({ stats }) => stats.isFile())) {
    const names = own.map(({ path }) => gitNameOf(root, path));
    // Of a folder, the ignored files are taken for output.
    const args = [...STATUS, ...(areFiles ? ["--ignored"] : []), "--", ...names];
    for (const line of await gitRecords(root, args, { signal }))
      kinds.set(join(root, line.slice(3)), KINDS[line.slice(0, 2)] ?? "changed");
  }
  return kinds;
}

async function takesUsersLines(
  { path, stats, replacement }: Removal,
  share: UsersShare,
  ownership: Ownership,
  stays: (path: string) => boolean,
): Promise<boolean> {
  const content = stats.size <= LIMITS.undoDiffBytes ? contentOf(path) : undefined;
  // A backup loses nothing while the file that it was made from has the user's lines.
  const originals = pathsOf(share).filter((each) => each !== path && stays(each));
  const heirs = [replacement, ...originals.map(contentOf)].filter((text) => text !== undefined);
  if (heirs.length === 0 || !content || content.includes(0)) return true;
  const committed = await committedContents(dirname(path), [path, ...originals]);
  return ownership.dropsUsersLines(share, content, Buffer.concat([...committed.values()]), heirs);
}

/** `owning` is called only if the call takes anything. A project's own script is taken to clear its own output. */
export async function removedWork(
  reading: Reading,
  place: Place,
  owning: () => Promise<Ownership>,
  signal: AbortSignal,
): Promise<Map<string, Kind>> {
  const work = new Map<string, Kind>();
  const runs = ownRuns(reading.runs);
  const all = runs.flatMap((run) => removalsBy(run, reading, place)).filter(mayLoseLines);
  const deletions = effectsOf(runs, "delete").filter((effect) => !livesOn(effect, reading));
  if (all.length + deletions.length === 0) return work;

  const ownership = await owning();
  const deleted = pathsOf(deletions).flatMap(matchesOf).map(realEntry);
  const taken = pathsOf(all).concat(deleted);
  const stays = (path: string): boolean => !taken.some((each) => isWithin(each, path));
  const strays = straysIn(stays, ownership, place);
  for (const [path, share] of await ownership.usersFiles([...strays.keys()]))
    if (await takesUsersLines(strays.get(path) as Removal, share, ownership, stays)) work.set(path, "untracked");

  const named = new Set(pathsOf(all.filter(({ stats }) => stats.isFile())));
  const shares = await ownership.usersFiles([...named]);
  const removals = all.filter(({ path }) => !named.has(path) || shares.has(path));
  const isWorkInFolder = (path: string): boolean => !named.has(path) && mayBeWork(path, place);
  for (const [root, own] of Map.groupBy(removals, ({ path }) => repositoryOf(path, place))) {
    const uncommitted = await uncommittedIn(root, own, signal);
    const inFolders = await ownership.usersFiles([...uncommitted.keys()].filter(isWorkInFolder));
    for (const path of inFolders.keys()) work.set(path, uncommitted.get(path) as Kind);
    for (const removal of own) {
      const [kind, share] = [uncommitted.get(removal.path), shares.get(removal.path)];
      if (!kind || !share || isOutput(removal, kind, ownership, place)) continue;
      if (await takesUsersLines(removal, share, ownership, stays)) work.set(removal.path, kind);
    }
  }
  return work;
}
