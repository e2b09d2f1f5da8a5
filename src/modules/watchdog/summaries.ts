// What came of a command's checks. A runner's own summary counts for more than an exit code that a pipe replaced.
import { stripVTControlCharacters } from "node:util";
import type { CheckKind, CheckOutcome } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { CommandCheck } from "./checks.ts";

/** A line that starts with one of these, after the prefix that a task runner gives each package's lines. */
const lineOf = (...patterns: RegExp[]): RegExp =>
  new RegExp(
    `^(?:\\[[^\\]]{1,60}\\] |\\S{1,80}(?: \\w{1,20})?: )?\\s*(?:${patterns.map(({ source }) => source).join("|")})`,
  );

const TESTS_FAILED = lineOf(
  /(?:Tests?|Test (?:Files|Suites)):? .{0,60}\b[1-9]\d* failed/, // Jest, Vitest, Pest
  /[1-9]\d* (?:tests? )?(?:fail|failing|failed)(?:$|,| \(| in \d| \|)/, // Bun, Mocha, Playwright, quiet pytest
  /\d+ (?:tests? )?passed[,;] .{0,40}\b[1-9]\d* (?:failed|errors?)\b/,
  /=+ .{0,80}\b[1-9]\d* (?:failed|errors?)\b.{0,80} in \d/, // pytest
  /[#ℹ] fail [1-9]|not ok \d(?!.*# TODO)/, // TAP, Node
  /(?:--- )?FAIL(?:$|:? |\t)|\(fail\) |FAILED(?: \(| \S+::| \|)|FAILURES!/, // Go, Jest, Bun, unittest, Deno, PHPUnit
  /test result: FAILED|Failed! +- Failed|The following tests FAILED/, // Cargo, .NET, CTest
  /\d+ (?:examples?|tests?|runs?|specs?),.{0,40} [1-9]\d* (?:failures?|errors?)/, // RSpec, Minitest, ExUnit
  /Tests run: \d+.{0,30}(?:Failures|Errors): [1-9]|\d+ tests completed, [1-9]\d* failed/, // Maven, Gradle
);
/** A summary that would name failures on the same line, so that no filter can show it and hide them. */
const ALL_PASSED = lineOf(
  /Tests:? +(?:\d+ (?:skipped|todo), )*[1-9]\d* passed/,
  /(?:=+ )?[1-9]\d* passed.{0,80} in \d/,
  /[#ℹ] fail 0$|0 fail$|OK(?: \((?:\d+ tests?|skipped).*)?$|Passed! +- Failed: +0|100% tests passed/,
  /test result: ok\. [1-9]|ok \| [1-9]\d* passed/,
  /[1-9]\d* (?:examples?|tests?|runs?|specs?),.{0,40} 0 failures/,
  /Tests run: [1-9]\d*, Failures: 0, Errors: 0/,
);
const SOME_PASSED = lineOf(
  /ok +\t?\S+\s+(?:\(cached\)|[\d.]+s)(?!.*no tests to run)|--- PASS|PASS +\S/,
  /[1-9]\d* (?:tests? )?(?:pass|passing|passed)(?:$|,| \()|[#ℹ] pass [1-9]|Test (?:Files|Suites):? +[1-9]\d* passed/,
  /\W{0,4}All (?:\d+ )?tests passed/,
);
const NO_TESTS =
  /\bno tests? (?:files? )?(?:found|ran|to run|were found|executed)|\[no test files\]|^\W*(?:Ran|running|collected|tests|pass) 0\b|^\s*0 (?:passing|examples|tests)\b|^\s*Tests:? +\d+ skipped(?:,| \()(?!.*passed)|^=* ?\d+ (?:skipped|deselected) in \d/i;
const HAS_RUN = /^\W*(?:Ran|running|tests|pass) [1-9]/;

const DIAGNOSTICS: Readonly<Partial<Record<CheckKind, RegExp>>> = {
  types: /\berror TS\d+:|^\S+\.pyi?:\d+: error:|^Found [1-9]\d* errors? in \d+ files?|^[1-9]\d* errors?, \d+ warnings?/,
  lint: /^\s*✖ \d+ problems? \([1-9]|(?:^|\s)Found [1-9]\d* errors?\.$|(?:^|\s)[1-9]\d* issues?:$|Some (?:errors|warnings) were emitted|Code style issues found|\b[1-9]\d* offenses? detected|^\S+\.go:\d+:\d+: .* \(\w+\)$|^\S+\.py:\d+:\d+: [A-Z]+\d+ /,
  build:
    /^error(?:\[E\d+\]|: could not compile)|^\S+:\d+:\d+: (?:fatal )?error\b|^\S+\.go:\d+:\d+: (?!.* \(\w+\)$)|\b[Bb]uild failed\b|Failed to compile/,
};
const CLEAN = /(?:^|\s)0 issues\.$|^All checks passed!|^Success: no issues found|no offenses detected/;
/** A task runner's word that something failed, without saying what. */
const TASK_FAILED =
  /^make(?:\[\d+\])?: \*\*\*|^npm (?:error|ERR!)|ELIFECYCLE|^\s*error: script ".*" exited|^error Command failed|ERROR +(?:task|run) failed|BUILD FAIL(?:ED|URE)|^error: Recipe .* failed|^(?:exit|rc)(?: code| status)?[:= ]+[1-9]\d*$/i;
/** The check never began, and so says nothing of the work. */
const NOT_RUN =
  /command not found|: not found$|missing script|script not found|no rule to make target|un(?:recognized|known) (?:subcommand|command|option)|no task .* found/i;
/** The call was refused or interrupted. */
const REFUSED = /^(?:\[?pi-jev\b|Blocked\b|<tool_use_error>|The user doesn't want|Permission to use)|^Command aborted$/;

export interface Finished {
  command: string;
  /** The simple commands that it runs. */
  runs: readonly (readonly string[])[];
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

/** How the command's filters may have hidden a failure. */
function filtersOf({ command, runs }: Finished, lines: readonly string[]) {
  const isPiped = /(?<!\|)\|(?!\|)/.test(command);
  const named = (pattern: RegExp) => runs.filter(([program = ""]) => pattern.test(program));
  const greps = named(/^(?:[ef]?grep|rg)$/).filter((words) => !words.some((word) => /^-\w*v/.test(word)));
  const isCut = (program: RegExp): boolean =>
    named(program).some((words) => lines.length >= Number(/\d+/.exec(words.join(" "))?.[0] ?? 10));
  const seeksFailures = greps.some((words) => /fail|error|✗|×|not ok/i.test(words.join(" ")));
  return {
    hidesExit: (isPiped && !/\bpipefail\b/.test(command)) || /\|\||[;\n]|&$/.test(command.trim()),
    endsInGrep: /^(?:[ef]?grep|rg)$/.test(runs.at(-1)?.[0] ?? ""),
    seeksFailures,
    dropsFailures: greps.length > 0 && !seeksFailures,
    dropsEnd: isCut(/^head$/),
    dropsStart: isCut(/^tail$/),
    dropsAll: /(?<!2)> ?(?!&)\S/.test(command) && lines.every((line) => line === ""),
  };
}

type Filters = ReturnType<typeof filtersOf>;

/** What the test runner itself says, if anything. */
function testSummary(lines: readonly string[]): "failed" | "passed" | "partly" | "empty" | undefined {
  const says = (pattern: RegExp): boolean => lines.some((line) => pattern.test(line));
  if (says(TESTS_FAILED)) return "failed";
  const somePassed = says(SOME_PASSED);
  const passedInFull = lines.filter((line) => ALL_PASSED.test(line));
  const countsSome = passedInFull.some((line) => /[1-9]/.test(line));
  if (says(NO_TESTS) && !somePassed && !countsSome && !says(HAS_RUN)) return "empty";
  if (passedInFull.length > 0) return "passed";
  return somePassed ? "partly" : undefined;
}

/** For a run of tests whose exit code is hidden, and which shows no failure. */
function hiddenOutcome(filters: Filters, lines: readonly string[], somePassed: boolean): CheckOutcome {
  if (filters.dropsFailures || filters.dropsAll) return "hidden";
  if (somePassed || filters.seeksFailures) return "passed";
  const endsWell = lines.some((line) => /\b(?:pass(?:ed)?|ok|success(?:ful)?)\b/i.test(line));
  return filters.dropsEnd || (filters.dropsStart && !endsWell) ? "hidden" : "passed";
}

/** A run of tests that only its output shows: under a commit hook, a script of any name, or another extension's tool. */
export function testsReportedIn(output: string, label: string): CheckResult[] {
  const summary = testSummary(linesOf(output));
  if (summary === undefined || summary === "empty") return [];
  return [{ kind: "test", label, paths: [], names: [], outcome: summary === "failed" ? "failed" : "passed" }];
}

/** The checks that ran, each with its outcome. */
export function resultsOf(checks: readonly CommandCheck[], finished: Finished): CheckResult[] {
  const lines = linesOf(finished.output);
  const says = (pattern: RegExp | undefined): boolean => lines.some((line) => pattern?.test(line));
  const filters = filtersOf(finished, finished.output.replace(/\n$/, "").split("\n", LIMITS.checkOutputChars));
  const tests = testSummary(lines);
  if (finished.isError && tests === undefined && says(REFUSED)) return [];
  if (tests === undefined && lines.length < 20 && says(NOT_RUN)) return [];

  // A `grep` that finds nothing exits with 1.
  const foundNothing =
    filters.endsInGrep && lines.every((line) => /^$|^\(no output\)$|exit(?:ed with)? code 1$/i.test(line));
  const exitFailed = finished.isError && !foundNothing;
  const mayHaveFailed = exitFailed || filters.hidesExit;
  const has = (kind: CheckKind): boolean => checks.some((check) => check.kind === kind);
  const shown = (["types", "lint", "build"] as const).filter((kind) => mayHaveFailed && says(DIAGNOSTICS[kind]));
  const testsFailed = tests === "failed" && (mayHaveFailed || !lines.some((line) => ALL_PASSED.test(line)));
  const blamed: CheckKind[] = [...shown, ...(testsFailed ? ["test" as const] : [])].filter(has);
  // A compiler's error also stops a lint or a test that needed the code.
  const failed = exitFailed || (filters.hidesExit && (shown.length > 0 || says(TASK_FAILED)));
  const lastProgram = finished.runs.at(-1)?.[0] ?? "";
  const laterStepMayFail = /^(?:git|gh|ls|cat|rm|diff|grep)$/.test(lastProgram) || has("run");
  const checkFailed = failed && (!laterStepMayFail || shown.length > 0 || says(TASK_FAILED));

  function outcomeOf(check: CommandCheck): CheckOutcome | undefined {
    const { kind } = check;
    if (kind === "run") return failed ? undefined : "passed";
    if (blamed.includes(kind)) return "failed";
    if (kind === "test" && tests === "empty") return "empty";
    const showsPass = kind === "test" ? tests === "passed" || tests === "partly" : kind === "lint" && says(CLEAN);
    const isAlone = checks.every((each) => each.kind === kind);
    // A run can pass every test and still fail, as on coverage. Then the exit code is that of the last check.
    const mayBeCause = isAlone || !showsPass || (exitFailed && check === checks.at(-1));
    if (checkFailed && blamed.length === 0 && mayBeCause) return isAlone ? "failed" : "suspect";
    // After another step's failure, a check that shows no pass may not have begun.
    if (failed || blamed.length > 0) return showsPass ? "passed" : undefined;
    if (!filters.hidesExit) return "passed";
    if (kind !== "test") return filters.dropsAll && !filters.seeksFailures ? "hidden" : "passed";
    return tests === "passed" ? "passed" : hiddenOutcome(filters, lines, showsPass);
  }

  return checks.flatMap((check) => {
    const outcome = outcomeOf(check);
    return outcome ? [{ ...check, outcome }] : [];
  });
}
