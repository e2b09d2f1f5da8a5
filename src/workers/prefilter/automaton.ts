import { folded } from "./required.ts";

/** A word, and the number of the list that it is in. */
interface Ending {
  list: number;
  length: number;
}

/** A word that a text holds. */
export interface Found {
  length: number;
  /** The places that follow it. */
  ends: readonly number[];
}

/** Finds the words of many lists in one pass over a text, by the method of Aho and Corasick. */
export class Automaton {
  /** The table's column for each UTF-16 code unit. Those that are in no word share column 0. */
  readonly #columns = new Uint8Array(2 ** 16);
  readonly #width: number;
  /** A row for each state. A cell holds where the next state's row starts, negated if a word ends in that state. */
  readonly #table: Int32Array;
  /** By the start of a row. */
  readonly #endings = new Map<number, Ending[]>();

  /** The words are `folded`, and not empty. */
  constructor(lists: readonly (readonly string[])[]) {
    const letters = lists.flat().join("");
    const alphabet = [...new Set(letters.split(""))];
    for (const [at, letter] of alphabet.entries()) this.#columns[letter.charCodeAt(0)] = at + 1;
    for (let code = 0; code < 128; code++) this.#columns[code] = this.#columnOf(folded(String.fromCharCode(code)));
    this.#width = alphabet.length + 1;
    this.#table = new Int32Array((letters.length + 1) * this.#width);
    this.#addWords(lists);
    this.#addFallbacks();
  }

  /** For each list that has words in the text, those words. */
  search(text: string): (Found[] | undefined)[] {
    const found: (Found[] | undefined)[] = [];
    for (const [row, ends] of this.#visits(text)) {
      for (const { list, length } of this.#endings.get(row) as Ending[]) {
        found[list] ??= [];
        found[list].push({ length, ends });
      }
    }
    return found;
  }

  /** For each state in which a word ends, where the text leads to it. */
  #visits(text: string): Map<number, number[]> {
    const table = this.#table;
    const columns = this.#columns;
    const visits = new Map<number, number[]>();
    for (let at = 0, row = 0, end = text.length; at < end; at++) {
      row = table[row + (columns[text.charCodeAt(at)] as number)] as number;
      if (row >= 0) continue;
      row = 0 - row;
      const ends = visits.get(row);
      if (ends) ends.push(at + 1);
      else visits.set(row, [at + 1]);
    }
    return visits;
  }

  #columnOf(letter: string): number {
    return this.#columns[letter.charCodeAt(0)] as number;
  }

  /** Makes a trie of the words. */
  #addWords(lists: readonly (readonly string[])[]): void {
    let states = 1;
    for (const [list, words] of lists.entries()) {
      for (const word of words) {
        let row = 0;
        for (const letter of word.split("")) {
          const cell = row + this.#columnOf(letter);
          this.#table[cell] ||= this.#width * states++;
          row = this.#table[cell];
        }
        this.#endings.set(row, [...(this.#endings.get(row) ?? []), { list, length: word.length }]);
      }
    }
  }

  /** Where the trie has no way on, a state does as its fallback does: the longest of its suffixes that is a state. */
  #addFallbacks(): void {
    const table = this.#table;
    const queue = [{ row: 0, fallback: 0 }];
    for (const { row, fallback } of queue) {
      for (let column = 0; column < this.#width; column++) {
        const child = table[row + column] as number;
        const inherited = row === 0 ? 0 : (table[fallback + column] as number);
        if (child === 0) {
          table[row + column] = inherited;
          continue;
        }
        const endings = [...(this.#endings.get(child) ?? []), ...(this.#endings.get(Math.abs(inherited)) ?? [])];
        if (endings.length > 0) {
          this.#endings.set(child, endings);
          table[row + column] = -child;
        }
        queue.push({ row: child, fallback: Math.abs(inherited) });
      }
    }
  }
}
