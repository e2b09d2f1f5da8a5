// What the context holds after an output. It is built up from the newest output to the oldest, in one pass.
import { hasPointers } from "../../workers/trim/pointers.ts";
import type { Item, Output } from "./items.ts";

interface Lines {
  first: number;
  last: number;
}

/** The later uses of one file. */
export class LaterUses {
  /** The latest turn in which it was read, and in which it was changed. */
  readAt: number | undefined;
  editedAt: number | undefined;
  /** None lies inside another, so both their first and their last lines descend. */
  readonly #held: Lines[] = [];

  /** Whether one later output holds all these lines. */
  holds({ first, last }: Lines): boolean {
    return (this.#held[this.#firstFrom(first)]?.last ?? Number.NEGATIVE_INFINITY) >= last;
  }

  add({ turn, cut, texts }: Item, file: NonNullable<Output["file"]>): void {
    if (file.changed) this.editedAt ??= turn;
    else this.readAt ??= turn;
    if (cut || hasPointers(texts) || file.first > file.last || this.holds(file)) return;
    const end = this.#firstFrom(file.first - 1);
    let start = end;
    while (start > 0 && (this.#held[start - 1] as Lines).last <= file.last) start--;
    this.#held.splice(start, end - start, file);
  }

  /** The place of the first range that begins at or before this line. */
  #firstFrom(line: number): number {
    let [low, high] = [0, this.#held.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#held[middle] as Lines).first <= line) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}
