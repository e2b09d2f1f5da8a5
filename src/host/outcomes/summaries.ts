// What test runners, compilers and task runners print about how a run went.
import type { CheckKind } from "../../machines/watchdog/events.ts";

export const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

/** A line that starts with one of these, after the prefix that a task runner gives each package's lines. */
const lineOf = (...patterns: RegExp[]): RegExp =>
  new RegExp(
    `^(?:\\[[^\\]]{1,60}\\] |\\S{1,80}(?: \\w{1,20})?: )?\\s*(?:${patterns.map(({ source }) => source).join("|")})`,
  );

const TESTS_FAILED = lineOf(
  /(?:Tests?|Test (?:Files|Suites)):? .{0,60}\b[1-9]\d* failed/, // Jest, Vitest, Pest
  /[1-9]\d* (?:tests? )?(?:fail|failing|failed)(?:$|,| \(| in \d| \|)/, // Bun, Mocha, Playwright, quiet pytest
  /\d+ (?:tests? )?passed[,;] .{0,40}\b[1-9]\d* (?:failed|errors?)\b/,
  /=+ .{0,80}\b[1-9]\d* (?:failed|errors?)\b.{0,80} in \d|evaluation failed :\(/, // pytest, tox
  /[#ℹ] fail [1-9]|not ok \d(?!.*# TODO)/, // TAP, Node
  /(?:--- )?FAIL(?:$|:? |\t)|\(fail\) |FAILED(?:$| \(| \S+::| \|)|error: [Tt]est (?:run )?failed/, // Go, Jest, Bun, unittest, Deno
  /(?:FAILURES|ERRORS)!|Tests: \d+, .{0,60}(?:Failures|Errors): [1-9]/, // PHPUnit
  /test result: FAILED|Summary \[.{1,80} [1-9]\d* failed|The following tests FAILED|\d+% tests passed, [1-9]/, // Cargo, CTest
  /Failed! +- Failed|Test Run Failed|Test summary: .{0,20}failed: [1-9]/, // .NET
  /(?:DONE |Executed )?\d+ (?:examples?|(?:doc)?tests?|runs?|specs?),.{0,40} [1-9]\d* (?:failures?|errors?)|Failed examples:/, // RSpec, Minitest, ExUnit, gotestsum, XCTest
  /Tests run: \d+.{0,30}(?:Failures|Errors): [1-9]|\d+ tests completed, [1-9]\d* failed/, // Maven, Gradle
  /\*+ (?:\d+ )?TESTS? FAILED|\[ {2}FAILED {2}\]|TOTAL: \d+ FAILED|.{0,30}Some tests failed|Executed \d+ out of .{0,60} fails? /, // sbt, Xcode, GoogleTest, Karma, Dart, Bazel
);
/** Bun counts a file that cannot be loaded apart from its failures. */
const LOAD_ERRORS = [lineOf(/0 fail$/), lineOf(/[1-9]\d* errors?$/)];
/** A summary that would name failures on the same line, so that no filter can show it and hide them. */
const ALL_PASSED = lineOf(
  /Tests:? +(?:\d+ (?:skipped|todo|risky|incomplete|deprecated|warnings?), )*[1-9]\d* passed/,
  /(?:=+ )?[1-9]\d* passed.{0,80} in \d|congratulations :\)/,
  /[#ℹ] fail 0$|0 fail$|OK(?: \((?:\d+ tests?|skipped).*|, but .*)?$|100% tests passed/,
  /Passed! +- Failed: +0|Test Run Successful|Test summary: total: [1-9]\d*, failed: 0/,
  /test result: ok\. [1-9]|ok \| [1-9]\d* passed|Summary \[.{1,20}\] [1-9]\d* tests? run: \d+ passed/,
  /(?:Executed )?[1-9]\d* (?:examples?|(?:doc)?tests?|runs?|specs?),.{0,40} 0 failures|DONE [1-9]\d* tests?(?:, \d+ skipped)? in /,
  /Tests run: [1-9]\d*, Failures: 0, Errors: 0|\*\* TEST SUCCEEDED|TOTAL: [1-9]\d* SUCCESS/,
);
const SOME_PASSED = lineOf(
  /ok +\t?\S+\s+(?:\(cached\)|[\d.]+s)(?!.*no tests to run)|--- PASS|PASS +\S|\[ {2}PASSED {2}\] [1-9]/,
  /[1-9]\d* (?:tests? )?(?:pass|passing|passed)(?:$|,| \()|[#ℹ] pass [1-9]|Test (?:Files|Suites):? +[1-9]\d* passed/,
  /(?:\W{0,4}|[\d:+~ ]{1,30})All (?:\d+ )?tests passed/,
);
const NO_TESTS = anyOf(
  /\bno (?:tests?|examples|tasks) (?:files? )?(?:found|ran|were found|(?:were )?executed|were run|matches|is available)/,
  /^\W*(?:Ran|collected|tests|pass|DONE|PASSED\W+|ok \|) 0\b|^\s*(?:Executed )?0 (?:pass|passing|examples|tests|runs)\b|\] 0 tests run/,
  /^\s*Tests:? +\d+ skipped(?:,| \()(?!.*passed)|^[= ]*\d+ (?:skipped|deselected)(?:, \d+ (?:deselected|warnings?))*(?: in \d|$)/,
  /\bTests run: 0,|^make: Nothing to be done for|None of the selected packages has/,
  /\[no test files\]|\bno tests to run|^running 0 tests|^test result: ok\. 0 passed|:test NO-SOURCE|\] Tests are skipped/,
);
const HAS_RUN = /^> Task \S*:test(?: UP-TO-DATE| FROM-CACHE)?$|^test \S+ \.\.\. ok$|^\s*[1-9]\d* passed/;

/** For a runner that is not known: the counts that any would end with. */
const COUNTS_FAILURES =
  /\b[1-9]\d* (?:\w+ )?(?:failed|failing|failures?|errors?)\b|\b(?:failed|failures|errors) ?[:=] *[1-9]/i;
const LAST_LINES = 8;

const CI_PASSED = /✓|\tpass\t|'success'/;
const CI_FAILED = /^\s*X |\tfail\t|'(?:failure|cancelled)'|Command exited/;
const CI_LAST_LINES = 100;

const DIAGNOSTICS = {
  types:
    /\berror TS\d+:|^\S+\.pyi?:\d+: error:|^Found [1-9]\d* errors? in \d+ files?|^[1-9]\d* errors?, \d+ warnings?|\[ERROR\] Found [1-9]/,
  lint: /^\s*✖ \d+ problems? \([1-9]|(?:^|\s)Found [1-9]\d* errors?\.$|(?:^|\s)[1-9]\d* issues?:$|Some (?:errors|warnings) were emitted|Code style issues found|\b[1-9]\d* offenses? detected|^\S+\.go:\d+:\d+: .* \(\w+\)$|^\S+\.py:\d+:\d+: [A-Z]+\d+ |^[1-9]\d* files? would be reformatted/,
  build:
    /^error(?:\[E\d+\]|: could not compile)|^\S+:\d+(?::\d+)?: (?:fatal )?error\b|^\S+\.go:\d+:\d+: (?!.* \(\w+\)$)|\b[Bb]uild failed\b|Failed to compile|: error (?:CS|FS|MSB)\d|COMPILATION ERROR/,
};
const CLEAN = /(?:^|\s)0 issues\.$|^All checks passed!|^Success: no issues found|no offenses detected/;
/** A task runner's word that something failed, without saying what. */
const TASK_FAILED = anyOf(
  /^g?make(?:\[\d+\])?: \*\*\*(?!.*\(ignored\))|^ninja: build stopped|^rake aborted|^task: Failed to run|^error: Recipe .* failed/,
  /^npm (?:error|ERR!)|ELIFECYCLE|ERR_PNPM_RECURSIVE|^\s*error: script ".*" exited|^error Command failed|^Script .* returned with error code/,
  /ERROR +(?:task|run) failed|^ ?Failed: +\S+#|^\s*NX .* failed$|^\s*Failed tasks:/,
  /BUILD FAIL(?:ED|URE)|^\[ERROR\] (?:Failed to execute goal|\[Help 1\])|^\[error\] Total time/,
);
/** The check never began, and so says nothing of the work. */
const NOT_RUN = anyOf(
  /command not found|: not found$|^\S*sh: .*: (?:No such file or directory|Permission denied)$|: No module named \w+$/,
  /missing script|script not found|no rule to make target|no task .* found|task '.*' not found|no such (?:sub)?command/,
  /un(?:recognized|known) (?:subcommand|command|option|arguments|flag)|unexpected argument|flag provided but not defined/,
  /could not (?:find `Cargo\.toml`|read package\.json)|go\.mod file not found|does not contain main module|there is no POM|MSB10(?:03|11)|could not locate Gemfile/,
);

type Lines = readonly string[];

const says = (lines: Lines, pattern: RegExp): boolean => lines.some((line) => pattern.test(line));

/** What the test runner itself says, if anything. `partly`: some tests passed, and a failure would be on another line. */
export function testsIn(lines: Lines): "failed" | "passed" | "partly" | "empty" | undefined {
  if (says(lines, TESTS_FAILED) || LOAD_ERRORS.every((line) => says(lines, line))) return "failed";
  const somePassed = says(lines, SOME_PASSED);
  const passedInFull = lines.filter((line) => ALL_PASSED.test(line));
  const someRan = somePassed || says(passedInFull, /[1-9]/) || says(lines, HAS_RUN);
  if (!someRan && says(lines, NO_TESTS)) return "empty";
  if (passedInFull.length > 0) return "passed";
  return somePassed ? "partly" : undefined;
}

export function diagnosedIn(lines: Lines): CheckKind[] {
  return (["types", "lint", "build"] as const).filter((kind) => says(lines, DIAGNOSTICS[kind]));
}

/** A run of CI that was watched to its end, and passed. */
export function showsCiPassed(lines: Lines): boolean {
  return says(lines.slice(-CI_LAST_LINES), CI_PASSED) && !says(lines.slice(-CI_LAST_LINES), CI_FAILED);
}

export const hasFullPass = (lines: Lines): boolean => says(lines, ALL_PASSED);
export const endsInFailures = (lines: Lines): boolean => says(lines.slice(-LAST_LINES), COUNTS_FAILURES);
export const isCleanLint = (lines: Lines): boolean => says(lines, CLEAN);
export const taskFailed = (lines: Lines): boolean => says(lines, TASK_FAILED);
export const neverBegan = (lines: Lines): boolean => lines.length < 20 && says(lines, NOT_RUN);
