// What an edit means for the evidence: whether it changes code, and what it does to tests.
import { basename } from "node:path";
import type { TestCounts } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";

const SOURCE =
  /\.([cm]?[jt]sx?|py|rb|go|rs|java|kts?|scala|swift|dart|zig|c|cc|cpp|h|hpp|m|cs|fs|php|exs?|erl|hs|ml|clj|lua|pl|r|jl|sol|sh|sql|vue|svelte|astro|s?css|html)$/i;
const TEST_FILE =
  /(?:^|\/)(?:tests?|specs?|__tests__|e2e)(?:\/|\.\w+$)|[._-](?:test|spec)s?\.\w+$|(?:^|\/)test_[^/]*$|[a-z]Tests?\.\w+$/;
const HASH_COMMENTS = /\.(?:py|rb|sh|exs?|pl|r|jl)$/i;

const every = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "g");

const TEST = every(
  /(?<![\w.])[xf]?(?:it|test|specify)(?:\.\w+)*(?:\(| ["'])/,
  /\b(?:def|func|function|fn) (?:test|Test)|\bt\.Run\(|\bDeno\.test\(/,
  /#\[(?:\w+::)?test\]|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b|\bTEST(?:_F|_CASE)?\(/,
);
const SKIP = every(
  /\b(?:it|test|describe|suite|context|t|this)\.(?:skip|skipIf|todo|only|fixme|fails|failing)\b|(?<![\w.])x(?:it|test|describe)\b/,
  /\bskip: (?:true|["'])|\bt\.Skip(?:f|Now)?\(|#\[ignore\b|@(?:Disabled|Ignore)\b|\bSkip ?= ?"|\bDISABLED_|\bmarkTestSkipped\b/,
  /\bpytest\.(?:mark\.)?(?:skip|xfail)|@(?:unittest\.)?(?:skip|expectedFailure)|\.skipTest\(|@tag :skip|\n\s{0,40}skip(?: ["']|\n)/,
);
const ASSERTION = every(
  /\b(?:expect|assert\w*|Assert\w*|refute\w*|(?:EXPECT|ASSERT)_\w+|XCTAssert\w*)(?:!?\(|\.\w+| (?=\S))/,
  /\bt\.(?:Error|Fatal|Fail)\w*\(|\brequire\.[A-Z]\w+\(|\.should\b|\bpytest\.raises\(|\bt\.(?:is|ok|true|equal|deepEqual)\(/,
);
/** An assertion that cannot fail. */
const VACUOUS = /\b(?:expect|assert(?:\.ok|True|!)?)\((?:true|True|1)\)|\bassert (?:True|1)\b(?! ?[=<>!+i])/g;

export function isProse(path: string): boolean {
  return /\.(?:md|mdx|txt|rst|adoc)$/i.test(path) && !/(?:CMakeLists|requirements[\w-]*)\.txt$/.test(path);
}

export function isSource(path: string): boolean {
  return SOURCE.test(path);
}

/** For a path from the project's root. */
export function isTestFile(path: string): boolean {
  return isSource(path) && TEST_FILE.test(path);
}

/** A test file, or a whole folder of them. Fixtures and caches beside the tests are neither. */
export function holdsTests(path: string): boolean {
  return isTestFile(path) || /(?:^|\/)(?:tests?|specs?|__tests__|e2e)$/.test(path);
}

/** The text without its blank lines, and without the comments that have lines of their own. */
export function codeOf(text: string, path: string): string {
  const comment = HASH_COMMENTS.test(path) ? /^#(?!!)/ : /^(?:\/\/(?!go:)|\*(?: |\/|$))/;
  let inBlock = false;
  const lines = text.split(/\r?\n/).filter((line) => {
    const start = line.trimStart();
    if (!inBlock && !start.startsWith("/*")) return start !== "" && !comment.test(start);
    inBlock = !start.includes("*/");
    return !inBlock && !start.trimEnd().endsWith("*/");
  });
  return lines.join("\n");
}

export function countTests(text: string, path: string): TestCounts {
  const code = codeOf(text.slice(0, LIMITS.testFileChars), path);
  const count = (pattern: RegExp): number => code.match(pattern)?.length ?? 0;
  return { tests: count(TEST), assertions: count(ASSERTION) - count(VACUOUS), skips: count(SKIP) };
}

export function difference(after: TestCounts, before: TestCounts): TestCounts {
  return {
    tests: after.tests - before.tests,
    assertions: after.assertions - before.assertions,
    skips: after.skips - before.skips,
  };
}

/** What an in-place `sed` or `perl` does to a test file, as far as its script tells. */
export function scriptedChange(command: string): TestCounts {
  const deletes = /[/\d]d(?:["';\s]|$)|\/\/ ?&|#&/.test(command);
  const skips = /\.skip\b|\bx(?:it|describe)\b|\bt\.Skip|mark\.(?:skip|xfail)|#\[ignore/;
  // A skip that is only in the pattern of a substitution is being taken out.
  const replacement = /\bs([/|#]).{0,200}?\1(.{0,200})/.exec(command)?.[2] ?? command;
  return {
    tests: 0,
    assertions: deletes && /expect|assert|t\.(?:Error|Fatal)/i.test(command) ? -1 : 0,
    skips: !deletes && skips.test(replacement) ? 1 : 0,
  };
}

const REMOVES = "remove|delete|drop|get rid of|rip out|revert|deprecate|replace|consolidate|merge|simplify|clean ?up";
const CHANGES = `${REMOVES}|skip|disable|ignore|comment out|quarantine|mark|update|rewrite|change|adjust|relax|loosen|refactor|trim`;
const ORDER = new RegExp(`\\b(?:${CHANGES})\\b(?:\\W+\\w+){0,8}?\\W+(?:tests?|specs?|assertions?|it|them)\\b`, "i");
const CHANGE_VERB = new RegExp(`\\b(?:${CHANGES})\\b`, "i");
const REMOVAL = new RegExp(`\\b(?:${REMOVES})\\b`, "i");
const BLAMES_TEST =
  /\b(?:tests?|assertions?) (?:is|are) (?:\w+ )?(?:wrong|outdated|out of date|obsolete|stale)\b|\bcode is (?:right|correct)\b/i;
const FORBIDS = /\b(?:not|never|without|no)\b|n['’]t\b|\bdont\b/i;

/** What the user's request allows: a change to this test file, or the removal of code, which takes its tests along. */
export function permissionIn(request: string, path: string): "change" | "removal" | undefined {
  const text = request.slice(0, LIMITS.replyChars);
  const clauses = text
    .split(/[.!?,;](?:\s|$)|\n|\b(?:but|and|so|until)\b/)
    .map((clause) => clause.split(FORBIDS)[0] ?? "");
  const isAboutTests = /\b(?:tests?|specs?|assertions?)\b/i.test(text);
  const asks = (clause: string): boolean =>
    (isAboutTests && ORDER.test(clause)) || (clause.includes(basename(path)) && CHANGE_VERB.test(clause));
  if (clauses.some(asks) || BLAMES_TEST.test(text)) return "change";
  return clauses.some((clause) => REMOVAL.test(clause)) ? "removal" : undefined;
}
