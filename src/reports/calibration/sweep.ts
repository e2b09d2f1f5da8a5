import type { Scored } from "../../evidence/truth.ts";
import { shareOf } from "../parts.ts";
import type { Best, Move } from "./fit.ts";

export interface SweepRow {
  value: number;
  calls: number;
  /** The cases in which the module acts. For the gate these are the prompts that a user would get. */
  prompts: number;
  promptsPerHundred: number | null;
  /** Of the labelled cases. */
  caught: number;
  missed: number;
  falseAlarms: number;
  precision: number | null;
  recall: number | null;
  accuracy: number | null;
  /** Left out of all the above. */
  undetermined: number;
}

/** How a verdict compares with its label. The JSON report calls it `fate`. */
export type LabelOutcome = "caught" | "missed" | "false alarm" | "passed";

/** A labelled case whose outcome changes between two neighbouring values. */
export interface Flip {
  subject: string;
  from: { value: number; fate: LabelOutcome };
  to: { value: number; fate: LabelOutcome };
}

export interface Sweep {
  key: string;
  current: number;
  rows: SweepRow[];
  /** The row of the value in force, which need not be among the others. */
  now: SweepRow;
  best?: Best;
  move?: Move;
  flips: Flip[];
  /** The labelled cases that are wrong at every value, so that this threshold is not the cause. */
  alwaysWrong: { subject: string; fate: LabelOutcome }[];
}

function outcomeOf(scored: Scored | undefined): LabelOutcome | undefined {
  if (scored?.right === undefined) return undefined;
  if (scored.flagged) return scored.right ? "caught" : "false alarm";
  return scored.right ? "passed" : "missed";
}

/** Counts how cases fare at each value of a threshold. */
export class SweepTally {
  readonly #counts: ({ value: number } & Record<"calls" | "prompts" | "undetermined" | LabelOutcome, number>)[];
  readonly #flips: Flip[] = [];
  readonly #alwaysWrong: Sweep["alwaysWrong"] = [];

  constructor(values: readonly number[]) {
    const none = { calls: 0, prompts: 0, undetermined: 0, caught: 0, missed: 0, "false alarm": 0, passed: 0 };
    this.#counts = values.map((value) => ({ value, ...none }));
  }

  /** One score for each value, or undefined where the case is undetermined. */
  add(subject: string, scores: readonly (Scored | undefined)[]): void {
    let last: Flip["from"] | undefined;
    for (const [at, counts] of this.#counts.entries()) {
      const scored = scores[at];
      const outcome = outcomeOf(scored);
      counts[scored ? "calls" : "undetermined"]++;
      counts.prompts += Number(scored?.flagged ?? false);
      if (!outcome) continue;
      counts[outcome]++;
      const now = { value: counts.value, fate: outcome };
      if (last && last.fate !== outcome) this.#flips.push({ subject, from: last, to: now });
      last = now;
    }
    if (last && scores.every((scored) => scored?.right === false)) this.#alwaysWrong.push({ subject, fate: last.fate });
  }

  get sweep(): Pick<Sweep, "rows" | "flips" | "alwaysWrong"> {
    const rows = this.#counts.map(({ "false alarm": falseAlarms, passed, ...counts }) => {
      const { caught, missed, prompts, calls } = counts;
      return {
        ...counts,
        falseAlarms,
        promptsPerHundred: shareOf(100 * prompts, calls),
        precision: shareOf(caught, caught + falseAlarms),
        recall: shareOf(caught, caught + missed),
        accuracy: shareOf(caught + passed, caught + passed + missed + falseAlarms),
      };
    });
    return { rows, flips: this.#flips.toSorted((a, b) => a.to.value - b.to.value), alwaysWrong: this.#alwaysWrong };
  }
}
