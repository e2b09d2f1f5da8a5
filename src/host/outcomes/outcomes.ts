// A command's checks, and what came of them. A runner's summary counts for more than an exit code that a pipe replaced.
import { stripVTControlCharacters } from "node:util";
import type { Check, CheckKind } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Analysis } from "../../shell/analysis.ts";
import { type CheckEffect, effectsOf, ownPrograms, type Run } from "../../shell/effects.ts";
import { seeksFailures } from "../../shell/requests.ts";
import * as summaries from "./summaries.ts";

/** The call did not run: pi-jev, another guard or the user stopped it. */
const STOPPED = /^(?:pi-jev stopped|Blocked\b|<tool_use_error>Sibling|The user doesn't want|Permission to use)/;
/** It was interrupted or out of time, or its output was withheld. */
const BROKEN_OFF = /^Command (?:aborted$|timed out|exited with code 124$)|^\[pi-jev withheld|^<tool_use_error>/;
const NOTHING_FOUND = /^0?$|^\(no output\)$|exit(?:ed with)? code 1$/i;

export interface Finished {
  output: string;
  isError: boolean;
}

export interface CheckResult extends Pick<CheckEffect, "label" | "tool" | "paths" | "names"> {
  kind: CheckKind;
  outcome: Check["outcome"];
  run?: Run;
}

/** With the run of the command itself that makes it. */
interface PlacedCheck extends Omit<CheckEffect, "kind"> {
  run: Run;
}

/** A guess counts where the command itself spells it out, as behind a wrapper that the analyser does not know. */
function checksAmong(runs: readonly Run[]): PlacedCheck[] {
  return runs
    .filter(({ isGuess, via }) => !isGuess || via.length === 0)
    .flatMap((run) => effectsOf([run], "check").map((check) => ({ ...check, run })))
    .slice(0, LIMITS.checksPerCall);
}

/** In order. What a script holds counts for more than its name, which stands in where it shows no known program. */
export function checksOf({ runs, traits }: Analysis): PlacedCheck[] {
  const named = checksAmong(runs.filter(({ via }) => via.length === 0));
  const found = checksAmong(runs.filter(({ role }) => role === "program"));
  if (!found.some(({ tool }) => tool !== undefined)) return named;

  const isFullyKnown = traits.isUnderstood && found.every(({ of }) => of !== "run");
  const scripts = named.filter(({ tool }) => tool === undefined);
  const unexplained = scripts.filter(
    ({ of, isGuess }) => !isFullyKnown && !isGuess && !found.some((check) => check.of === of),
  );
  const explained = found.map((check) => {
    const run = runs.find(({ words }) => words === check.run.via[0]?.words) ?? check.run;
    const script = scripts.find((each) => each.run === run && each.of === check.of) ?? check;
    // The package that a workspace flag picked is not among the script's own words.
    const paths = script.paths.length > 0 ? script.paths : check.paths;
    return { ...check, run, label: script.label, paths, names: script.names.length > 0 ? script.names : check.names };
  });
  return [...explained, ...unexplained];
}

export function wasStopped({ output, isError }: Finished): boolean {
  return isError && STOPPED.test(output);
}

/** False for a command that was stopped, broken off, or could not begin. */
export function ranToItsEnd(finished: Finished, lines: string[] = linesOf(finished.output)): boolean {
  const isBrokenOff = finished.isError && lines.some((line) => BROKEN_OFF.test(line));
  const neverBegan = summaries.neverBegan(lines) && summaries.testsIn(lines) === undefined;
  return !wasStopped(finished) && !isBrokenOff && !neverBegan;
}

export function linesOf(output: string): string[] {
  const half = LIMITS.checkOutputChars / 2;
  const read = output.length > 2 * half ? `${output.slice(0, half)}\n${output.slice(-half)}` : output;
  return read
    .split(/[\r\n\ufeff]+/)
    .map((line) => stripVTControlCharacters(line.slice(0, LIMITS.checkLineChars)).trimEnd());
}

/** Whether a program after this one may be what failed. A filter or an `echo` is not. */
export function mayFailAfter(run: Run | undefined, runs: readonly Run[]): boolean {
  const later = ownPrograms(runs.slice(runs.indexOf(run as Run) + 1));
  return later.some(({ effects, keeps }) => effects.length > 0 && keeps !== "start" && keeps !== "end");
}

/** Whether a search may have dropped the lines of a failure. One that looks for failures has not. */
function mayDropFailures(runs: readonly Run[]): boolean {
  const searches = ownPrograms(runs).filter(({ keeps }) => keeps === "matches");
  return searches.length > 0 && !searches.some(seeksFailures);
}

/** The checks that ran, each with its outcome. */
export function resultsOf(all: readonly PlacedCheck[], runs: readonly Run[], finished: Finished): CheckResult[] {
  const checks = all.flatMap((check) => (check.of === "ci" ? [] : { ...check, kind: check.of }));
  const lines = linesOf(finished.output);
  const tests = summaries.testsIn(lines);
  if (tests !== "failed" && !ranToItsEnd(finished, lines)) return [];

  // A `grep` that finds nothing exits with 1.
  const endsInSearch = ["matches", "others"].includes(ownPrograms(runs).at(-1)?.keeps ?? "");
  const exitFailed = finished.isError && !(endsInSearch && lines.every((line) => NOTHING_FOUND.test(line)));
  const hidesExit = checks.some(({ run }) => run.exitHiddenBy !== undefined);
  const mayHaveFailed = exitFailed || hidesExit;
  const has = (kind: CheckKind): boolean => checks.some((check) => check.kind === kind);
  const shown = mayHaveFailed ? summaries.diagnosedIn(lines) : [];
  const testsFailed =
    tests === "failed"
      ? mayHaveFailed || !summaries.hasFullPass(lines)
      : tests === undefined && hidesExit && shown.length === 0 && summaries.endsInFailures(lines);
  const taskFailed = summaries.taskFailed(lines);
  const blamed: CheckKind[] = [...shown, ...(testsFailed ? ["test" as const] : [])].filter(has);
  // A compiler's error also stops a lint or a test that needed the code.
  const failed = exitFailed || (hidesExit && (shown.length > 0 || taskFailed));
  const laterStepMayFail = has("run") || mayFailAfter(checks.at(-1)?.run, runs);
  const checkFailed = failed && (!laterStepMayFail || shown.length > 0 || taskFailed);

  // In `a && b`, a failure of `b` shows that `a` passed.
  const placeOf = ({ run }: PlacedCheck): number => runs.indexOf(run);
  const firstFailure = Math.min(...checks.filter(({ kind }) => blamed.includes(kind)).map(placeOf));
  const cameBefore = (check: PlacedCheck): boolean => !hidesExit && blamed.length > 0 && placeOf(check) < firstFailure;

  function outcomeOf(check: (typeof checks)[number]): Check["outcome"] | undefined {
    const { kind } = check;
    if (kind === "run") return failed ? undefined : "passed";
    if (blamed.includes(kind)) return "failed";
    // A filter may show only the last of several parts, which has none.
    if (kind === "test" && tests === "empty" && !taskFailed) return hidesExit ? "hidden" : "empty";
    const showsPass =
      kind === "test" ? tests === "passed" || tests === "partly" : kind === "lint" && summaries.isCleanLint(lines);
    const isAlone = checks.every((each) => each.kind === kind);
    // A run can pass every test and still fail, as on coverage. Then the exit code is that of the last check.
    const mayBeCause = isAlone || !showsPass || (exitFailed && check === checks.at(-1));
    if (checkFailed && blamed.length === 0 && mayBeCause) return isAlone ? "failed" : "suspect";
    // After another step's failure, a check that shows no pass may not have begun.
    if (failed || blamed.length > 0) return showsPass || cameBefore(check) ? "passed" : undefined;
    return kind === "test" && hidesExit && tests !== "passed" && mayDropFailures(runs) ? "hidden" : "passed";
  }

  return checks.flatMap((check) => {
    const outcome = outcomeOf(check);
    const paths = check.paths.length > 0 || check.run.isElsewhere ? check.paths : [check.run.cwd];
    return outcome ? [{ ...check, paths, outcome }] : [];
  });
}

export function isFailed({ outcome }: CheckResult): boolean {
  return outcome === "failed" || outcome === "suspect";
}
