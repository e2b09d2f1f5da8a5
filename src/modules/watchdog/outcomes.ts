// What came of a command's checks. A runner's own summary counts for more than an exit code that a pipe replaced.
import { stripVTControlCharacters } from "node:util";
import type { CheckKind, CheckOutcome } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { ownPrograms, type Run } from "../../shell/effects.ts";
import type { CommandCheck, PlacedCheck } from "./checks.ts";
import { Summary } from "./summaries.ts";

/** The call was refused, interrupted or out of time. */
const REFUSED =
  /^(?:\[?pi-jev\b|Blocked\b|<tool_use_error>|The user doesn't want|Permission to use)|^Command (?:aborted$|timed out|exited with code 124$)/;
const WATCHES_CI = /^gh (?:run watch|pr checks .*--watch)/;
const CI_LAST_LINES = 100;

export interface Finished {
  /** Those that the command itself spells out. */
  runs: readonly Run[];
  output: string;
  isError: boolean;
}

export interface CheckResult extends CommandCheck {
  outcome: CheckOutcome;
}

function linesOf(output: string): string[] {
  const half = LIMITS.checkOutputChars / 2;
  const read = output.length > 2 * half ? `${output.slice(0, half)}\n${output.slice(-half)}` : output;
  return read.split(/[\r\n]+/).map((line) => stripVTControlCharacters(line.slice(0, LIMITS.checkLineChars)).trimEnd());
}

const programsIn = ({ runs }: Finished): (readonly string[])[] => ownPrograms(runs).map(({ argv }) => argv);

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
  const runs = programsIn(finished);
  const named = (pattern: RegExp) => runs.filter(([program = ""]) => pattern.test(program));
  const greps = named(/^(?:grep|rg)$/).filter((words) => !words.some((word) => /^-\w*v/.test(word)));
  const isCut = (program: RegExp): boolean =>
    named(program).some((words) => lines.length >= Number(/\d+/.exec(words.join(" "))?.[0] ?? 10));
  const seeksFailures = greps.some((words) => /fail|error|✗|×|not ok/i.test(words.join(" ")));
  return {
    hidesExit: checks.some(({ run }) => run.exitHiddenBy !== undefined),
    echoesFailure: echoesFailure(finished, lines),
    endsInGrep: /^(?:grep|rg)$/.test(runs.at(-1)?.[0] ?? ""),
    seeksFailures,
    seeksSuccess: !seeksFailures && greps.some((words) => /\b(?:pass|succe|finished|compiled)/i.test(words.join(" "))),
    dropsFailures: greps.length > 0 && !seeksFailures,
    dropsEnd: isCut(/^head$/),
    dropsStart: isCut(/^tail$/),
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
export function passesOfCi(finished: Finished): CheckResult[] {
  const { output, isError } = finished;
  const watches = programsIn(finished).some((words) => WATCHES_CI.test(words.join(" ")));
  const lines = watches && !isError ? linesOf(output).slice(-CI_LAST_LINES) : [];
  const says = (pattern: RegExp): boolean => lines.some((line) => pattern.test(line));
  if (!says(/✓|\tpass\t|'success'/) || says(/^\s*X |\tfail\t|'(?:failure|cancelled)'|Command exited/)) return [];
  const kinds = ["test", "types", "lint", "build"] as const;
  return kinds.map((kind) => ({ kind, label: "CI", paths: [], names: [], outcome: "passed" }));
}

/** The checks that ran, each with its outcome. */
export function resultsOf(checks: readonly PlacedCheck[], finished: Finished): CheckResult[] {
  const lines = linesOf(finished.output);
  const summary = new Summary(lines);
  const filters = filtersOf(checks, finished, finished.output.replace(/\n$/, "").split("\n", LIMITS.checkOutputChars));
  const said = summary.tests();
  // A runner that reaches its last, empty part with no word of a failure has passed the parts that `tail` cut.
  const ifPartEmpty = filters.dropsStart ? "partly" : "empty";
  const tests = said === "part-empty" ? ifPartEmpty : said;
  const isRefused = finished.isError && lines.some((line) => REFUSED.test(line));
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
  const lastProgram = programsIn(finished).at(-1)?.[0] ?? "";
  const laterStepMayFail = /^(?:git|gh|ls|cat|rm|diff|grep)$/.test(lastProgram) || has("run");
  const checkFailed = failed && (!laterStepMayFail || shown.length > 0 || taskFailed);

  // In `a && b`, a failure of `b` shows that `a` passed.
  const placeOf = ({ run }: PlacedCheck): number => finished.runs.indexOf(run);
  const firstFailure = Math.min(...checks.filter(({ kind }) => blamed.includes(kind)).map(placeOf));
  const cameBefore = (check: PlacedCheck): boolean =>
    !filters.hidesExit && blamed.length > 0 && placeOf(check) < firstFailure;

  function outcomeOf(check: PlacedCheck): CheckOutcome | undefined {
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
    return outcome ? [{ ...check, outcome }] : [];
  });
}
