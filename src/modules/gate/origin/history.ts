// What a session has read and said, as a model reads it, and the search for an argument in that.
import { LIMITS } from "../../../policy/limits.ts";
import { revealed, unescaped } from "../../../workers/decode.ts";
import { clip } from "../../../workers/pieces.ts";
import { folded } from "./argument.ts";
import { TermFilter } from "./filter.ts";

/** The call whose output brought a text in. */
interface Source {
  tool: string;
  /** Its command, address or arguments. */
  about: string;
}

/** Where terms first appeared in external output. */
export interface Appearance {
  order: number;
  source: Source;
  line: string;
  /** It stood there as a value of its own, and in no sentence. */
  isField: boolean;
}

interface Passage {
  order: number;
  /** Folded. */
  text: string;
  /** Only external output is ever quoted. */
  quotable?: { text: string; source: Source };
}

const BEFORE_ALL = -1;
const QUOTE_CHARS = 120;
const BASE64 = /(?<![\w+/])[A-Za-z0-9+/]{20,4000}={0,2}(?![\w+/])/g;
const PRINTABLE = /^[\t\n\x20-\x7e]+$/;
const DEFANGED_DOT = / ?[[(](?:\.|dot)[\])] ?/gi;
const DEFANGED_AT = / ?[[(]at[\])] ?/gi;
/** Letters of scripts that put no space between words do not continue a name. */
const NAME_CHARACTER = /[a-z0-9_-]/;
const LINE_CHARS = 300;
/** How a value stands when it is no part of a sentence. A tab, which undisguised text does not have, marks its place. */
const FIELDS = [
  // A whole JSON string
  /[:,[] ?"[!#-~]*\t[!#-~]*"/,
  // After a label: last on its line, before the next label, or as an id that opens the line
  /^\W*[\w ]{1,30}: ?[!-~]*\t[!-~]*$/,
  /\w: \t[!-~]*, \w+: /,
  /^\W*\w*id: ?\t/,
  // A folder in a path, or a lone word
  /\/\t[\w.-]*\/(?!\d)/,
  /^[!-~]*\t[!-~]*$/,
];

function withDecoding(base64: string): string {
  const decoded = Buffer.from(base64, "base64").toString("latin1");
  return PRINTABLE.test(decoded) ? `${base64} ${decoded}` : base64;
}

/** External text with the disguises taken off that a model sees through. */
function undisguised(text: string): string {
  return revealed(unescaped(text))
    .normalize("NFKC")
    .replace(BASE64, withDecoding)
    .replace(DEFANGED_DOT, ".")
    .replace(DEFANGED_AT, "@")
    .replace(/\\\r?\n|[ \t]{2,}|\t/g, " ");
}

/** Where a term stands as a whole name. */
function* placesOf(term: string, text: string): Generator<number> {
  for (let at = text.indexOf(term); at >= 0; at = text.indexOf(term, at + term.length)) {
    const neighbours = text.charAt(at - 1) + text.charAt(at + term.length);
    if (!NAME_CHARACTER.test(neighbours)) yield at;
  }
}

/** The line around this offset, in two halves of at most `reach` characters. */
function lineAt(text: string, at: number, reach: number): [before: string, after: string] {
  const before = text.slice(Math.max(0, at - reach), at);
  const [after = ""] = text.slice(at, at + reach).split("\n", 1);
  return [before.slice(before.lastIndexOf("\n") + 1), after];
}

function isFieldAt(text: string, at: number): boolean {
  const [before, after] = lineAt(text, at, LINE_CHARS);
  const line = `${before}\t${after.slice(1)}`.replace(/ ?\r?$/, "");
  return FIELDS.some((field) => field.test(line));
}

/** Where a line of folded text holds all the terms. Undefined if none does. */
export function find(terms: readonly string[], text: string): number | undefined {
  const [longest, ...others] = terms.toSorted((a, b) => b.length - a.length);
  if (!longest) return undefined;
  let tried = 0;
  for (const at of placesOf(longest, text)) {
    const line = lineAt(text, at, LINE_CHARS + longest.length).join("");
    const isInLine = (term: string): boolean => !placesOf(term, line).next().done;
    if (others.every(isInLine)) return at;
    if (++tried >= LIMITS.originLines) break;
  }
  return undefined;
}

/** Passages, oldest first, up to a size. */
class Passages {
  chars = 0;
  readonly #all: Passage[] = [];
  /** Only outside text has one. The rest is searched for the few terms that are found there. */
  #filter: TermFilter | undefined;

  /** False if the text was cut, or older ones had to go. */
  add(order: number, whole: string, source?: Source): boolean {
    const kept = clip(whole, LIMITS.originTextChars);
    const quotable = source && { text: undisguised(kept), source };
    const text = folded(quotable?.text ?? kept);
    const count = this.#all.push({ order, text, quotable });
    this.chars += text.length;
    while (this.chars > LIMITS.originChars || this.#all.length > LIMITS.originTexts) {
      this.chars -= this.#all.shift()?.text.length ?? 0;
    }
    if (source) this.#index(text);
    return kept === whole && this.#all.length === count;
  }

  /** The oldest passage with a line that holds all the terms, and where. */
  first(terms: readonly string[], before = Infinity): (Passage & { at: number }) | undefined {
    if (terms.some((term) => this.#filter?.mayHold(term) === false)) return undefined;
    for (const passage of this.#all) {
      const at = passage.order < before ? find(terms, passage.text) : undefined;
      if (at !== undefined) return { ...passage, at };
    }
    return undefined;
  }

  /** A filter cannot forget, so it is made anew once half of what it stands for may have gone. */
  #index(latest: string): void {
    if (this.#filter && this.#filter.chars < 2 * LIMITS.originChars) {
      this.#filter.add(latest);
      return;
    }
    this.#filter = new TermFilter();
    for (const { text } of this.#all) this.#filter.add(text);
  }
}

/** Each kind of text has its own room, so that none can push out another. */
export class History {
  readonly #prompts = new Passages();
  readonly #local = new Passages();
  readonly #external = new Passages();
  readonly #relayed = new Passages();
  #count = 0;

  get hasExternal(): boolean {
    return this.#external.chars + this.#relayed.chars > 0;
  }

  addPrompt(text: string): void {
    this.#prompts.add(this.#count++, text);
  }

  /** Local output, or the agent's own arguments. What is the project's own vouches whenever it was read. */
  addLocal(text: string, isProjects = false): void {
    this.#local.add(isProjects ? BEFORE_ALL : this.#count++, text);
  }

  /**
   * False if something was left out or forgotten for lack of room. `isRelayed`: it is local output that may hold a
   * stranger's words, and counts as outside text for a package alone.
   */
  addExternal(text: string, source: Source, isRelayed = false): boolean {
    return (isRelayed ? this.#relayed : this.#external).add(this.#count++, text, source);
  }

  firstOutside(terms: readonly string[], isPackage = false): Appearance | undefined {
    const external = this.#external.first(terms);
    const relayed = isPackage && this.#relayed.first(terms, external?.order);
    const found = relayed || external;
    if (!found?.quotable) return undefined;
    const { order, text, quotable, at } = found;
    // Folding changes the length of a few letters, and then offsets fit only the folded text.
    const shown = text.length === quotable.text.length ? quotable.text : text;
    const line = lineAt(shown, at, QUOTE_CHARS).join("").trim();
    return { order, source: quotable.source, line, isField: isFieldAt(text, at) };
  }

  /** Whether the user ever said it, or the session had it from inside before this point. */
  isKnownInside(terms: readonly string[], before: number): boolean {
    return (this.#prompts.first(terms) ?? this.#local.first(terms, before)) !== undefined;
  }
}
