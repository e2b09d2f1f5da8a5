// A pass over a text for each of a hundred patterns is slow. One pass for the words that they need rules most of them out.
import { remembering } from "../remembering.ts";
import { Automaton, type Found } from "./automaton.ts";
import { requiredWords } from "./required.ts";

/** The patterns of each `Keywords`. They are read at the first search, so that start-up does not pay for it. */
const lists: RegExp[][] = [];
let search: Automaton["search"] | undefined;

function wordsFor(patterns: RegExp[]): string[] {
  const words = patterns.flatMap((pattern) => {
    const required = requiredWords(pattern);
    if (!required) throw new Error(`${pattern} has no keywords`);
    return required;
  });
  return [...new Set(words)];
}

function wordsIn(text: string): (Found[] | undefined)[] {
  if (!search) {
    const automaton = new Automaton(lists.map(wordsFor));
    search = remembering((each) => automaton.search(each));
  }
  return search(text);
}

/** The words without which none of some patterns can match. Make these as a module loads: each rebuilds the search. */
export class Keywords {
  readonly #list: number;

  /** Each must need some word, or every search throws. */
  constructor(...patterns: RegExp[]) {
    this.#list = lists.push(patterns) - 1;
    search = undefined;
  }

  /** Those of the items whose keywords are in the text, and those that have none. */
  static select<T extends { keywords?: Keywords | undefined }>(items: readonly T[], text: string): T[] {
    const found = wordsIn(text);
    return items.filter(({ keywords }) => !keywords || found[keywords.#list]);
  }

  /** If not, none of the patterns matches the text or any part of it. */
  areIn(text: string): boolean {
    return wordsIn(text)[this.#list] !== undefined;
  }

  /** Where they start, in order. */
  placesIn(text: string): number[] {
    const places: number[] = [];
    for (const { length, ends } of wordsIn(text)[this.#list] ?? []) for (const end of ends) places.push(end - length);
    return places.sort((a, b) => a - b);
  }

  /** The numbers of the lines that hold any, in order. `text` is the lines joined. */
  linesIn(text: string, lines: readonly string[]): Set<number> {
    const numbers = new Set<number>();
    let [line, end] = [-1, 0];
    for (const place of this.placesIn(text)) {
      while (end <= place) end += (lines[++line] as string).length;
      numbers.add(line);
    }
    return numbers;
  }
}

/** The pattern's own test, which is spared a text without its keywords. */
export function testOf(pattern: RegExp): (text: string) => boolean {
  const keywords = new Keywords(pattern);
  return (text) => keywords.areIn(text) && pattern.test(text);
}
