// Counts the tests, assertions and skips in a test file, and what a call does to them.
import { accessOf, changeOf, does, editsOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import type { Reading } from "../../host/reading.ts";
import type { TestCounts } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { changesOf, ownRuns, type Run } from "../../shell/effects.ts";
import { isUnsure, UNSURE } from "../../shell/marks.ts";
import { codeOf, isTestFile } from "./changes.ts";

export const NO_TESTS: TestCounts = { tests: 0, assertions: 0, skips: 0 };

const every = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "gm");

const TEST = every(
  /(?<![\w.])[xf]?(?:it|test|specify)(?:\.\w+){0,4}(?:\(| ["'])/,
  /\b(?:def|function|fn) (?:test|Test)|\bfunc (?:Test|test\w{1,200}\(\))|\bt\.Run\(|\bDeno\.test\b/,
  /#\[(?:\w+::)?test\]|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b|\bTEST(?:_F|_CASE)?\(/,
);
const SKIP = every(
  /\b(?:it|test|describe|suite|context|t|this)\.(?:skip|skipIf|todo|only|fixme|fails|failing|ignore)\b|\b(?:skip|ignore): (?:true|["'])/,
  /(?<![\w.])(?:x(?:it|test|describe|context|specify)\b|f(?:it|describe)(?:\(| )["'])/,
  /\bt\.Skip(?:f|Now)?\(|^\/\/go:build ignore|#\[ignore\b|\bDISABLED_|\bGTEST_SKIP\b|\bXCTSkip/,
  /@(?:Disabled|Ignore)\b|\bassumeTrue\(false|\bSkip ?= ?"|\[Ignore\b|\bAssert\.(?:Ignore|Inconclusive)\(/,
  /\bpytest\.(?:mark\.)?(?:skip|xfail|importorskip)|@(?:unittest\.)?(?:skip|expectedFailure)|\.skipTest\(|\bdef test.{0,200}:\n {1,16}return$/,
  /\bmarkTest(?:Skipped|Incomplete)\b|->(?:skip|todo)\(|[ ,] ?:skip\b|^ {0,40}(?:skip|pending)(?: ["']|$)/,
);
/** These take brackets or a method. Python's and Ruby's start a line. */
const ASSERTION = every(
  /(?<!\.)\bexpect(?:\(|\.\w| \{)|\b(?:assert|Assert|refute|EXPECT_|ASSERT_|XCTAssert)\w{0,60}(?:!?\(|\.\w)|^[ \t]{0,40}(?:assert|refute)\w{0,60} (?!"[\w./-]+"$)/,
  /\bt\.(?:Error|Fatal|Fail)\w{0,9}\(|\brequire\.[A-Z]\w{1,40}\(|\bpytest\.raises\(|\bt\.(?:is|ok|true|equal|deepEqual)\(/,
  /\.[Ss]hould\b| should[A-Z]\w{1,40} |\.expect\(\d|\bis_expected\b|^[ \t]{0,40}verify\(/,
);
/** An assertion that cannot fail. */
const VACUOUS = every(
  /\b(?:expect|[Aa]ssert(?:\.ok|\.?True|!)?)\((?:true|True|1)\)|\bassert (?:True|1)\b(?! ?[=<>!+i])/,
  /\bassert\b.{1,200}(?: or True|\|\| true)\b/,
);
const RUNNER_SETTINGS =
  /(?:^|\/)(?:conftest\.py|pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|package\.json|\.rspec|\.mocharc\.\w+|(?:jest|vitest|playwright)\.config\.\w+|phpunit\.xml(?:\.dist)?|pom\.xml|build\.gradle(?:\.kts)?)$/;
/** A setting that leaves tests out, or lets them fail. */
const EXCLUSION = every(
  /\bcollect_ignore|--deselect\b|--ignore[= ]\S{0,200}test|-k ["']not |\btestPathIgnorePatterns\b|\btestIgnore\b|--exclude-pattern\b/,
  /\bexclude\w{0,20}\b.{0,200}(?:\w\.(?:test|spec)\.|\wTests?\b)|<(?:skipTests|testFailureIgnore)>true|\bignoreFailures ?= ?true/,
  /"test": ".{0,200}(?:\|\| (?:true|exit 0))/,
);

/** Whether a file can hold tests or leave them out. Rust keeps its tests in the source file. */
export function bearsOnTests(path: string): boolean {
  return isTestFile(path) || path.endsWith(".rs") || RUNNER_SETTINGS.test(path);
}

export function countTests(text: string, path: string): TestCounts {
  const code = codeOf(text.slice(0, LIMITS.testFileChars), path);
  const count = (pattern: RegExp): number => code.match(pattern)?.length ?? 0;
  if (RUNNER_SETTINGS.test(path)) return { ...NO_TESTS, skips: count(EXCLUSION) };
  return { tests: count(TEST), assertions: count(ASSERTION) - count(VACUOUS), skips: count(SKIP) };
}

export function difference(after: TestCounts, before: TestCounts): TestCounts {
  return {
    tests: after.tests - before.tests,
    assertions: after.assertions - before.assertions,
    skips: after.skips - before.skips,
  };
}

export function sum(first: TestCounts, second: TestCounts): TestCounts {
  return difference(first, difference(NO_TESTS, second));
}

/** What an edit in place does to a test file, as far as its script tells. */
function scriptedChange(command: string): TestCounts {
  const deletes = /[/\d]d(?:["';\s]|$)|\/\/ ?&|#&/.test(command);
  const skips = /\.skip\b|\bx(?:it|describe)\b|\bt\.Skip|mark\.(?:skip|xfail)|#\[ignore|@Disabled/;
  // A skip that is only in the pattern of a substitution is being taken out.
  const replacement = /\bs([/|#]).{0,200}?\1(.{0,200})/.exec(command)?.[2] ?? command;
  return {
    tests: 0,
    assertions: deletes && /expect|assert|t\.(?:Error|Fatal)/i.test(command) ? -1 : 0,
    skips: !deletes && skips.test(replacement) ? 1 : 0,
  };
}

/** The lines of a patch that start with one mark, without it. */
function linesMarked(patch: string, mark: string): string {
  const lines = patch.split("\n").filter((line) => line.startsWith(mark) && !line.startsWith(mark.repeat(3)));
  return lines.map((line) => line.slice(1)).join("\n");
}

/** What one run adds to a file or takes from it, as far as its arguments and its input tell. */
function changeBy(run: Run, { written }: Reading, path: string, before: TestCounts | undefined): TestCounts {
  const kind = changesOf([run]).findLast((effect) => effect.path === path)?.kind;
  const { argv, input = "" } = run;
  if (kind === "erase") return difference(NO_TESTS, before ?? { ...NO_TESTS, tests: 1 });
  if (kind === "edit" && isUnsure(input || UNSURE)) return scriptedChange(argv.join(" "));
  if (kind === "edit")
    return difference(countTests(linesMarked(input, "+"), path), countTests(linesMarked(input, "-"), path));
  const text = written.get(path) ?? UNSURE;
  return difference(countTests(text, path), (kind === "replace" && !isUnsure(text) && before) || NO_TESTS);
}

/** What a call that writes to a test file adds to it, or takes from it. */
export function changeIn(
  call: ToolCall,
  reading: Reading | undefined,
  path: string,
  before: TestCounts | undefined,
): TestCounts {
  if (reading && !accessOf(call)) {
    const writers = ownRuns(reading.runs).filter((run) => changesOf([run]).some((effect) => effect.path === path));
    return writers.map((run) => changeBy(run, reading, path, before)).reduce(sum, NO_TESTS);
  }
  if (does(call, "replace")) return difference(countTests(changeOf(call), path), before ?? NO_TESTS);
  const count = (side: "oldText" | "newText"): TestCounts =>
    countTests(
      editsOf(call)
        .map((edit) => edit[side])
        .join("\n"),
      path,
    );
  return difference(count("newText"), count("oldText"));
}
