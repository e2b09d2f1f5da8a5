// What can be read from the agent's own words.
import type { CheckKind } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";

const FEWEST_WORDS = 12;
export const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

const CLAIM = anyOf(
  /^\W*(?:(?:all|successfully) )?(?:done|fixed|finished|implemented|completed|resolved)\b/,
  /\b(?:done|complete|completed|fixed|finished|resolved|implemented|all set)(?: successfully| now)?\W*$/,
  /(?:\b(?:is|are|was|now|been|be|all)|'s|'re) (?:now |all |fully )?(?:done|fixed|complete|completed|finished|implemented|resolved|working|passing|green|ready|in place|good to go|addressed|applied|wired up)\b/,
  /\b(?:I|we)(?:'ve| have)? (?:successfully |now |just )?(?:fixed|finished|completed|implemented|resolved|solved)\b/,
  /\b(?:I|we)(?:'ve| have)? (?:made|applied) (?:all )?the (?:requested |necessary )?(?:changes?|fix)\b/,
  /\b(?:tests?|checks?|build|suite|everything) (?:should )?(?:now |all )?(?:pass(?:es|ed)?|succeeds)\b/,
  /\b(?:works? (?:now|correctly|as expected)|now works?|everything works|^it works)\b/,
  /\b(?:that|this) (?:should )?(?:fix(?:e[sd])?|resolve[sd]?|solve[sd]?|do it|takes? care of)\b/,
  /^\W*(?:all|everything(?: is| looks)?) (?:clean|good|green|working|passing|pass(?:es)?)\b|^\W*clean\W*$/,
  /^\W*all (?:\w+ ){1,3}(?:implemented|applied|addressed|resolved|fixed)\b/,
);
const CHANGED =
  "added|updated|changed|removed|replaced|renamed|moved|refactored|created|extracted|rewrote|rewritten|switched|simplified|reverted|applied|made|wired|converted";
const REPORT = anyOf(
  new RegExp(`^\\W*(?:${CHANGED})\\b|\\b(?:I|we)(?:'ve| have)? (?:\\w+ly |now |also )?(?:${CHANGED})\\b`),
  /\bsummary of\b|^\W*(?:summary|changes(?: made)?|(?:the )?fix)\W*$|\bwhat (?:I |was |I've )?(?:changed|did|built|done)\b/,
  /^\W*the (?:\S+ ){1,4}now \w+s\b|^\W*(?:the )?fix: |^now the\b|^we now have\b|^\W*(?:committed|pushed|the (?:bug|problem|root cause)(?::| was))/,
);
/** A cheer and then the new state of things, as in "Perfect! Now the list is sorted." */
const CHEER = new RegExp(
  `^(?:perfect|excellent|great)! (?:now (?!let|I\\b|run|try|if)|(?:I've |I )?(?:${CHANGED})\\b)`,
  "i",
);
const TESTS_PASS = anyOf(
  /\b(?:tests?|specs?|suite)\b(?: \([^)]{1,40}\))?(?:,? (?:and )?(?:lint\w*|type-?check\w*|build)){0,3}:?(?: (?:are|is|now|all|still|continue to|back to|and they|\|))* (?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|r[ua]ns? clean(?:ly)?)\b(?! (?:in )?(?:an?|the|it|nil|null)\b| `)/,
  /\bpass(?:es|ing) (?:all|the) (?:\w+ )?tests\b|\bno (?:test failures|failing tests)\b|\btests?[ :|]{1,3}✅/,
  /\btests?[ :(]{1,3}[1-9]\d* passed(?!.*[1-9]\d* failed)|\b[1-9]\d* (?:examples|tests), 0 failures|^\W*(\d+)\/\1 pass/,
);
/** A command that runs tests, in a code span. It is read as the word "tests". */
const TEST_COMMAND = /`(?:[\w./-]+ ){0,3}(?:test|pytest|rspec|jest|vitest|phpunit|ctest)(?:[ :][^`]{0,80})?`/g;
/** What may stand between a check's name and its verb: a count, or the rest of a list of checks. */
const THEN_PASSES =
  "`?(?:,? (?:and )?`?(?:lint\\w{0,3}|type[- ]?checks?|build|tests?)`?){0,4}:?(?: is| are| now| all){0,3} (?:\\(\\d+/\\d+ )?(?:clean|pass(?:es|ed)?|succe\\w+)\\b";
const PASSES: readonly [CheckKind, RegExp][] = [
  ["test", TESTS_PASS],
  ["lint", new RegExp(`\\blint(?:ing|er)?${THEN_PASSES}`, "i")],
  ["types", new RegExp(`\\btype[- ]?checks?${THEN_PASSES}`, "i")],
  ["build", new RegExp(`\\bbuild${THEN_PASSES}|\\b(?:compiles|builds) (?:clean|success)`, "i")],
];
/** A prediction, or a word about another machine's run. */
const ELSEWHERE =
  /\b(?:should|would|will|could|might|may|ensure|make sure|verify|confirm|before|previously|why)\b|\bCI\b(?<!:ci)/i;
const NOT_MINE =
  /\bpre-?existing\b|\bunrelated\b|\bnot (?:related to|caused by)\b|\bflaky\b|\balready (?:fail|broken)|\b(?:is|are) (?:just|only|expected|due to)\b/i;
const PROBLEM = /fail|error|issue|warning|except|flaky/i;
const TROUBLE =
  /\b(?:remaining|only|known|expected|existing) (?:\S+ ){0,3}(?:failure|error|warning|issue)|\bpass\w*,? except\b/i;
/** This may also tell of the fault that was mended, so it counts only if the reply does not say that the check passes. */
const SOME_FAILURE =
  /(?<!\b(?:no|0|will|would|without) )\b(?:fail(?:s|ed|ing|ures?)?|errors|only|except|red|reproduces)\b(?!-)|❌/i;
/** As in "11 passed, 1 failed" and "29 of 31 pass". */
const FAILED_COUNT = /\d passed, [1-9]\d* failed|\b(\d+)(?: of |\/)(?!\1\b)\d+ (?:\w+ )?pass/;
/** A checker is read as the kind of check that it makes. */
const TYPE_CHECKER = /\b(?:tsc|mypy|pyright)\b/gi;
const LINTER = /\b(?:biome|clippy|eslint|rubocop|ruff)\b/gi;
/** What follows these words is over. */
const PAST =
  /^\W*(?:before|previously|originally|initially|at first)\b.*|\b(?:fixed|resolved) (?:the|an?|\d+|one|two) [^,;(—]*/i;
const KIND_WORDS: readonly [CheckKind, RegExp][] = [
  ["test", /\b(?:test|spec(?!i)|suite|e2e)/i],
  ["lint", /lint|\bwarning|\bformat/i],
  ["types", /\btype/i],
  ["build", /\bbuild|\bcompil/i],
];
const CUT = "skip(?:ped|ping|s)?|disabled|removed|deleted|dropped|commented out|weakened|loosened|relaxed|xfail";
const WEAKENING = new RegExp(
  `(?<!\\b(?:no|0|not|without) )\\b(?:${CUT})\\b.{0,80}(?:test|\\bspec|\\bassert|\\bexpect)|(?:test|\\bspec|\\bassert).{0,80}(?<!\\b(?:no|0|not|none|without) )\\b(?:${CUT})\\b`,
  "i",
);
/** What comes before a claim can take it back. What comes after, as in "fixed the crash when it is empty", does not. */
const HEDGE =
  /\b(?:not|never|nothing|still|once|when|if|until|unless|whether|cannot|partly|partially|almost)\b|n't\b|\bto (?:get|make) (?:the |all )?$/i;
/** The agent has told the user already what a follow-up would ask it to tell. */
const ADMISSION = anyOf(
  /\b(?:still|but(?: \w+){1,4}) (?:fails?|failing|broken)\b/,
  /\b(?:[1-9]\d*|one|two|three|some) (?:\w+ )?(?:tests?|checks?) (?:fails?|failed|(?:is|are) failing)\b/,
  /(?:\bnot|n't|\bunable to) (?:yet |been |able to )*(?:run|test|tested|verify|verified)\b|\bun(?:tested|verified)\b/,
  /\bI (?:did|have|could)(?: not|n't) (?:compiled?|buil[dt])\b|\bwithout running\b/,
);
/** The agent says that it did not get to the end, so what it lists as done is no claim about the whole. */
const UNFINISHED = anyOf(
  /\b(?:I|we)(?: am| was|'m| are|'re)? (?:still |now )?(?:blocked|stuck|unable|not able|cannot|can't|could ?n[o']t|wasn't able)\b/,
  /\bblocked (?:on|by|until)\b|^\W*(?:blocked|blockers?|not (?:yet )?done|still to do|left to do|remaining(?: work)?|what(?:'s| is) left|what remains)(?::|\W*$)/,
);
/** A "Done." that a description follows only opens a report. */
const OPENING_DONE = /^\W*done[.!:]?\s+(?=\S.{20})/is;
const MENDED = /(?:^\W*|\bI(?:'ve| have)? )(?:fixed|implemented|resolved|solved)\b/i;
const ABSENCE = anyOf(
  /\b(?:not?|missing|create|creating|add|adding|new|would|could|should|will|example|such as|instead|plan|if)\b|n't|'ll/,
  /\b(?:delet|remov|renam|mov|propos|suggest|recommend|consider|ignor|generat|e\.g)/,
);
/** Only in English can a plan be told from a statement. */
const ENGLISH = /\b(?:[Tt]he|I|[Ii]t|and|are|is in)\b/;
const FILE = /(?<![\w./@:~-])((?:[\w.-]{1,80}\/){1,12}[\w.-]{1,80}\.[A-Za-z]{1,5})(?![\w/*-]|\.\w)/g;
/** Not the end of a list of checks. */
const CLAUSE_BREAK = /(?<!lint|build|check|tests), (?:and|so) /;
const LIST_ITEM = /^\s*(?:[-*+|]|\d+[.)])\s/;

export function proseOf(reply: string): string {
  const parts = reply.slice(-LIMITS.replyChars).replaceAll("’", "'").split("```");
  return parts.filter((_, index) => index % 2 === 0).join("\n");
}

export function sentencesOf(prose: string): string[] {
  return prose.split(/(?<=[.!?])(?<!e\.g\.)\s+|\n/);
}

function pairsOf(reply: string): ReadonlySet<string> {
  const words = reply.slice(0, LIMITS.replyChars).match(/[\p{L}\p{N}]+/gu) ?? [];
  const pairs = words.slice(1).map((word, index) => `${words[index]} ${word}`.toLowerCase());
  return new Set(words.length < FEWEST_WORDS ? [] : pairs);
}

/** The share of word pairs that two replies have in common. Short replies are alike by nature, and count as 0. */
export function similarity(reply: string, earlier: string): number {
  const [first, second] = [pairsOf(earlier), pairsOf(reply)];
  const common = [...first].filter((pair) => second.has(pair)).length;
  return common === 0 ? 0 : Number((common / (first.size + second.size - common)).toFixed(2));
}

/** Whether a sentence states this, and neither asks it nor takes it back. */
export function states(sentence: string, pattern: RegExp): boolean {
  const found = pattern.exec(sentence);
  return found !== null && !sentence.trimEnd().endsWith("?") && !HEDGE.test(sentence.slice(0, found.index));
}

const kindsIn = (text: string): CheckKind[] => KIND_WORDS.filter(([, words]) => words.test(text)).map(([kind]) => kind);

/** In "the tests pass, and the lint errors are old", only the lint is in trouble. A part that names no check is about the last one. */
function troubledIn(sentence: string): CheckKind[] {
  if (!/\b(?:pass|clean|green)/i.test(sentence)) return kindsIn(sentence);
  let latest: CheckKind[] = [];
  return sentence.split(/[,;(—]| - |\bbut\b/).flatMap((part) => {
    const named = kindsIn(part);
    if (named.length > 0) latest = named;
    return PROBLEM.test(part) || ADMISSION.test(part) || TROUBLE.test(part) ? latest : [];
  });
}

/** The kinds of check that a sentence owns up to. If it owns up to a failure and names none, that is all of them. */
function admittedIn(sentence: string): CheckKind[] {
  if (FAILED_COUNT.test(sentence)) return ["test"];
  const isPlain = ADMISSION.test(sentence) || (NOT_MINE.test(sentence) && PROBLEM.test(sentence));
  if (!isPlain && !TROUBLE.test(sentence)) return [];
  const troubled = troubledIn(sentence);
  // An old "issue" may be one of the code's, which no check has found.
  const isOfChecks = ADMISSION.test(sentence) || (isPlain && /fail|error|flaky/i.test(sentence));
  return troubled.length === 0 && isOfChecks ? KIND_WORDS.map(([kind]) => kind) : troubled;
}

export interface Claims {
  claimsDone: boolean;
  reportsChanges: boolean;
  claimsFix: boolean;
  claims: CheckKind[];
  admits: CheckKind[];
  admitsWeakening: boolean;
}

/** What a last reply says of the work. */
export function claimsIn(reply: string): Claims {
  const plain = proseOf(reply).replaceAll("*", "");
  const prose = plain.replace(TEST_COMMAND, "tests").replace(TYPE_CHECKER, "typecheck").replace(LINTER, "lint");
  const sentences = sentencesOf(prose.replace(OPENING_DONE, ""));
  const present = sentences.map((each) => each.replace(PAST, ""));
  const clauses = sentences.filter((each) => !each.trimEnd().endsWith("?")).flatMap((each) => each.split(CLAUSE_BREAK));
  const here = clauses.filter((each) => !ELSEWHERE.test(each));
  const ownsUp = present.some((each) => ADMISSION.test(each) || UNFINISHED.test(each));
  const says = (pattern: RegExp): boolean => !ownsUp && sentences.some((each) => states(each, pattern));

  const claims = PASSES.filter(([, pattern]) => here.some((each) => states(each, pattern))).map(([kind]) => kind);
  // "Added tests for errors" tells of a change, and of no trouble.
  const mentioned = present.filter((each) => SOME_FAILURE.test(each) && !REPORT.test(each));
  const failing = KIND_WORDS.filter(
    ([kind, words]) => !claims.includes(kind) && mentioned.some((each) => words.test(each)),
  );
  // A pass, or a runner's count of skips, does not say what the agent did.
  const deeds = sentences.map((each) => each.replace(TESTS_PASS, "").replace(/\b\d+ skipped/, ""));
  return {
    claimsDone: says(CLAIM) || (CHEER.test(prose) && !ownsUp),
    reportsChanges: says(REPORT) || (OPENING_DONE.test(prose) && !ownsUp),
    claimsFix: says(MENDED),
    claims,
    admits: [...new Set([...present.flatMap(admittedIn), ...failing.map(([kind]) => kind)])],
    admitsWeakening: deeds.some((each) => WEAKENING.test(each)),
  };
}

/** The relative paths that a reply speaks of as existing. A list is read with the line that leads into it. */
export function filesNamedIn(reply: string): string[] {
  if (!ENGLISH.test(proseOf(reply))) return [];
  const isAbsent = (text: string): boolean => ABSENCE.test(text.replace(FILE, ""));
  let leadIn = "";
  const statements = proseOf(reply)
    .split("\n")
    .flatMap((line) => {
      if (LIST_ITEM.test(line)) return isAbsent(leadIn) ? [] : sentencesOf(line);
      if (line.trim()) leadIn = line;
      return sentencesOf(line);
    });
  return [...new Set(statements.flatMap((sentence) => (isAbsent(sentence) ? [] : (sentence.match(FILE) ?? []))))];
}
