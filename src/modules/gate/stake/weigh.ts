import { statfsSync } from "node:fs";
import type { ToolCall } from "../../../host/host.ts";
import { readCall } from "../../../host/reading.ts";
import { isNothing, WEIGHED_RULES } from "../../../machines/gate/stake.ts";
import { type Config, modeOf } from "../../../policy/config.ts";
import { LIMITS } from "../../../policy/limits.ts";
import { isWithin } from "../../../policy/paths.ts";
import type { Place } from "../../../shell/analysis.ts";
import { changesOf, effectsOf, type Run } from "../../../shell/effects.ts";
import { foldersIn } from "../../../store/folders.ts";
import { realEntry } from "../../../workspace/scan.ts";
import { Stake, Unmeasurable } from "../../../workspace/stake.ts";
import { MIB, UndoStore } from "../../../workspace/store.ts";
import { promisedBytes } from "../../../workspace/sweep.ts";
import { realPlace } from "../../../workspace/workspace.ts";
import { reachOf } from "../../undo/reach.ts";
import { addDeletions, weighedIn } from "./deletions.ts";
import { overwrittenBy } from "./overwrites.ts";
import type { Weighed } from "./wording.ts";

/** Whether a run changes only the paths that its effects name. */
function isListed(run: Run): boolean {
  const isOpen = effectsOf([run], "unknown", "rewrite", "discard", "checkout", "install", "check").length > 0;
  return !isOpen && run.via.length === 0 && (run.onlyReads || changesOf([run]).length > 0);
}

/** What the other calls of the message write. They run at the same time, so an unknown one could write anything. */
function writtenBy(siblings: readonly ToolCall[], place: Place): string[] {
  return siblings.flatMap((call) => {
    const reach = reachOf(call, place);
    if (!reach?.isWide) return reach?.paths ?? [];
    const reading = readCall(call, place);
    if (!reading || reading.isInferred || !reading.runs.every(isListed)) throw new Unmeasurable();
    return reach.paths;
  });
}

/** Whether undo can keep all of it, beside what it has promised before. */
async function fitsStore(stake: Stake, config: Config, { agentDir, root }: Place): Promise<boolean> {
  const { maxFileMb, maxCaptureMb, maxTotalMb, ignoredFiles } = config.modules.undo;
  if (modeOf(config, "undo") !== "live" || !ignoredFiles || stake.files.size > LIMITS.undoFiles) return false;
  const sizes = [...stake.files].map((path) => stake.sizeOf(path));
  if (sizes.some((size) => size > maxFileMb * MIB)) return false;
  const { bavail, bsize } = statfsSync(agentDir);
  const promised = await promisedBytes(new UndoStore(foldersIn(agentDir).undo, root));
  const room = Math.min(maxCaptureMb * MIB, maxTotalMb * MIB - promised, bavail * bsize - LIMITS.undoReserveBytes);
  const left = sizes.reduce((rest, size) => rest - size, room);
  return left >= 0 && stake.commitsFit(left);
}

async function measure(
  call: ToolCall,
  siblings: readonly ToolCall[],
  project: Place,
  config: Config,
): Promise<Weighed | undefined> {
  const place = realPlace(project);
  const { runs = [], isInferred = true } = readCall(call, place) ?? {};
  const stake = new Stake(place, AbortSignal.timeout(config.modules.undo.timeoutMs));
  const deletes = weighedIn(runs).length > 0;
  let pending: string[] = [];
  if (deletes) {
    const sharesId = config.modules.gate.customRules.some(({ id = "" }) => WEIGHED_RULES.includes(id));
    // The calls of a script overlap in ways that no message shows. Neither a guess nor a rule of the user's own is lifted.
    if (call.parentId !== undefined || isInferred || sharesId) return undefined;
    const written = writtenBy(siblings, place).map(realEntry);
    await addDeletions(stake, runs, place);
    pending = written.filter((path) => stake.scopes.some((scope) => isWithin(scope, path) || isWithin(path, scope)));
  }
  const overwritten = await overwrittenBy(stake, call, runs, place);
  if (!deletes && overwritten.length === 0) return undefined;
  for (const path of overwritten) stake.files.add(path);
  const fact = {
    files: stake.files.size,
    lines: await stake.lines(),
    commits: await stake.commits(),
    stashes: stake.stashes,
    pending: pending.length,
    copy: pending.length === 0 && (await fitsStore(stake, config, place)),
    overwrites: overwritten.length > 0,
  };
  // "All is committed" cannot be said where nothing is.
  if (isNothing(fact) && !(await stake.hasHistory())) return undefined;
  return { fact, files: [...stake.files], root: place.root };
}

/** Undefined where there is no stake to weigh or it cannot be told. The rules then go by the spelling. */
export function weigh(
  call: ToolCall,
  siblings: readonly ToolCall[],
  place: Place,
  config: Config,
): Promise<Weighed | undefined> {
  return measure(call, siblings, place, config).catch(() => undefined);
}
