import { LIMITS } from "../../../policy/limits.ts";
import { clip } from "../../../workers/pieces.ts";
import { TermFilter } from "./filter.ts";
import { find, folded, isField, lineAt, undisguised } from "./text.ts";

/** The call whose output brought a text in. */
export interface Source {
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

const BEFORE_ALL = -1;
const QUOTE_REACH = 120;

interface Passage {
  order: number;
  chars: number;
  text: string;
  /** A session with no external output searches nothing, so this waits until it is needed. */
  folded?: string;
  source?: Source | undefined;
}

function foldedOf(passage: Passage): string {
  passage.folded ??= folded(passage.text);
  // Only external output is ever quoted.
  if (!passage.source) passage.text = "";
  return passage.folded;
}

/** Passages, oldest first, up to a size. */
class Passages {
  readonly all: Passage[] = [];
  #chars = 0;
  /** Only outside text has one. The rest is searched for the few terms that are found there. */
  #filter: TermFilter | undefined;

  /** False if the text was cut, or older ones had to go. */
  add(order: number, whole: string, source?: Source): boolean {
    const text = clip(whole, LIMITS.originTextChars);
    const passage = { order, chars: text.length, text: source ? undisguised(text) : text, source };
    const count = this.all.push(passage);
    this.#chars += passage.chars;
    while (this.#chars > LIMITS.originChars || this.all.length > LIMITS.originTexts)
      this.#chars -= this.all.shift()?.chars ?? 0;
    if (source) this.#index(passage);
    return text === whole && this.all.length === count;
  }

  /** The oldest passage with a line that holds all the terms, and where. */
  first(terms: readonly string[], before: number = Number.POSITIVE_INFINITY): [Passage, number] | undefined {
    if (terms.some((term) => this.#filter?.mayHold(term) === false)) return undefined;
    const longest = terms.reduce((a, b) => (b.length > a.length ? b : a), "");
    for (const passage of this.all) {
      const mayHold = passage.order < before && foldedOf(passage).includes(longest);
      const at = mayHold ? find(terms, foldedOf(passage)) : undefined;
      if (at !== undefined) return [passage, at];
    }
    return undefined;
  }

  /** A filter cannot forget, so it is made anew once half of what it stands for may have gone. */
  #index(latest: Passage): void {
    const isUsable = this.#filter !== undefined && this.#filter.chars < 2 * LIMITS.originChars;
    if (!isUsable) this.#filter = new TermFilter();
    for (const passage of isUsable ? [latest] : this.all) this.#filter?.add(foldedOf(passage));
  }
}

/** What a session has read and said, in order. Each kind has its own room, so that none can push out another. */
export class History {
  readonly #prompts = new Passages();
  readonly #local = new Passages();
  readonly #external = new Passages();
  readonly #relayed = new Passages();
  #count = 0;

  get hasExternal(): boolean {
    return this.#external.all.length + this.#relayed.all.length > 0;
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
    const relayed = isPackage ? this.#relayed.first(terms, external?.[0].order) : undefined;
    const [passage, at = 0] = relayed ?? external ?? [];
    if (!passage?.source) return undefined;
    const { order, source, text } = passage;
    const searched = foldedOf(passage);
    // Folding changes the length of a few letters, and then offsets fit only the folded text.
    const line = lineAt(searched.length === text.length ? text : searched, at, QUOTE_REACH).trim();
    return { order, source, line, isField: isField(searched, at) };
  }

  /** Whether the user ever said it, or the session had it from inside before this point. */
  isKnownInside(terms: readonly string[], before?: number): boolean {
    return (this.#prompts.first(terms) ?? this.#local.first(terms, before)) !== undefined;
  }
}
