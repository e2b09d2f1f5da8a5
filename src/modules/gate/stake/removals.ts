// The user's work that a call deletes or wholly replaces, where its spelling gives no rule a reason to ask.
import { lstatSync, type Stats } from "node:fs";
import type { Reading } from "../../../host/reading.ts";
import { LIMITS } from "../../../policy/limits.ts";
import { isWithin } from "../../../policy/paths.ts";
import type { Place } from "../../../shell/analysis.ts";
import { changesOf, effectsOf, type FileEffect, ownRuns, type Run } from "../../../shell/effects.ts";
import { portable } from "../../../shell/links.ts";
import { classOf } from "../../../shell/paths.ts";
import { committedContents, contentOf } from "../../../workspace/contents.ts";
import { dropsMostOf, linesNotIn } from "../../../workspace/lines.ts";
import type { Ownership, UsersShare } from "../../../workspace/ownership.ts";
import { realEntry, realOf } from "../../../workspace/scan.ts";
import { filesAt, type Kind } from "../../../workspace/stake.ts";
import { repositoryOf, uncommittedAt } from "../../../workspace/uncommitted.ts";
import { isLockFile } from "../../../workspace/worth.ts";
import { matchesOf } from "../../undo/reach.ts";
import { weighedIn } from "./deletions.ts";

interface Removal {
  path: string;
  stats: Stats;
  /** What takes the file's place, with marks for what is not known. Left out, the file goes. */
  replacement?: Buffer | undefined;
}

const UNKNOWN_TEXT = /^[\s\ufdd0-\ufdd4]*$/;
const EXECUTABLE = 0o100;

function replacementOf({ kind, path, from }: FileEffect, run: Run, reading: Reading): Buffer | undefined {
  if (kind !== "replace") return undefined;
  const text = (reading.command === undefined ? run.input : reading.written.get(portable(path))) ?? "";
  const copied = from !== undefined && UNKNOWN_TEXT.test(text) ? contentOf(from) : undefined;
  return copied ?? Buffer.from(text);
}

/** A file that the call copies or moves lives on, and one that it reads and writes anew is only edited. */
function livesOn({ kind, path, to }: FileEffect, { runs }: Reading): boolean {
  if (kind === "replace" && effectsOf(runs, "read").some((each) => each.path === path)) return true;
  const heir = to ?? changesOf(runs).find(({ from }) => from === path)?.path;
  return heir !== undefined && !effectsOf(runs, "delete").some((each) => !each.to && isWithin(each.path, heir));
}

function removalsBy(run: Run, reading: Reading, place: Place): Removal[] {
  const effects = effectsOf([run], "delete", "erase", "replace").filter((effect) => !livesOn(effect, reading));
  return effects.flatMap((effect) => {
    const isDeleted = effect.kind === "delete";
    return (isDeleted ? matchesOf(effect.path) : [effect.path]).flatMap((named) => {
      const path = isDeleted ? realEntry(named) : realOf(named);
      const isWork = classOf(portable(path), place) === "project" && !isLockFile(path);
      const stats = isWork ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
      const isTaken = stats?.isDirectory() ? isDeleted && effect.isTree : stats?.isFile();
      return stats && isTaken ? { path, stats, replacement: replacementOf(effect, run, reading) } : [];
    });
  });
}

/** Most rewrites that keep every line need neither git nor undo's history. */
function mayLoseLines({ path, stats, replacement }: Removal): boolean {
  if (!replacement || stats.size > LIMITS.undoDiffBytes) return true;
  return linesNotIn(contentOf(path) ?? Buffer.of(), replacement).length > 0;
}

/** An ignored program was built, and an ignored file that takes a program's output is that program's. */
function isOutput({ stats, replacement }: Removal, kind: Kind): boolean {
  if (kind !== "ignored") return false;
  return replacement ? UNKNOWN_TEXT.test(replacement.toString()) : (stats.mode & EXECUTABLE) !== 0;
}

/** The files that git could not give back. Of a folder, the ignored ones are taken for output. */
async function uncommittedIn(root: string | undefined, removals: Removal[], signal: AbortSignal) {
  if (root === undefined)
    return removals.flatMap(({ path }) => filesAt(path)).map((path) => [path, "untracked"] as const);
  const pathsOf = (areFiles: boolean): string[] =>
    removals.filter(({ stats }) => stats.isFile() === areFiles).map(({ path }) => path);
  return [
    ...(await uncommittedAt(root, pathsOf(true), { withIgnored: true, signal })),
    ...(await uncommittedAt(root, pathsOf(false), { withIgnored: false, signal })),
  ];
}

async function takesUsersLines(
  { path, stats, replacement }: Removal,
  share: UsersShare,
  root: string | undefined,
  ownership: Ownership,
): Promise<boolean> {
  const content = stats.size <= LIMITS.undoDiffBytes ? contentOf(path) : undefined;
  if (!replacement || !content || content.includes(0)) return true;
  const committed = root === undefined ? undefined : (await committedContents(root, [path])).get(path);
  return dropsMostOf(ownership.usersLines(share, content, committed), content, [replacement]);
}

/** `owning` is called only if the call takes anything. A project's own script is taken to clear its own output. */
export async function removedWork(
  reading: Reading,
  place: Place,
  owning: () => Promise<Ownership>,
  signal: AbortSignal,
): Promise<Map<string, Kind>> {
  const work = new Map<string, Kind>();
  const unflagged = ownRuns(reading.runs).filter((run) => weighedIn([run]).length === 0);
  const all = unflagged.flatMap((run) => removalsBy(run, reading, place)).filter(mayLoseLines);
  if (all.length === 0) return work;

  const ownership = await owning();
  const named = new Map(all.filter(({ stats }) => stats.isFile()).map((removal) => [removal.path, removal]));
  const shares = await ownership.usersFiles([...named.keys()]);
  const removals = all.filter(({ path }) => !named.has(path) || shares.has(path));
  for (const [root, own] of Map.groupBy(removals, ({ path }) => repositoryOf(path, place))) {
    const uncommitted = new Map<string, Kind>(await uncommittedIn(root, own, signal));
    const inFolders = [...uncommitted.keys()].filter((path) => !named.has(path) && classOf(path, place) === "project");
    for (const path of (await ownership.usersFiles(inFolders)).keys()) work.set(path, uncommitted.get(path) as Kind);
    for (const removal of own) {
      const [kind, share] = [uncommitted.get(removal.path), shares.get(removal.path)];
      if (!kind || !share || isOutput(removal, kind)) continue;
      if (await takesUsersLines(removal, share, root, ownership)) work.set(removal.path, kind);
    }
  }
  return work;
}
