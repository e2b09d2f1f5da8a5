// How likely each stretch of a file is to be what a goal is after.
import { type Failure, isFailure } from "../events/causes.ts";
import { LIMITS } from "../policy/limits.ts";
import { TOOL_QUESTIONS } from "../policy/questions.ts";
import { type Job, probabilityIn, Refusal } from "./job.ts";
import { shortlist } from "./shortlist.ts";
import {
  excerpt,
  joined,
  likeliestFirst,
  type Rated,
  rangeOf,
  sizeOf,
  textOf,
  type Window,
  windowsOf,
} from "./windows.ts";

interface Ratings {
  rated: Rated[];
  failed: (Window & Failure)[];
}

/** A window of no more lines than this is not split again. */
const FINE_LINES = 40;
const PARTS = 4;
const ROUNDS = 3;

export const linesIn = ({ first, last }: Window): number => last - first + 1;
const isCoarse = (window: Window): boolean => linesIn(window) > FINE_LINES;
const charsIn = (windows: readonly Window[]): number => windows.reduce((total, window) => total + sizeOf(window), 0);

export class Search {
  readonly #job: Job;
  readonly #question: keyof typeof TOOL_QUESTIONS;
  readonly #goal: string;

  constructor(job: Job, question: keyof typeof TOOL_QUESTIONS, goal: string) {
    if (goal.trim() === "") throw new Refusal("goal is empty.");
    if (goal.length > LIMITS.requestChars) throw new Refusal(`goal is over ${LIMITS.requestChars} characters.`);
    this.#job = job;
    this.#question = question;
    this.#goal = goal;
  }

  /** Rates the windows that are worth a request. It holds the budget for them, and for narrowing so many of them. */
  async rate(windows: readonly Window[], narrowed = 0): Promise<Ratings & { unrated: Window[] }> {
    const { chosen, unrated } = await shortlist(this.#goal, windows, this.#job.mostWindows);
    const bySize = chosen.filter(isCoarse).sort((a, b) => sizeOf(b) - sizeOf(a));
    const largest = bySize.slice(0, narrowed);
    const longest = Math.max(FINE_LINES, ...chosen.map(linesIn));
    const rounds = Math.min(ROUNDS, Math.ceil(Math.log(longest / FINE_LINES) / Math.log(PARTS)));
    const requests = chosen.length + (rounds > 0 ? PARTS * (largest.length + (rounds - 1) * narrowed) : 0);
    this.#job.afford(requests, charsIn(chosen) + rounds * charsIn(largest) + requests * this.#goal.length);
    return { ...(await this.#ask(chosen)), unrated };
  }

  /**
   * The ranges that reach the threshold, the likeliest first. The `most` likeliest large ones are split and rated again,
   * until they are small. One stays whole if a part of it got no answer, or if no part wins by itself.
   */
  async winners(windows: readonly Rated[], threshold: number, most: number): Promise<Rated[]> {
    const wins = ({ probability }: Rated): boolean => probability >= threshold;
    const settled: Rated[] = [];
    let open = windows.filter(wins);
    for (let round = 0; round < ROUNDS && open.some(isCoarse); round++) {
      const coarse = open.filter(isCoarse).sort(likeliestFirst).slice(0, most);
      settled.push(...open.filter((window) => !coarse.includes(window)));
      const { rated, failed } = await this.#ask(
        coarse.flatMap((window) => windowsOf(window, Math.ceil(linesIn(window) / PARTS), Number.POSITIVE_INFINITY)),
      );
      open = [];
      for (const parent of coarse) {
        const isInside = ({ sheet, first }: Window): boolean =>
          sheet === parent.sheet && first >= parent.first && first <= parent.last;
        const better = rated.filter(isInside).filter(wins);
        if (better.length > 0 && !failed.some(isInside)) open.push(...better);
        else settled.push(parent);
      }
    }
    return joined([...settled, ...open]).sort(likeliestFirst);
  }

  async #ask(windows: readonly Window[]): Promise<Ratings> {
    const questions = { [this.#question]: TOOL_QUESTIONS[this.#question] };
    const heard = await this.#job.askEach(
      windows.map((window) => {
        const state = { goal: this.#goal, path: window.sheet.path };
        const subject = excerpt(state, "excerpt", window.sheet.text, rangeOf(window));
        return { ...subject, questions, identity: [state, textOf(window)] };
      }),
    );
    const ratings: Ratings = { rated: [], failed: [] };
    for (const [at, each] of heard.entries()) {
      const window = windows[at] as Window;
      if (isFailure(each)) ratings.failed.push({ ...window, cause: each.cause, detail: each.detail });
      else ratings.rated.push({ ...window, probability: probabilityIn(each, this.#question) });
    }
    return ratings;
  }
}
