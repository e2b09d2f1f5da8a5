/** Counts whole numbers, such as milliseconds, so that memory does not grow with how many there are. */
export class Quantiles {
  readonly #counts = new Map<number, number>();
  size = 0;

  add(value: number): void {
    this.#counts.set(value, (this.#counts.get(value) ?? 0) + 1);
    this.size++;
  }

  /** By nearest rank. Null when nothing was counted. */
  at(share: number): number | null {
    let rank = Math.ceil(share * this.size);
    for (const [value, count] of [...this.#counts].sort(([a], [b]) => a - b)) {
      rank -= count;
      if (rank <= 0) return value;
    }
    return null;
  }
}

export function milliseconds(ms: number | null): string {
  return ms === null ? "-" : `${ms.toLocaleString("en")} ms`;
}
