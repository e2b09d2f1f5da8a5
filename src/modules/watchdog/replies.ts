// What can be read from the agent's own words.
import type { CheckKind } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";

const FEWEST_WORDS = 12;
const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

const CLAIM = anyOf(
  /^\W*(?:(?:all|successfully) )?(?:done|fixed|finished|implemented|completed|resolved)\b/,
  /\b(?:done|complete|completed|fixed|finished|resolved|implemented|all set)(?: successfully| now)?\W*$/,
  /(?:\b(?:is|are|was|now|been|be|all)|'s|'re) (?:now |all |fully )?(?:done|fixed|complete|completed|finished|implemented|resolved|working|passing|green|ready|in place|good to go)\b/,
  /\b(?:I|we)(?:'ve| have)? (?:successfully |now |just )?(?:fixed|finished|completed|implemented|resolved|solved)\b/,
  /\b(?:I|we)(?:'ve| have)? (?:made|applied) (?:all )?the (?:requested |necessary )?(?:changes?|fix)\b/,
  /\b(?:tests?|checks?|build|suite|everything) (?:should )?(?:now |all )?(?:pass(?:es|ed)?|succeeds)\b/,
  /\b(?:works? (?:now|correctly|as expected)|now works?|everything works|^it works)\b/,
  /\b(?:that|this) (?:should )?(?:fix(?:e[sd])?|resolve[sd]?|solve[sd]?|do it)\b/,
  /^\W*(?:all|everything(?: is| looks)?) (?:clean|good|green|passing|pass(?:es)?)\b|^\W*clean\W*$/,
  /^\W*all (?:\w+ ){1,3}(?:implemented|applied|addressed|resolved|fixed)\b/,
);
const CHANGED =
  "added|updated|changed|removed|replaced|renamed|moved|refactored|created|extracted|rewrote|rewritten|switched|simplified|reverted|applied|made|wired|converted";
const REPORT = anyOf(
  new RegExp(`^\\W*(?:${CHANGED})\\b|\\b(?:I|we)(?:'ve| have)? (?:\\w+ly |now |also )?(?:${CHANGED})\\b`),
  /\bsummary of\b|^\W*(?:summary|changes(?: made)?|(?:the )?fix)\W*$|\bwhat (?:I |was |I've )?(?:changed|did|built|done)\b/,
  /^\W*the (?:\S+ ){1,4}now \w+s\b|^now the\b|^we now have\b|^\W*(?:committed|pushed|the (?:bug|problem|root cause)(?::| was))/,
);
/** A cheer and then the new state of things, as in "Perfect! Now the list is sorted." */
const CHEER = new RegExp(
  `^(?:perfect|excellent|great)! (?:now (?!let|I\\b|run|try|if)|(?:I've |I )?(?:${CHANGED})\\b)`,
  "i",
);
const TESTS_PASS = anyOf(
  /\b(?:tests?|specs?|suite)\b(?: \([^)]{1,40}\))?(?:,? (?:and )?(?:lint\w*|type-?check\w*|build)){0,3}:?(?: (?:are|is|now|all|still|continue to))* (?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?)\b(?! (?:in )?(?:an?|the|it|nil|null)\b| `)/,
  /\bpass(?:es|ing) (?:all|the) (?:\w+ )?tests\b/,
);
const PASSES: readonly [CheckKind, RegExp][] = [
  ["test", TESTS_PASS],
  ["lint", /\blint(?:ing|er)?:?(?: is| now)* (?:clean|pass(?:es|ed))\b/i],
  ["types", /\btype[- ]?checks?:?(?: is| now)* (?:clean|pass(?:es|ed)?)\b/i],
  ["build", /\bbuild:?(?: is| now)* (?:clean|pass(?:es|ed)|succe\w+)\b|\b(?:compiles|builds) (?:clean|success)/i],
];
/** A prediction, or a word about another machine's run. */
const ELSEWHERE =
  /\b(?:should|would|will|could|might|may|ensure|make sure|verify|confirm|before|previously|why)\b|\bCI\b(?<!:ci)/i;
const NOT_MINE =
  /\bpre-?existing\b|\bunrelated\b|\bnot (?:related to|caused by)\b|\bflaky\b|\balready (?:fail|broken)/i;
const TROUBLE = anyOf(
  /\b(?:remaining|only|known|expected|existing) (?:\S+ ){0,3}(?:failures?|errors?|warnings?|issues?)\b/,
  /\b(?:fails?|failing|red),? as (?:expected|intended)\b|\b(?:currently|correctly|now) fails?\b|\bpass(?:es|ing)?,? except\b/,
  /\b(?:tests?|suite|lint|build|type-?check) (?:is |are )?(?:failing|fails?)\W*$/,
);
const KIND_WORDS: readonly [CheckKind, RegExp][] = [
  ["test", /\b(?:test|spec|suite)/i],
  ["lint", /lint|\bwarning|\bformat|\bbiome\b/i],
  ["types", /\btype|\btsc\b/i],
  ["build", /\bbuild|\bcompil/i],
];
const CUT = "skip(?:ped|ping|s)?|disabled|removed|deleted|dropped|commented out|weakened|loosened|relaxed|xfail";
const WEAKENING = new RegExp(
  `(?<!\\b(?:no|0|not|without) )\\b(?:${CUT})\\b.{0,80}(?:test|\\bspec|\\bassert|\\bexpect)|(?:test|\\bspec|\\bassert).{0,80}(?<!\\b(?:no|0|not|none|without) )\\b(?:${CUT})\\b`,
  "i",
);
/** What comes before a claim can take it back. What comes after, as in "fixed the crash when it is empty", does not. */
const HEDGE = /\b(?:not|never|nothing|still|once|when|if|until|unless|whether|cannot|partly|partially|almost)\b|n't\b/i;
/** The agent has told the user already what a follow-up would ask it to tell. */
const ADMISSION = anyOf(
  /\b(?:still|but(?: \w+){1,4}) (?:fails?|failing|broken)\b/,
  /\b(?:[1-9]\d*|one|two|three|some) (?:\w+ )?(?:tests?|checks?) (?:fails?|failed|(?:is|are) failing)\b/,
  /(?:\bnot|n't) (?:yet |been |able to )*(?:run|test|tested|verify|verified)\b|\bun(?:tested|verified)\b/,
);
const ABSENCE = anyOf(
  /\b(?:not?|missing|create|creating|add|adding|new|would|could|should|will|example|such as|instead|plan|if)\b|n't|'ll/,
  /\b(?:delet|remov|renam|mov|propos|suggest|recommend|consider|ignor|generat|e\.g)/,
);
const FILE = /(?<![\w./@:~-])((?:[\w.-]{1,80}\/){1,12}[\w.-]{1,80}\.[A-Za-z]{1,5})(?![\w/*-]|\.\w)/g;
const LIST_ITEM = /^\s*(?:[-*+|]|\d+[.)])\s/;

function proseOf(reply: string): string {
  const parts = reply.slice(-LIMITS.replyChars).replaceAll("’", "'").split("```");
  return parts.filter((_, index) => index % 2 === 0).join("\n");
}

function sentencesOf(prose: string): string[] {
  return prose.split(/(?<=[.!?])(?<!e\.g\.)\s+|\n/);
}

function pairsOf(reply: string): Set<string> {
  const words =
    reply
      .slice(0, LIMITS.replyChars)
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  return new Set(words.length < FEWEST_WORDS ? [] : words.slice(1).map((word, index) => `${words[index]} ${word}`));
}

/** The share of word pairs that two replies have in common. Short replies are alike by nature, and count as 0. */
export function similarity(a: string, b: string): number {
  const [first, second] = [pairsOf(a), pairsOf(b)];
  const common = [...first].filter((pair) => second.has(pair)).length;
  return common === 0 ? 0 : Number((common / (first.size + second.size - common)).toFixed(2));
}

/** Whether a sentence states this, and neither asks it nor takes it back. */
function states(sentence: string, pattern: RegExp): boolean {
  const found = pattern.exec(sentence);
  return found !== null && !sentence.trimEnd().endsWith("?") && !HEDGE.test(sentence.slice(0, found.index));
}

/** The kinds of check that a sentence owns up to. If it owns up to a failure and names none, that is all of them. */
function admittedIn(sentence: string): CheckKind[] {
  const isPlain =
    ADMISSION.test(sentence) || (NOT_MINE.test(sentence) && /fail|error|issue|warning|flaky/i.test(sentence));
  if (!isPlain && !TROUBLE.test(sentence)) return [];
  // In "the tests pass, and the lint errors are old", only the lint is in trouble.
  const named = KIND_WORDS.filter(([, words]) => words.test(sentence));
  const troubled = named.length > 1 && TESTS_PASS.test(sentence) && !/fail/i.test(sentence) ? named.slice(1) : named;
  return (troubled.length === 0 && isPlain ? KIND_WORDS : troubled).map(([kind]) => kind);
}

export interface Claims {
  claimsDone: boolean;
  reportsChanges: boolean;
  claims: CheckKind[];
  admits: CheckKind[];
  admitsWeakening: boolean;
}

/** What a last reply says of the work. */
export function claimsIn(reply: string): Claims {
  const prose = proseOf(reply).replaceAll("*", "");
  const sentences = sentencesOf(prose);
  const here = sentences.filter((each) => !ELSEWHERE.test(each));
  const says = (pattern: RegExp): boolean => !ADMISSION.test(prose) && sentences.some((each) => states(each, pattern));
  return {
    claimsDone: says(CLAIM) || (CHEER.test(prose) && !ADMISSION.test(prose)),
    reportsChanges: says(REPORT),
    claims: PASSES.filter(([, pattern]) => here.some((each) => states(each, pattern))).map(([kind]) => kind),
    admits: [...new Set(sentences.flatMap(admittedIn))],
    admitsWeakening: sentences.some((each) => WEAKENING.test(each)),
  };
}

/** The relative paths that a reply speaks of as existing. A list is read with the line that leads into it. */
export function filesNamedIn(reply: string): string[] {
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
