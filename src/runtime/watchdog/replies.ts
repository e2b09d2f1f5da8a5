// What can be read from the agent's own words.
import { LIMITS } from "../../policy/limits.ts";

const FEWEST_WORDS = 12;
const CLAIM =
  /^\W*(?:all )?(?:done|fixed|finished|implemented)\b|\b(?:is|are|now|been|all) (?:now )?(?:done|fixed|complete|completed|finished|implemented|resolved|working|passing|green)\b|\bI(?:'ve| have)? (?:successfully )?(?:fixed|finished|completed|implemented|resolved)\b|\btests (?:now |all )?pass\b|\bworks now\b|\bnow works\b/i;
const HEDGE = /\b(?:not|never|still|once|when|if|until|unless|cannot|untested)\b|n't\b|\?\s*$/i;
const ABSENCE =
  /\b(?:not|no|missing|creat|add|new|delet|remov|renam|mov|would|could|should|will|example|e\.g|such as|instead)|n't|'ll/i;
const FILE = /`((?:[\w.-]{1,80}\/){1,12}[\w.-]{1,80}\.[A-Za-z]{1,5})(?::\d+)?`/g;

function sentencesOf(reply: string): string[] {
  const prose = reply
    .slice(-LIMITS.replyChars)
    .split("```")
    .filter((_, index) => index % 2 === 0);
  return prose.join("\n").split(/(?<=[.!?])\s+|\n/);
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
  return sentencesOf(reply).some((sentence) => CLAIM.test(sentence) && !HEDGE.test(sentence));
}

/** The relative paths that a reply speaks of as existing. */
export function filesNamedIn(reply: string): string[] {
  const statements = sentencesOf(reply).filter((sentence) => !ABSENCE.test(sentence.replace(FILE, "")));
  return [
    ...new Set(statements.flatMap((sentence) => [...sentence.matchAll(FILE)].map((match) => match[1] as string))),
  ];
}
