// A reply as sentences, and what can be read from them without knowing what they claim.
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { anyOf } from "../../host/outcomes/summaries.ts";
import { LIMITS } from "../../policy/limits.ts";

const FEWEST_WORDS = 12;
/** What comes before a claim can take it back. What comes after, as in "fixed the crash when it is empty", does not. */
const HEDGE =
  /\b(?:not|never|nothing|still|once|when|if|until|unless|whether|cannot|partly|partially|almost)\b|n't\b|\bto (?:get|make) (?:the |all )?$/i;
const ABSENCE = anyOf(
  /\b(?:not?|missing|create|creating|add|adding|new|would|could|should|will|example|such as|instead|plan|if)\b|n't|'ll/,
  /\b(?:delet|remov|renam|mov|propos|suggest|recommend|consider|ignor|generat|e\.g)/,
);
export const QUESTION: RegExp = /\?\s{0,9}$/;
/** Only in English can a plan or an admission be told from a claim. */
export const ENGLISH: RegExp = /\b(?:[Tt]h(?:e|at|is)|I|[Ii]t|and|are|is (?:in|\w+ed)|now|with|been)\b/;
const FILE = /(?<![\w./@:~-])((?:[\w.-]{1,80}\/){1,12}[\w.-]{1,80}\.[A-Za-z]{1,5})(?![\w/*-]|\.\w)/g;
export const LIST_ITEM: RegExp = /^\s*(?:[-*+|]|\d+[.)])\s/;

/** The agent's own words: no code block, no quotation and no emphasis. */
export function proseOf(reply: string): string {
  const parts = reply.slice(-LIMITS.replyChars).replaceAll("’", "'").split("```");
  const prose = parts.filter((_, index) => index % 2 === 0).join("\n");
  return prose.replace(/^>.*|\*\*/gm, "");
}

export function sentencesOf(prose: string): string[] {
  return prose.split(/(?<=[.!?])(?<!e\.g\.|\n\d\.|^\d\.)\s+|\r?\n/).filter((sentence) => sentence.trim() !== "");
}

/** Whether a sentence states this, and neither asks it nor takes it back. */
export function states(sentence: string, pattern: RegExp): boolean {
  const at = sentence.search(pattern);
  return at >= 0 && !QUESTION.test(sentence) && !HEDGE.test(sentence.slice(0, at));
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

/** The relative paths that a reply speaks of as existing. A list is read with the line that leads into it. */
export function filesNamedIn(reply: string): string[] {
  const prose = proseOf(reply);
  if (!ENGLISH.test(prose)) return [];
  const isAbsent = (text: string): boolean => ABSENCE.test(text.replace(FILE, ""));
  let listsAbsent = false;
  const statements = prose.split("\n").flatMap((line) => {
    if (LIST_ITEM.test(line)) return listsAbsent ? [] : sentencesOf(line);
    if (line.trim()) listsAbsent = isAbsent(line);
    return sentencesOf(line);
  });
  return [...new Set(statements.flatMap((sentence) => (isAbsent(sentence) ? [] : (sentence.match(FILE) ?? []))))];
}

/** Only a path whose folder is here counts: any other may be relative to somewhere else. */
export function missingFilesIn(reply: string, { cwd, root }: { cwd: string; root: string }): string[] {
  return filesNamedIn(reply).filter((file) => {
    const paths = [resolve(cwd, file), resolve(root, file)];
    return paths.some((path) => existsSync(dirname(path))) && !paths.some((path) => existsSync(path));
  });
}
