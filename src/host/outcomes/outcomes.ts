// What came of a command's checks. A runner's own summary counts for more than an exit code that a pipe replaced.
import { stripVTControlCharacters } from "node:util";
import type { CheckKind, CheckOutcome } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Analysis } from "../../shell/analysis.ts";
import { type CheckEffect, ownPrograms, type Run } from "../../shell/effects.ts";
import { checksOf, type PlacedCheck } from "./checks.ts";
import { Summary } from "./summaries.ts";

/** The call did not run: pi-jev, another guard or the user stopped it. */
const STOPPED = /^(?:pi-jev stopped|Blocked\b|<tool_use_error>Sibling|The user doesn't want|Permission to use)/;
/** It was interrupted or out of time, or its output was withheld. */
const BROKEN_OFF = /^Command (?:aborted$|timed out|exited with code 124$)|^\[pi-jev withheld|^<tool_use_error>/;
const CI_LAST_LINES = 100;

export interface Finished {
  /** Those that the command itself spells out. */
  runs: readonly Run[];
  output: string;
  isError: boolean;
}

export interface CheckResult extends Pick<CheckEffect, "label" | "tool" | "paths" | "names"> {
  kind: CheckKind;
  outcome: CheckOutcome;
  run?: Run;
}

export function finishedAs({ runs }: Analysis, output: string, isError: boolean): Finished {
  return { runs: runs.filter(({ via }) => via.length === 0), output, isError };
}

export function wasStopped({ output, isError }: Omit<Finished, "runs">): boolean {
  return isError && STOPPED.test(output);
}

export function linesOf(output: string): string[] {
  const half = LIMITS.checkOutputChars / 2;
  const read = output.length > 2 * half ? `${output.slice(0, half)}\n${output.slice(-half)}` : output;
  return read.split(/[\r\n]+/).map((line) => stripVTControlCharacters(line.slice(0, LIMITS.checkLineChars)).trimEnd());
}

/** Whether a program after this one may be what failed. A filter or an `echo` is not. */
export function mayFailAfter(run: Run | undefined, { runs }: Finished): boolean {
  const later = ownPrograms(runs.slice(runs.indexOf(run as Run) + 1));
  return later.some(({ effects, keeps }) => effects.length > 0 && keeps !== "start" && keeps !== "end");
}

/** Whether an `echo "exit: $?"` shows a failure. After a pipe, `$?` is the last filter's. */
function echoesFailure({ runs }: Finished, lines: readonly string[]): boolean {
  const isPiped = runs.some(({ exitHiddenBy }) => exitHiddenBy === "pipe");
  const echo = runs.find(({ printsExit }) => printsExit === "of-pipe" || (printsExit === "last" && !isPiped));
  const [before] =
    echo?.argv
      .slice(1)
      .join(" ")
      .split(/[\ufdd0-\ufdd4]/) ?? [];
  if (before === undefined) return false;
  return lines.some((line) => line.startsWith(before) && /^[1-9]\d{0,2}$/.test(line.slice(before.length).trim()));
}

/** How the command's filters may have hidden a failure. */
function filtersOf(checks: readonly PlacedCheck[], finished: Finished, lines: readonly string[]) {
  const runs = ownPrograms(finished.runs);
  const keeping = (lines: Run["keeps"]): string[] =>
    runs.filter(({ keeps }) => keeps === lines).map(({ argv }) => argv.join(" "));
  const greps = keeping("matches");
  const isCut = (words: string): boolean => lines.length >= Number(/\d+/.exec(words)?.[0] ?? 10);
  const seeksFailures = greps.some((words) => /fail|error|✗|×|not ok/i.test(words));
  return {
    hidesExit: checks.some(({ run }) => run.exitHiddenBy !== undefined),
    echoesFailure: echoesFailure(finished, lines),
    endsInGrep: runs.at(-1)?.keeps === "matches",
    seeksFailures,
    seeksSuccess: !seeksFailures && greps.some((words) => /\b(?:pass|succe|finished|compiled)/i.test(words)),
    dropsFailures: greps.length > 0 && !seeksFailures,
    dropsEnd: keeping("start").some(isCut),
    dropsStart: keeping("end").some(isCut),
    dropsAll:
      finished.runs.some(({ words }) => /^>>?$/.test(words[0] ?? "")) &&
      lines.every((line) => /^$|^\(no output\)$/.test(line)),
  };
}

type Filters = ReturnType<typeof filtersOf>;

/** For a run of tests whose exit code is hidden, and which shows no failure. */
function hiddenOutcome(filters: Filters, summary: Summary, somePassed: boolean): CheckOutcome {
  if (filters.dropsFailures || filters.dropsAll) return "hidden";
  if (somePassed || filters.seeksFailures) return "passed";
  return filters.dropsEnd || (filters.dropsStart && !summary.endsWell()) ? "hidden" : "passed";
}

/** A run of tests that only its output shows: under a commit hook, a script of any name, or another extension's tool. */
export function testsReportedIn(output: string, label: string): CheckResult[] {
  const summary = new Summary(linesOf(output)).tests();
  if (summary === undefined || summary === "empty" || summary === "part-empty") return [];
  return [{ kind: "test", label, paths: [], names: [], outcome: summary === "failed" ? "failed" : "passed" }];
}

/** A run of CI that was watched to its end, and passed. It stands for every kind of check. */
export function passesOfCi({ output, isError }: Finished): CheckResult[] {
  const lines = isError ? [] : linesOf(output).slice(-CI_LAST_LINES);
  const says = (pattern: RegExp): boolean => lines.some((line) => pattern.test(line));
  if (!says(/✓|\tpass\t|'success'/) || says(/^\s*X |\tfail\t|'(?:failure|cancelled)'|Command exited/)) return [];
  const kinds = ["test", "types", "lint", "build"] as const;
  return kinds.map((kind) => ({ kind, label: "CI", paths: [], names: [], outcome: "passed" }));
}

/** The checks that ran, each with its outcome. */
export function resultsOf(all: readonly PlacedCheck[], finished: Finished): CheckResult[] {
  const checks = all.flatMap((check) => (check.of === "ci" ? [] : { ...check, kind: check.of }));
  const lines = linesOf(finished.output);
  const summary = new Summary(lines);
  const filters = filtersOf(checks, finished, finished.output.replace(/\n$/, "").split("\n", LIMITS.checkOutputChars));
  const said = summary.tests();
  // A runner that reaches its last, empty part with no word of a failure has passed the parts that `tail` cut.
  const ifPartEmpty = filters.dropsStart ? "partly" : "empty";
  const tests = said === "part-empty" ? ifPartEmpty : said;
  const isRefused = wasStopped(finished) || (finished.isError && lines.some((line) => BROKEN_OFF.test(line)));
  if (isRefused && tests !== "failed") return [];
  if (tests === undefined && summary.neverBegan()) return [];

  // A `grep` that finds nothing exits with 1.
  const foundNothing =
    filters.endsInGrep && lines.every((line) => /^$|^\(no output\)$|exit(?:ed with)? code 1$/i.test(line));
  const exitFailed = finished.isError && !foundNothing;
  const mayHaveFailed = exitFailed || filters.hidesExit;
  const has = (kind: CheckKind): boolean => checks.some((check) => check.kind === kind);
  const shown = (["types", "lint", "build"] as const).filter((kind) => mayHaveFailed && summary.hasDiagnostics(kind));
  const testsFailed =
    tests === "failed"
      ? mayHaveFailed || !summary.hasFullPass()
      : tests === undefined && filters.hidesExit && shown.length === 0 && summary.endsInFailures();
  const taskFailed = summary.taskFailed() || filters.echoesFailure;
  const blamed: CheckKind[] = [...shown, ...(testsFailed ? ["test" as const] : [])].filter(has);
  // A compiler's error also stops a lint or a test that needed the code.
  const failed = exitFailed || (filters.hidesExit && (shown.length > 0 || taskFailed));
  const laterStepMayFail = has("run") || mayFailAfter(checks.at(-1)?.run, finished);
  const checkFailed = failed && (!laterStepMayFail || shown.length > 0 || taskFailed);

  // In `a && b`, a failure of `b` shows that `a` passed.
  const placeOf = ({ run }: PlacedCheck): number => finished.runs.indexOf(run);
  const firstFailure = Math.min(...checks.filter(({ kind }) => blamed.includes(kind)).map(placeOf));
  const cameBefore = (check: PlacedCheck): boolean =>
    !filters.hidesExit && blamed.length > 0 && placeOf(check) < firstFailure;

  function outcomeOf(check: (typeof checks)[number]): CheckOutcome | undefined {
    const { kind } = check;
    if (kind === "run") return failed ? undefined : "passed";
    if (blamed.includes(kind)) return "failed";
    if (kind === "test" && tests === "empty" && !(taskFailed && said === "part-empty")) return "empty";
    const showsPass =
      kind === "test" ? tests === "passed" || tests === "partly" : kind === "lint" && summary.isCleanLint();
    const isAlone = checks.every((each) => each.kind === kind);
    // A run can pass every test and still fail, as on coverage. Then the exit code is that of the last check.
    const mayBeCause = isAlone || !showsPass || (exitFailed && check === checks.at(-1));
    if (checkFailed && blamed.length === 0 && mayBeCause) return isAlone ? "failed" : "suspect";
    // After another step's failure, a check that shows no pass may not have begun.
    if (failed || blamed.length > 0) return showsPass || cameBefore(check) ? "passed" : undefined;
    if (!filters.hidesExit) return "passed";
    if (foundNothing && filters.seeksSuccess) return "hidden";
    if (kind !== "test") return filters.dropsAll && !filters.seeksFailures ? "hidden" : "passed";
    return tests === "passed" ? "passed" : hiddenOutcome(filters, summary, showsPass);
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

/** Whether a command failed. A pipe to `tail` hides a check's exit code, but not what it says. */
export function hasFailed(reading: Analysis, output: string, isError: boolean): boolean {
  const checks = checksOf(reading);
  return isError || (checks.length > 0 && resultsOf(checks, finishedAs(reading, output, false)).some(isFailed));
}
