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
/** Less text than this is searched in microseconds, and does without the filter and its memory. */
const FILTERED_CHARS = 512 * 1024;
const QUOTE_REACH = 120;

class Passage {
  readonly order: number;
  readonly chars: number;
  readonly source: Source | undefined;
  #text: string;
  #folded: string | undefined;

  constructor(order: number, text: string, source?: Source) {
    this.order = order;
    this.chars = text.length;
    this.source = source;
    this.#text = text;
  }

  /** A session with no external output searches nothing, so this waits until it is needed. */
  get folded(): string {
    if (this.#folded !== undefined) return this.#folded;
    const text = this.source ? undisguised(this.#text) : this.#text;
    this.#folded = folded(text);
    // Only external output is ever quoted.
    this.#text = this.source ? text : "";
    return this.#folded;
  }

  /** Folding changes the length of a few letters, and then offsets fit only the folded text. */
  quote(at: number): string {
    return lineAt(this.folded.length === this.#text.length ? this.#text : this.folded, at, QUOTE_REACH).trim();
  }
}

/** Passages, oldest first, up to a size. */
class Passages {
  readonly all: Passage[] = [];
  #chars = 0;
  #filter: TermFilter | undefined;
  /** So many of the newest are not yet in the filter. */
  #unprepared = 0;
  /** Characters that the filter still stands for, though their passages have gone. */
  #staleChars = 0;

  /** False if older passages had to go. */
  add(passage: Passage): boolean {
    this.all.push(passage);
    this.#chars += passage.chars;
    const fits = this.#chars <= LIMITS.originChars && this.all.length <= LIMITS.originTexts;
    while (this.#chars > LIMITS.originChars || this.all.length > LIMITS.originTexts) this.#dropOldest();
    this.#unprepared = Math.min(this.#unprepared + 1, this.all.length);
    if (this.#staleChars > LIMITS.originChars) this.#resetFilter();
    return fits;
  }

  /** Puts one more passage into the filter. False when none is left. */
  prepareNext(): boolean {
    if (!this.#filter && this.#chars < FILTERED_CHARS) return false;
    this.#filter ??= new TermFilter();
    const passage = this.all[this.all.length - this.#unprepared];
    if (!passage) return false;
    this.#filter.add(passage.folded);
    this.#unprepared--;
    return true;
  }

  /** The oldest passage with a line that holds all the terms, and where. */
  first(terms: readonly string[], before: number = Number.POSITIVE_INFINITY): [Passage, number] | undefined {
    while (this.prepareNext());
    if (terms.some((term) => this.#filter?.mayHold(term) === false)) return undefined;
    const longest = terms.reduce((a, b) => (b.length > a.length ? b : a), "");
    for (const passage of this.all) {
      const at = passage.order < before && passage.folded.includes(longest) ? find(terms, passage.folded) : undefined;
      if (at !== undefined) return [passage, at];
    }
    return undefined;
  }

  #dropOldest(): void {
    const chars = this.all.shift()?.chars ?? 0;
    this.#chars -= chars;
    this.#staleChars += chars;
  }

  #resetFilter(): void {
    this.#filter = undefined;
    this.#unprepared = this.all.length;
    this.#staleChars = 0;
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
    this.#prompts.add(this.#passage(text));
  }

  /** Local output, or the agent's own arguments. What is the project's own vouches whenever it was read. */
  addLocal(text: string, isProjects = false): void {
    this.#local.add(isProjects ? new Passage(BEFORE_ALL, clip(text, LIMITS.originTextChars)) : this.#passage(text));
  }

  /** False if something was left out or forgotten for lack of room. */
  addExternal(text: string, source: Source): boolean {
    return this.#external.add(this.#passage(text, source)) && text.length <= LIMITS.originTextChars;
  }

  /** Local output that may hold a stranger's words. It counts as outside text for a package alone. */
  addRelayed(text: string, source: Source): boolean {
    return this.#relayed.add(this.#passage(text, source));
  }

  /** Readies one passage ahead of the first search. False when none is left, or nothing will be searched. */
  prepareNext(): boolean {
    return (
      this.hasExternal && [this.#external, this.#relayed, this.#prompts, this.#local].some((kind) => kind.prepareNext())
    );
  }

  firstOutside(terms: readonly string[], isPackage = false): Appearance | undefined {
    const external = this.#external.first(terms);
    const relayed = isPackage ? this.#relayed.first(terms, external?.[0].order) : undefined;
    const [passage, at = 0] = relayed ?? external ?? [];
    if (!passage?.source) return undefined;
    const { order, source } = passage;
    return { order, source, line: passage.quote(at), isField: isField(passage.folded, at) };
  }

  /** Whether the user ever said it, or the session had it from inside before this point. */
  isKnownInside(terms: readonly string[], before?: number): boolean {
    return (this.#prompts.first(terms) ?? this.#local.first(terms, before)) !== undefined;
  }

  #passage(text: string, source?: Source): Passage {
    return new Passage(this.#count++, clip(text, LIMITS.originTextChars), source);
  }
}
