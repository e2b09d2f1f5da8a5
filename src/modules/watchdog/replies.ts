// What can be read from the agent's own words.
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

export function claimsDone(reply: string): boolean {
  const prose = proseOf(reply).replaceAll("*", "");
  if (ADMISSION.test(prose)) return false;
  return sentencesOf(prose).some((sentence) => {
    const claim = CLAIM.exec(sentence);
    return claim && !sentence.trimEnd().endsWith("?") && !HEDGE.test(sentence.slice(0, claim.index));
  });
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
