// Text that cannot be known beforehand stands in a string as one noncharacter. It then survives
// concatenation, pipes and a second parse by `eval`, with no type of its own.

/** Could be anything. */
export const UNSURE: string = "\ufdd0";
/** A value that is set, and not known. A single mark would stand for one that may be empty. */
export const UNRESOLVED: string = UNSURE + UNSURE;
/** Comes from the network. */
export const FETCHED: string = "\ufdd1";
/** Comes from a credential. */
export const SECRET: string = "\ufdd2";
/** Was decoded, so nobody has read it. */
export const DECODED: string = "\ufdd3";
/** A number, a date or a hash: not known, but neither a flag nor a path. */
export const PLAIN: string = "\ufdd4";

/** The name of the branch that is checked out. To all but a push it is as `PLAIN`. */
export const CURRENT_BRANCH: string = PLAIN.repeat(5);

export function isUnsure(text: string): boolean {
  return /[\ufdd0-\ufdd3]/.test(text);
}

/** Whether any part of it is not known, be that only a number. */
export function hasMark(text: string): boolean {
  return /[\ufdd0-\ufdd4]/.test(text);
}

/** What is known of text that was made from `sources` in some way. */
export function derived(...sources: (string | undefined)[]): string {
  const text = sources.filter((source) => source !== undefined && isUnsure(source)).join("");
  return UNSURE + (text && [FETCHED, SECRET, DECODED].filter((mark) => text.includes(mark)).join(""));
}

export function inQuotes(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** Words as a person would type them, with `…` for what is not known. */
export function shown(words: readonly string[]): string {
  return words
    .map((word) => word.replace(/[\ufdd0-\ufdd4]+/g, "…"))
    .map((word) => (/^$|[\s;|&'"]/.test(word) ? inQuotes(word) : word))
    .join(" ");
}

/** The words of a list that is written as text. */
export function listed(text: string): string[] {
  return text.match(/\S+/g) ?? [];
}

/** The first group of a pattern, from each word that fits it. */
export function captured(words: readonly string[], pattern: RegExp): string[] {
  return words.flatMap((word) => pattern.exec(word)?.[1] ?? []);
}

export function setOf(text: string): ReadonlySet<string> {
  return new Set(listed(text));
}
