// What the runs that a rule about local loss flags would take.
import { existsSync } from "node:fs";
import { LOSE_VALUES, MAY_LOSE_WORK, OVERWRITE_RULES, WEIGHED_RULES } from "../../../machines/gate/stake.ts";
import type { Part, Place } from "../../../shell/analysis.ts";
import { changesOf, type Discard, effectsOf, type FileEffect, isPattern, type Run } from "../../../shell/effects.ts";
import { isUnsure, UNSURE } from "../../../shell/marks.ts";
import { classOf } from "../../../shell/paths.ts";
import { changesStashes, isGit, onlySwitches, stashedBy, switchOf } from "../../../shell/programs/git-requests.ts";
import { climbsBack, misleads } from "../../../shell/requests.ts";
import { realOf } from "../../../workspace/disk.ts";
import { demand } from "../../../workspace/history-stake.ts";
import { isIgnoreFile, pathsOf } from "../../../workspace/names.ts";
import { ALL_KINDS, type Kind, type Stake } from "../../../workspace/stake.ts";
import { coveredWork } from "./overwrites.ts";

/** A path that is spelled so means itself, so if nothing is there, nothing is lost. */
const PLAIN_PATH = /^[\p{L}\p{N}_./@+ -]+$/u;

export function weighedIn(runs: readonly Run[]): Part[] {
  return runs.flatMap(({ parts }) => parts).filter(({ rule }) => WEIGHED_RULES.includes(rule));
}

const isUnderstood = (run: Run): boolean => effectsOf([run], "unknown").length === 0;
const isTold = (path: string): boolean => existsSync(path) || PLAIN_PATH.test(path);

async function addDiscard(stake: Stake, discard: Discard): Promise<void> {
  demand(discard.isExact && discard.what !== "history");
  if (discard.what === "worktree") return stake.addReset(discard.revision, discard.switches);
  if (discard.what === "stashes") return stake.history.addStashes(discard.position);
  if (discard.what === "branches") {
    for (const name of discard.names) await stake.history.addBranch(name, discard.movesTo);
    return;
  }
  demand(discard.paths.every((path) => isTold(path.replaceAll("*", ""))));
  const kind = discard.what === "changes" ? "changed" : discard.what;
  const kinds: Kind[] = kind === "untracked" && stake.changesIgnores ? [kind, "ignored"] : [kind];
  for (const scope of discard.paths) await stake.addPathspec(scope, kinds);
}

/** The last of the `earlier` runs to change the stashes, if it stashes all changes and `run` drops the newest stash. */
function stashDroppedBy(run: Run, earlier: readonly Run[]): Run | undefined {
  const dropsNewest = (each: Discard): boolean => each.what === "stashes" && each.position === 0 && each.isExact;
  const last = earlier.findLast(changesStashes);
  const isOwn = last?.isPlain && last.cwd === run.cwd && stashedBy(last) !== undefined;
  return isOwn && effectsOf([run], "discard").some(dropsNewest) ? last : undefined;
}

function addFreshStash(stake: Stake, stashing: Run, runs: readonly Run[]): Promise<void> {
  const kinds: Kind[] = stashedBy(stashing) === "untracked" ? ["changed", "untracked"] : ["changed"];
  const isFirst = runs.slice(0, runs.indexOf(stashing)).every(({ onlyReads }) => onlyReads);
  return stake.addFreshStash(kinds, isFirst && !stashing.exitHiddenBy);
}

/** A switch that can fail unnoticed, or that may be of another repository, leaves the branch unknown. */
function followSwitch(stake: Stake, run: Run, { root }: Place): void {
  const { branch, detaches } = switchOf(run) ?? {};
  const isSure = run.isPlain && !run.exitHiddenBy && run.cwd === root && isUnderstood(run);
  if (branch !== undefined) stake.history.switchTo(isSure && !detaches ? branch : UNSURE);
}

/** A rule's target may be only a word of the command, such as a patch. Then the files that the run changes are meant. */
function targetsOf(run: Run): string[] {
  const targets = weighedIn([run]).map(({ target = "" }) => target);
  if (targets.every((target) => target.startsWith("/")) && !isGit(run)) return targets;
  const paths = pathsOf(changesOf([run]));
  demand(paths.every(existsSync) && effectsOf([run], "rewrite").length === 0);
  return paths;
}

async function addRemoved(stake: Stake, run: Run, place: Place): Promise<void> {
  const targets = targetsOf(run);
  const counts = (path: string): boolean => /[*?]/.test(path) || !["temp", "generated"].includes(classOf(path, place));
  const changed = pathsOf(changesOf([run])).filter(counts);
  const scopes = new Set([...targets, ...changed]);
  for (const path of scopes) demand(/^\/[^[]*$/.test(path) && !isUnsure(path));
  for (const target of targets) demand(isTold(target.replace(/\/[^/]*[*?].*$/, "")));
  for (const scope of scopes) await stake.addFiles(scope, ALL_KINDS, true);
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
function isWhereItSeems(run: Run): boolean {
  return existsSync(run.cwd) && !climbsBack(run) && realOf(run.cwd) === run.cwd;
}

/** Whether it takes what it seems to. How often it runs changes nothing, unless it counts back from the present. */
function runsAsWritten(run: Run, runs: readonly Run[]): boolean {
  const isCounted = (each: Discard): boolean =>
    each.what === "stashes" ||
    ("revision" in each && !!each.revision) ||
    ("movesTo" in each && /[~^@]/.test(each.movesTo ?? ""));
  const isRepeatable =
    run.form.repeatable === true &&
    run.via.length === 0 &&
    !runs.some(misleads) &&
    !effectsOf([run], "discard").some(isCounted);
  const runsOnce = run.isPlain && !misleads(run);
  return (runsOnce || isRepeatable) && isWhereItSeems(run) && isUnderstood(run);
}

function takenBy(run: Run): "files" | "branches" | "changes" {
  const discards = effectsOf([run], "discard");
  if (discards.length === 0) return "files";
  return discards.every(({ what }) => what === "branches") ? "branches" : "changes";
}

/**
 * A stake is measured before any of a call runs. This tells whether a run before `later`, or beside it, could change what
 * that takes. A test run or a script leaves only the agent's own work behind.
 */
function disturbs(run: Run, later: Run, stake: Stake): boolean {
  const isReset = effectsOf([later], "discard").some(({ what }) => what === "worktree");
  // A switch takes the changes along, and a reset is measured on the branch that it leads to.
  if (isReset && onlySwitches(run) && run.isPlain) return false;
  const taken = takenBy(later);
  if (isGit(run) && !run.onlyReads && !run.form.spares?.includes(taken)) return true;
  const changes = changesOf([run]);
  if (taken === "changes" && pathsOf(changes).some(isIgnoreFile)) return true;
  const destinations = changes.flatMap(({ to }) => to ?? []);
  const isInReach = (path: string): boolean => isUnsure(path) || stake.reaches(path);
  return run.form.links || destinations.some(isInReach);
}

/** Adds the deletions of named files that the rules only doubt, and gives their words. */
export async function addDoubted(stake: Stake, runs: readonly Run[], place: Place): Promise<Run["words"][]> {
  const isPlain = (path: string): boolean => !isPattern(path) && isTold(path);
  const isFile = ({ path, isTree }: FileEffect): boolean =>
    !isTree && isPlain(path) && classOf(path, place) === "project";
  const isDoubted = (run: Run): boolean =>
    run.parts.some(({ rule }) => rule === MAY_LOSE_WORK) &&
    runsAsWritten(run, runs) &&
    onlyRemoves(run) &&
    changesOf([run]).every(isFile);
  const doubted = runs.filter(isDoubted);
  try {
    for (const run of doubted) await addRemoved(stake, run, place);
    return doubted.map(({ words }) => words);
  } catch {
    return [];
  }
}

/** Throws unless every flagged run is plain, and nothing before it or `beside` it could change what it finds. */
export async function addDeletions(
  stake: Stake,
  runs: readonly Run[],
  beside: readonly Run[],
  place: Place,
): Promise<void> {
  const flagged = weighedIn(runs);
  // This rule has read the very file that it names, however the command is written.
  if (flagged.every(({ rule }) => rule === LOSE_VALUES)) {
    for (const { target = "" } of flagged) await stake.addFiles(realOf(target), ALL_KINDS);
    return demand(stake.files.size > 0);
  }
  // A doubt that belongs to no program, such as one about a variable's default, holds for all of them.
  const ofNoProgram = runs.filter(({ role }) => role === "other");
  demand(ofNoProgram.every(isUnderstood));
  const unmeasured = [...beside];
  const last = runs.findLastIndex((run) => weighedIn([run]).length > 0);
  if (beside.some(switchOf)) stake.history.switchTo(UNSURE);
  for (const [at, run] of runs.entries()) {
    if (weighedIn([run]).length === 0) {
      if (onlyRemoves(run) && runsAsWritten(run, runs)) await addRemoved(stake, run, place);
      else unmeasured.push(run);
      followSwitch(stake, run, place);
      continue;
    }
    demand(runsAsWritten(run, runs));
    const discards = effectsOf([run], "discard");
    const stashing = stashDroppedBy(run, runs.slice(0, at));
    if (discards.length > 0) {
      stake.assertOwn(realOf(run.cwd));
      if (stashing) await addFreshStash(stake, stashing, runs);
      else for (const discard of discards) await addDiscard(stake, discard);
      followSwitch(stake, run, place);
    } else if (onlyRemoves(run)) await addRemoved(stake, run, place);
    else {
      // What it brings in is not there yet to be measured.
      demand(changesOf([run]).length > 0 && at === last);
      await addOverlay(stake, run, place);
    }
    // In a loop or in the background, what is written after it may run before it.
    const mayRunFirst = (later: Run): boolean => !later.isPlain || run.exitHiddenBy !== "pipe";
    const around = run.isPlain ? [] : runs.slice(at + 1).filter(mayRunFirst);
    // What a stash holds is settled once it is made.
    const before = stashing ? unmeasured.slice(0, unmeasured.indexOf(stashing)) : unmeasured;
    for (const other of [...before, ...around]) demand(!disturbs(other, run, stake));
  }
}
