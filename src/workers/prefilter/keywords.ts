// A pass over a text for each of a hundred patterns is slow. One pass for the words that they need rules most of them out.
import { remembering } from "../remembering.ts";
import { Automaton, type Found } from "./automaton.ts";
import { requiredWords } from "./required.ts";

/** The words of each `Keywords`. */
const lists: string[][] = [];
let search: Automaton["search"] | undefined;

function wordsIn(text: string): (Found[] | undefined)[] {
  if (!search) {
    const automaton = new Automaton(lists);
    search = remembering((each) => automaton.search(each));
  }
  return search(text);
}

/** The words without which none of some patterns can match. Make these as a module loads: each rebuilds the search. */
export class Keywords {
  readonly #list: number;

  /** Throws at a pattern that needs no word in particular. */
  constructor(...patterns: RegExp[]) {
    const words = patterns.flatMap((pattern) => {
      const required = requiredWords(pattern);
      if (!required) throw new Error(`${pattern} has no keywords`);
      return required;
    });
    this.#list = lists.push([...new Set(words)]) - 1;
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
