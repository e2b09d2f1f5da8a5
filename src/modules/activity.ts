import { counted } from "../events/text.ts";
import type { Verdict } from "../events/vocabulary.ts";
import { describe } from "./verdicts.ts";

/** What the modules have done in this run, in their own words. */
export class Activity {
  readonly #counts = new Map<string, { noun: string; phrase: string; count: number }>();

  add(verdict: Verdict): void {
    const { tally } = describe(verdict);
    if (!tally) return;
    const key = `${tally.noun} ${tally.phrase}`;
    this.#counts.set(key, { ...tally, count: (this.#counts.get(key)?.count ?? 0) + 1 });
  }

  /** Such as `2 calls stopped`. */
  get lines(): string[] {
    return [...this.#counts.values()].map(({ noun, phrase, count }) => `${counted(count, noun)} ${phrase}`);
  }
}
