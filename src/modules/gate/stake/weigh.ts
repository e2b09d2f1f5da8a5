import { statfsSync } from "node:fs";
import { dirname } from "node:path";
import type { ToolCall } from "../../../host/host.ts";
import { readCall } from "../../../host/reading.ts";
import { isNothing, type UsersStake, WEIGHED_RULES } from "../../../machines/gate/stake.ts";
import { type Config, modeOf } from "../../../policy/config.ts";
import { LIMITS } from "../../../policy/limits.ts";
import type { Place } from "../../../shell/analysis.ts";
import { foldersIn } from "../../../store/folders.ts";
import { statOf } from "../../../workspace/disk.ts";
import type { Ownership } from "../../../workspace/ownership.ts";
import { repositoryOf } from "../../../workspace/repository.ts";
import { Stake } from "../../../workspace/stake.ts";
import { MIB, UndoStore } from "../../../workspace/store.ts";
import { promisedBytes } from "../../../workspace/sweep.ts";
import { realPlace } from "../../../workspace/workspace.ts";
import { installedFolderOf, isGenerated } from "../../../workspace/worth.ts";
import { reachOf } from "../../undo/reach.ts";
import { addDeletions, addDoubted, weighedIn } from "./deletions.ts";
import { overwrittenBy } from "./overwrites.ts";
import { removedWork } from "./removals.ts";
import type { Weighed } from "./wording.ts";

/** Whether undo can keep all of it, beside what it has promised before. */
async function fitsStore(stake: Stake, config: Config, { agentDir, root }: Place): Promise<boolean> {
  const { maxFileMb, maxCaptureMb, maxTotalMb, ignoredFiles } = config.modules.undo;
  if (modeOf(config, "undo") !== "live" || stake.files.size > LIMITS.undoFiles) return false;
  if (!ignoredFiles && [...stake.files].some((path) => stake.kinds.get(path) === "ignored")) return false;
  const sizes = [...stake.files].map((path) => statOf(path)?.size ?? 0);
  if (sizes.some((size) => size > maxFileMb * MIB)) return false;
  const { bavail, bsize } = statfsSync(agentDir);
  const promised = await promisedBytes(new UndoStore(foldersIn(agentDir).undo, root));
  const room = Math.min(maxCaptureMb * MIB, maxTotalMb * MIB - promised, bavail * bsize - LIMITS.undoReserveBytes);
  const left = sizes.reduce((rest, size) => rest - size, room);
  return left >= 0 && stake.history.commitsFit(left);
}

async function usersPartOf(stake: Stake, ownership: Ownership, place: Place): Promise<[UsersStake, string[]]> {
  const { versions } = ownership;
  // Undo keeps no record of new output, so that in a folder of the agent's own making goes with the folder.
  const isOwnOutput = (path: string): boolean => {
    const isOutput = stake.kinds.get(path) === "ignored" ? isGenerated(path, place) : installedFolderOf(path);
    return Boolean(isOutput) && !versions.hasSeen(path) && versions.isInMadeFolder(path);
  };
  const paths = [...stake.files].filter((path) => !isOwnOutput(path));
  const files = [...(await ownership.usersFiles(paths, [...stake.staged])).keys()];
  const commits = await ownership.usersCommits(await stake.history.commits());
  let stashes = 0;
  for (const parts of await stake.history.stashCommits())
    if ((await ownership.usersCommits(parts)).length > 0) stashes++;

  // Of another repository nothing was read, so any of its files may be a tracked one.
  const folders = [...Map.groupBy(files, dirname).values()];
  const isElsewhere = ([path = ""]: string[]): boolean => (repositoryOf(path, place) ?? place.root) !== place.root;
  const changed = files.filter((path) => stake.kinds.get(path) === "changed");
  const tracked = new Set([...changed, ...folders.filter(isElsewhere).flat()]).size;
  return [{ files: files.length, tracked, commits: commits.length, stashes }, files];
}

/** Without `owning`, undo is off, and nothing is known to be the agent's. */
async function measure(
  call: ToolCall,
  siblings: readonly ToolCall[],
  project: Place,
  config: Config,
  owning?: () => Promise<Ownership>,
): Promise<Weighed | undefined> {
  const place = realPlace(project);
  const reading = readCall(call, place);
  if (!reading) return undefined;
  const { runs, isInferred } = reading;
  const signal = AbortSignal.timeout(config.modules.undo.timeoutMs);
  const stake = new Stake(place, signal);
  const deletes = weighedIn(runs).length > 0;
  const sharesId = config.modules.gate.customRules.some(({ id = "" }) => WEIGHED_RULES.includes(id));
  // The calls of a script overlap in ways that no message shows. Neither a guess nor a rule of the user's own is lifted.
  const mayLift = call.parentId === undefined && !isInferred && !sharesId;
  if (deletes && !mayLift) return undefined;

  const runsOf = (sibling: ToolCall) => readCall(sibling, place)?.runs ?? [];
  if (deletes) await addDeletions(stake, runs, siblings.flatMap(runsOf), place);
  const written = deletes ? siblings.flatMap((sibling) => reachOf(sibling, place)?.paths ?? []) : [];
  const pending = written.filter((path) => stake.reaches(path)).length;
  const doubted = mayLift && owning ? await addDoubted(stake, runs, place) : [];
  const overwritten = await overwrittenBy(stake, runs, place);
  // No rule asks about these by spelling, so what cannot be measured goes on as it would have.
  const removed = owning ? [...(await removedWork(reading, place, owning, signal).catch(() => []))] : [];
  if (!deletes && doubted.length + overwritten.length + removed.length === 0) return undefined;
  for (const path of overwritten) stake.files.add(path);
  for (const [path, kind] of removed) stake.add(path, kind);

  const [users, usersFiles] = owning ? await usersPartOf(stake, await owning(), place) : [];
  const fact = {
    files: stake.files.size,
    lines: await stake.lines(),
    commits: await stake.history.commitCount(),
    stashes: stake.history.stashes.size,
    pending,
    copy: pending === 0 && (await fitsStore(stake, config, place)),
    overwrites: overwritten.length > 0,
    ...(removed.length > 0 && { removes: true }),
    ...(users && { users }),
  };
  // "All is committed" cannot be said where nothing is.
  if (isNothing(fact) && !(await stake.hasHistory())) return undefined;
  return { fact, files: [...stake.files], usersFiles, doubted, root: place.root };
}

/** Undefined where there is no stake to weigh or it cannot be told. The rules then go by the spelling. */
export function weigh(...given: Parameters<typeof measure>): Promise<Weighed | undefined> {
  return measure(...given).catch(() => undefined);
}
