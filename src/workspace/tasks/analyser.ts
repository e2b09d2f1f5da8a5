// The shell analyser, with the project's files behind it.
import { LRUCache } from "lru-cache";
import type { Analysis, LocalPolicy, Place } from "../../shell/analysis.ts";
import {
  analyseCommand as analyse,
  analysePath as analyseAccess,
  analysePatch as analyseChanges,
  type Circumstances,
  isStop,
  weightOf,
} from "../../shell/index.ts";
import { SHELL_LIMITS } from "../../shell/limits.ts";
import { diskProject } from "./project.ts";

export * from "../../shell/index.ts";
export { afterEdits, afterWrite } from "./pending.ts";

/** Several modules ask about each command. A judgment is kept for as long as all that it asked of the disk holds. */
const judgments = new LRUCache<string, { isUnchanged(): boolean; analysis: Analysis }>({
  max: SHELL_LIMITS.cachedScripts,
});

function analyseOnDisk(command: string, place: Place, policy: LocalPolicy, circumstances: Circumstances): Analysis {
  const { folder, isElsewhere } = circumstances;
  const { customRules, disabledRules, skipCommands } = policy;
  const key = JSON.stringify([command, place, folder, isElsewhere, customRules, disabledRules, skipCommands]);
  const kept = judgments.get(key);
  // The past does not change.
  if (kept && (place.asOf !== undefined || kept.isUnchanged())) return kept.analysis;
  const project = diskProject(place.asOf);
  const analysis = analyse(command, place, policy, project, { folder, isElsewhere });
  judgments.set(key, { isUnchanged: project.isUnchanged, analysis });
  return analysis;
}

/** Judges a command and the scripts that it runs. The result may be shared, and must not be changed. Never throws. */
export function analyseCommand(
  command: string,
  place: Place,
  policy: LocalPolicy,
  circumstances: Circumstances = {},
): Analysis {
  const now = analyseOnDisk(command, place, policy, circumstances);
  if (!circumstances.written?.size) return now;
  const later = analyse(command, place, policy, diskProject(place.asOf), circumstances);
  // The write may be refused or come too late, and then the old script runs.
  const isStopped = now.parts.some((part) => part.via && isStop(part));
  return isStopped && weightOf(now) > weightOf(later) ? now : later;
}

/** Judges what a file tool does to a path. `content` is what a write puts in place of the file. Never throws. */
export function analysePath(
  access: Parameters<typeof analyseAccess>[0],
  path: string,
  place: Place,
  policy: LocalPolicy,
  content?: string,
): Analysis {
  return analyseAccess(access, path, place, policy, diskProject(place.asOf), content);
}

/** Judges the changes that a patch makes. Never throws. */
export function analysePatch(patch: string, place: Place, policy: LocalPolicy, circumstances: Circumstances): Analysis {
  return analyseChanges(patch, place, policy, diskProject(place.asOf), circumstances);
}
