import { LIMITS } from "../../../policy/limits.ts";
import { clip } from "../../../workers/pieces.ts";
import { find, folded, lineAt, namesIn, undisguised } from "./text.ts";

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
}

const QUOTE_REACH = 120;
/** An index costs about as much as this many searches. */
const SEARCHES_BEFORE_INDEX = 64;

class Passage {
  readonly order: number;
  readonly chars: number;
  readonly source: Source | undefined;
  #text: string;
  #folded: string | undefined;
  #names: Set<string> | undefined;
  #searches = 0;

  constructor(order: number, text: string, source?: Source) {
    this.order = order;
    this.chars = text.length;
    this.source = source;
    this.#text = text;
  }

  /** Most passages are never searched, so this waits for the first search. */
  get folded(): string {
    if (this.#folded === undefined) {
      if (this.source) this.#text = undisguised(this.#text);
      this.#folded = folded(this.#text);
    }
    return this.#folded;
  }

  find(terms: readonly string[], names: readonly string[]): number | undefined {
    if (++this.#searches === SEARCHES_BEFORE_INDEX) this.#names = new Set(namesIn(this.folded));
    const index = this.#names;
    return index && !names.every((name) => index.has(name)) ? undefined : find(terms, this.folded);
  }

  /** Folding changes the length of a few letters, and then offsets fit only the folded text. */
  quote(at: number): string {
    return lineAt(this.#text.length === this.folded.length ? this.#text : this.folded, at, QUOTE_REACH).trim();
  }
}

/** Passages, oldest first, up to a size. */
class Passages {
  readonly all: Passage[] = [];
  #chars = 0;

  /** False if older passages had to go. */
  add(passage: Passage): boolean {
    this.all.push(passage);
    this.#chars += passage.chars;
    const fits = this.#chars <= LIMITS.originChars && this.all.length <= LIMITS.originTexts;
    while (this.#chars > LIMITS.originChars || this.all.length > LIMITS.originTexts)
      this.#chars -= this.all.shift()?.chars ?? 0;
    return fits;
  }

  hold(terms: readonly string[], before: number = Number.POSITIVE_INFINITY): boolean {
    const names = terms.flatMap(namesIn);
    return this.all.some((passage) => passage.order < before && passage.find(terms, names) !== undefined);
  }
}

/** What a session has read and said, in order. Each kind has its own room, so that none can push out another. */
export class History {
  readonly #prompts = new Passages();
  readonly #local = new Passages();
  readonly #external = new Passages();
  #count = 0;

  get hasExternal(): boolean {
    return this.#external.all.length > 0;
  }

  addPrompt(text: string): void {
    this.#prompts.add(this.#passage(text));
  }

  /** Local output, or the agent's own arguments. */
  addLocal(text: string): void {
    this.#local.add(this.#passage(text));
  }

  /** False if something was left out or forgotten for lack of room. */
  addExternal(text: string, source: Source): boolean {
    return this.#external.add(this.#passage(text, source)) && text.length <= LIMITS.originTextChars;
  }

  firstOutside(terms: readonly string[]): Appearance | undefined {
    const names = terms.flatMap(namesIn);
    for (const passage of this.#external.all) {
      const at = passage.find(terms, names);
      if (at !== undefined && passage.source)
        return { order: passage.order, source: passage.source, line: passage.quote(at) };
    }
    return undefined;
  }

  /** Whether the user ever said it, or the session had it from inside before this point. */
  isKnownInside(terms: readonly string[], before?: number): boolean {
    return this.#prompts.hold(terms) || this.#local.hold(terms, before);
  }

  #passage(text: string, source?: Source): Passage {
    return new Passage(this.#count++, clip(text, LIMITS.originTextChars), source);
  }
}
