import type { Scored } from "../../evidence/truth.ts";
import { shareOf } from "../parts.ts";
import { type Best, fit, type Move, type Trial } from "./fit.ts";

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

/** How one case fares under the config in force, and at each value. Undefined where it is undetermined. */
export interface Swept {
  subject: string;
  /** Cases with the same one are one piece of evidence. */
  identity: unknown;
  shouldAct: boolean | undefined;
  now: Scored | undefined;
  scores: readonly (Scored | undefined)[];
}

type Counts = Record<"value" | "calls" | "prompts" | "undetermined" | LabelOutcome, number>;

function countsAt(value: number): Counts {
  return { value, calls: 0, prompts: 0, undetermined: 0, caught: 0, missed: 0, "false alarm": 0, passed: 0 };
}

function count(counts: Counts, scored: Scored | undefined): LabelOutcome | undefined {
  const outcome = outcomeOf(scored);
  counts[scored ? "calls" : "undetermined"]++;
  if (scored?.flagged) counts.prompts++;
  if (outcome) counts[outcome]++;
  return outcome;
}

function rowOf({ "false alarm": falseAlarms, passed, ...counts }: Counts): SweepRow {
  const { caught, missed, prompts, calls } = counts;
  return {
    ...counts,
    falseAlarms,
    promptsPerHundred: shareOf(100 * prompts, calls),
    precision: shareOf(caught, caught + falseAlarms),
    recall: shareOf(caught, caught + missed),
    accuracy: shareOf(caught + passed, caught + passed + missed + falseAlarms),
  };
}

/** Counts how cases fare at each value of a threshold. */
export class SweepTally {
  readonly #key: string;
  readonly #now: Counts;
  readonly #counts: Counts[];
  readonly #flips: Flip[] = [];
  readonly #alwaysWrong: Sweep["alwaysWrong"] = [];
  readonly #trials = new Map<unknown, Trial>();

  constructor(key: string, current: number, values: readonly number[]) {
    this.#key = key;
    this.#now = countsAt(current);
    this.#counts = values.map(countsAt);
  }

  add({ subject, identity, shouldAct, now, scores }: Swept): void {
    let last: Flip["from"] | undefined;
    for (const [at, counts] of this.#counts.entries()) {
      const fate = count(counts, scores[at]);
      if (!fate) continue;
      const here = { value: counts.value, fate };
      if (last && last.fate !== fate) this.#flips.push({ subject, from: last, to: here });
      last = here;
    }
    if (last && scores.every((scored) => scored?.right === false)) this.#alwaysWrong.push({ subject, fate: last.fate });
    if (!count(this.#now, now)) return;
    const isRightAt = scores.map((scored) => scored?.right === true);
    this.#trials.set(identity, { shouldAct, isRightNow: now?.right === true, isRightAt });
  }

  get sweep(): Sweep {
    const key = this.#key;
    const current = this.#now.value;
    const values = this.#counts.map(({ value }) => value);
    return {
      key,
      current,
      now: rowOf(this.#now),
      rows: this.#counts.map(rowOf),
      flips: this.#flips.toSorted((a, b) => a.to.value - b.to.value),
      alwaysWrong: this.#alwaysWrong,
      ...fit(String(key.split(".")[1]), [{ key, from: current, values, trials: [...this.#trials.values()] }]),
    };
  }
}
