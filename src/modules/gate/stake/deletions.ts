// What the runs that a rule about local loss flags would take.
import { existsSync } from "node:fs";
import { LOSE_VALUES, OVERWRITE_RULES, WEIGHED_RULES } from "../../../machines/gate/stake.ts";
import type { Part, Place } from "../../../shell/analysis.ts";
import { changesOf, type Discard, effectsOf, type Run } from "../../../shell/effects.ts";
import { isUnsure } from "../../../shell/marks.ts";
import { classOf } from "../../../shell/paths.ts";
import { realOf } from "../../../workspace/scan.ts";
import { ALL_KINDS, type Kind, type Stake, Unmeasurable } from "../../../workspace/stake.ts";
import { coveredWork } from "./overwrites.ts";

const LOOKING: readonly string[] = ["read", "show", "poll", "fetch"];

export function weighedIn(runs: readonly Run[]): Part[] {
  return runs.flatMap(({ parts }) => parts).filter(({ rule }) => WEIGHED_RULES.includes(rule));
}

function demand(condition: unknown): asserts condition {
  if (!condition) throw new Unmeasurable();
}

async function addDiscard(stake: Stake, discard: Discard): Promise<void> {
  demand(discard.isExact && discard.what !== "history");
  if (discard.what === "worktree") return stake.addReset(discard.revision);
  if (discard.what === "stashes") return stake.addStashes(discard.all);
  if (discard.what === "branches") {
    for (const name of discard.names) await stake.addBranch(name);
    return;
  }
  demand(discard.paths.every((path) => existsSync(path)));
  const kind = discard.what === "changes" ? "changed" : discard.what;
  const kinds: Kind[] = kind === "untracked" && stake.changesIgnores ? [kind, "ignored"] : [kind];
  for (const scope of discard.paths) {
    await stake.addFiles(scope, kinds);
    if (kind === "changed") await stake.addStaged(scope);
  }
}

async function addRemoved(stake: Stake, run: Run, place: Place): Promise<void> {
  const targets = weighedIn([run]).map(({ target = "" }) => target);
  const isDisposable = (path: string): boolean => ["temp", "generated"].includes(classOf(path, place));
  const others = changesOf([run])
    .map(({ path }) => path)
    .filter((path) => !isDisposable(path) || /[*?]/.test(path));
  demand([...targets, ...others].every((path) => path.startsWith("/") && !isUnsure(path) && !path.includes("[")));
  demand(targets.every((target) => existsSync(target.replace(/\/[^/]*[*?].*$/, ""))));
  for (const scope of new Set([...targets, ...others])) await stake.addFiles(scope, ALL_KINDS, true);
}

/** Where the files that a copy lands on are not known, all the work in its folder counts. */
async function addOverlay(stake: Stake, run: Run, place: Place): Promise<void> {
  const isOverlay = weighedIn([run]).every(({ rule }) => OVERWRITE_RULES.includes(rule));
  const covered = isOverlay ? await coveredWork(stake, [run], place) : [];
  for (const path of covered) stake.files.add(path);
  if (covered.length === 0) await addRemoved(stake, run, place);
}

/** Whether all that a run does is to take files or their content away. */
function onlyRemoves({ effects }: Run): boolean {
  return effects.length > 0 && effects.every((each) => each.kind === "erase" || (each.kind === "delete" && !each.to));
}

/** After a `cd` that fails, the rest runs somewhere else. After a link, `..` leads somewhere else. */
function isWhereItSeems({ cwd, words }: Run): boolean {
  const climbsBack = words.some((word) => /[^./]\/\.\.(?:\/|$)/.test(word));
  return existsSync(cwd) && !climbsBack && realOf(cwd) === cwd;
}

function changesNothing(run: Run): boolean {
  const isRoutine = run.parts.every(({ outcome }) => outcome === "allow");
  return (
    isRoutine && (run.onlyReads || run.parts.length === 0) && run.effects.every(({ kind }) => LOOKING.includes(kind))
  );
}

/** Throws unless every flagged run is plain, and nothing before it could change what it finds. */
export async function addDeletions(stake: Stake, runs: readonly Run[], place: Place): Promise<void> {
  const flagged = weighedIn(runs);
  // This rule has read the very file that it names, however the command is written.
  if (flagged.every(({ rule }) => rule === LOSE_VALUES)) {
    for (const { target = "" } of flagged) await stake.addFiles(realOf(target), ALL_KINDS);
    return demand(stake.files.size > 0);
  }
  // A doubt that belongs to no program, such as one about a variable's default, holds for all of them.
  demand(
    effectsOf(
      runs.filter(({ role }) => role === "other"),
      "unknown",
    ).length === 0,
  );
  for (const [at, run] of runs.entries()) {
    const isFlagged = weighedIn([run]).length > 0;
    const isLastFlagged = (): boolean => weighedIn(runs.slice(at + 1)).length === 0;
    const discards = effectsOf([run], "discard");
    const isMeasurable = run.isPlain && isWhereItSeems(run) && effectsOf([run], "unknown").length === 0;
    if (isMeasurable && isFlagged && discards.length > 0) {
      stake.assertOwn(realOf(run.cwd));
      for (const discard of discards) await addDiscard(stake, discard);
    } else if (isMeasurable && onlyRemoves(run)) await addRemoved(stake, run, place);
    else if (isMeasurable && isFlagged && changesOf([run]).length > 0) {
      await addOverlay(stake, run, place);
      // What it brings in is not there yet to be measured.
      return demand(isLastFlagged());
    } else if (!changesNothing(run)) return demand(!isFlagged && isLastFlagged());
  }
}
