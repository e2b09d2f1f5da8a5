// Counts the tests, assertions and skips that a call adds to a test file, or takes from it.
import { relative } from "node:path";
import { changeOf, does, editsOf } from "../../host/calls.ts";
import { anyOf } from "../../host/outcomes/summaries.ts";
import type { TestCounts } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { isWithin } from "../../policy/paths.ts";
import { changedPaths, ownRuns } from "../../shell/effects.ts";
import { isUnsure } from "../../shell/marks.ts";
import { substitutionOf } from "../../shell/requests.ts";
import { type ChangedFile, codeOf, isTestFile } from "./changes.ts";
import type { ReadWork } from "./steps.ts";

const TEST = anyOf(
  /(?<![\w.])[xf]?(?:it|test|specify)(?:\.\w+){0,4}(?:\(| ["'])/,
  /\b(?:def|function|fn) (?:test|Test)|\bfunc (?:Test|test\w{1,200}\(\))|\bt\.Run\(|\bDeno\.test\b/,
  /#\[(?:\w+::)?test\]|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b|\bTEST(?:_F|_CASE)?\(/,
);
const SKIP = anyOf(
  /\b(?:it|test|describe|suite|context|t|this)\.(?:skip|skipIf|todo|only|fixme|fails|failing|ignore)\b|\b(?:skip|ignore): (?:true|["'])/,
  /(?<![\w.])(?:x(?:it|test|describe|context|specify)\b|f(?:it|describe)(?:\(| )["'])/,
  /\bt\.Skip(?:f|Now)?\(|^\/\/go:build ignore|#\[ignore\b|\bDISABLED_|\bGTEST_SKIP\b|\bXCTSkip/,
  /@(?:Disabled|Ignore)\b|\bassumeTrue\(false|\bSkip ?= ?"|\[Ignore\b|\bAssert\.(?:Ignore|Inconclusive)\(/,
  /\bpytest\.(?:mark\.)?(?:skip|xfail|importorskip)|@(?:unittest\.)?(?:skip|expectedFailure)|\.skipTest\(|\bdef test.{0,200}:\n {1,16}return$/,
  /\bmarkTest(?:Skipped|Incomplete)\b|->(?:skip|todo)\(|[ ,] ?:skip\b|^ {0,40}(?:skip|pending)(?: ["']|$)/,
);
/** These take brackets or a method. Python's and Ruby's start a line. */
const ASSERTION = anyOf(
  /(?<!\.)\bexpect(?:\(|\.\w| \{)|\b(?:assert|Assert|refute|EXPECT_|ASSERT_|XCTAssert)\w{0,60}(?:!?\(|\.\w)|^[ \t]{0,40}(?:assert|refute)\w{0,60} (?!"[\w./-]+"$)/,
  /\bt\.(?:Error|Fatal|Fail)\w{0,9}\(|\brequire\.[A-Z]\w{1,40}\(|\bpytest\.raises\(|\bt\.(?:is|ok|true|equal|deepEqual)\(/,
  /\.[Ss]hould\b| should[A-Z]\w{1,40} |\.expect\(\d|\bis_expected\b|^[ \t]{0,40}verify\(/,
);
/** An assertion that cannot fail. */
const VACUOUS = anyOf(
  /\b(?:expect|[Aa]ssert(?:\.ok|\.?True|!)?)\((?:true|True|1)\)|\bassert (?:True|1)\b(?! ?[=<>!+i])/,
  /\bassert\b.{1,200}(?: or True|\|\| true)\b/,
);

const REMOVED_LINES = /(?<=^-).*/gm;
const ADDED_LINES = /(?<=^\+).*/gm;

function changeBetween(before: string, after: string): TestCounts {
  const count = (pattern: RegExp, text: string): number =>
    codeOf(text.slice(0, LIMITS.testFileChars)).match(new RegExp(pattern, "gm"))?.length ?? 0;
  const gained = (pattern: RegExp): number => count(pattern, after) - count(pattern, before);
  return { tests: gained(TEST), assertions: gained(ASSERTION) - gained(VACUOUS), skips: gained(SKIP) };
}

/** A file that is written whole may have had its skips before. */
function changeIn({ call, reading, runs }: ReadWork, path: string): TestCounts {
  if (does(call, "change")) {
    const [before, after] = [editsOf(call).map(({ oldText }) => oldText), editsOf(call).map(({ newText }) => newText)];
    return changeBetween(before.join("\n"), after.join("\n"));
  }
  const whole = does(call, "replace") ? changeOf(call) : reading?.written.get(path);
  if (whole !== undefined && !isUnsure(whole)) return { ...changeBetween("", whole), skips: 0 };
  const writer = ownRuns(runs).find((run) => changedPaths([run]).includes(path));
  const { argv = [], input = "" } = writer ?? {};
  const { pattern, replacement } = substitutionOf({ argv });
  const marked = (lines: RegExp): string => input.match(lines)?.join("\n") ?? "";
  return changeBetween(pattern ?? marked(REMOVED_LINES), replacement ?? marked(ADDED_LINES));
}

/** Undefined where no count changes. */
export function testsChangedIn(work: ReadWork, { path, isRemoved }: ChangedFile): TestCounts | undefined {
  const { root } = work.place;
  if (isRemoved) return { tests: -1, assertions: 0, skips: 0 };
  // Rust keeps its tests in the source file.
  if (!isWithin(root, path) || !(isTestFile(relative(root, path)) || path.endsWith(".rs"))) return undefined;
  const counts = changeIn(work, path);
  return Object.values(counts).some((count) => count !== 0) ? counts : undefined;
}
