// What the trials of a threshold come to: a row for each value, the best one, and whether the labels justify a move.
import { calibrationOf, type Fate, isRight, isWrong } from "../../evidence/truth.ts";
import { countOf, shareOf, sum } from "../parts.ts";
import { chanceOfWins } from "./measures.ts";
import type { Trial } from "./trials.ts";

/** A threshold that is now at `from`, and how the labelled cases fare at each of its `values`. */
export interface Threshold {
  key: string;
  from: number;
  values: readonly number[];
  trials: readonly Trial[];
}

/** The value that does best on all the labels. Having been chosen on them, it looks better than it is. */
interface Best {
  key: string;
  from: number;
  to: number;
  wrongBefore: number;
  wrongAfter: number;
}

/** A threshold that was fitted on one half of the labels, and how it did on the other. */
export interface Move extends Best {
  fittedOn: number;
  checkedOn: number;
  /** The chance of so clear a gain on the other half, if the move were no better. */
  chance: number;
  holds: boolean;
}

type SweepRow = ReturnType<typeof rowOf>;

export interface Sweep {
  key: string;
  current: number;
  rows: SweepRow[];
  /** The row of the value in force, which need not be among the others. */
  now: SweepRow;
  best?: Best;
  move?: Move;
  flips: ReturnType<typeof flipsOf>;
  /** The labelled cases that are wrong at every value, so that this threshold is not the cause. */
  alwaysWrong: { subject: string; fate: Fate | undefined }[];
}

export interface Swept extends Trial {
  subject: string;
  /** Cases with the same one are one piece of evidence. */
  identity: string;
}

const SIGNIFICANCE = 0.05;

const isLabelled = (fate: Fate | undefined): fate is Fate => isRight(fate) || isWrong(fate);

/** Both halves get their share of each kind of case, old and new. */
function halfOf(trials: readonly Trial[], side: 0 | 1): Trial[] {
  const kinds = Map.groupBy(trials, ({ shouldAct }) => shouldAct);
  const isInHalf = (_: Trial, at: number): boolean => at % 2 === side;
  return [...kinds.values()].flatMap((kind) => kind.filter(isInHalf));
}

/** What the value in place `at` would change. A case that cannot be decided there counts as wrong. */
function effectOf({ key, from, values }: Threshold, trials: readonly Trial[], at: number) {
  const { missWeight = 1 } = calibrationOf({ module: String(key.split(".")[1]) });
  const mended = trials.filter(({ now, fates }) => !isRight(now) && isRight(fates[at]));
  const broken = trials.filter(({ now, fates }) => isRight(now) && !isRight(fates[at]));
  const weigh = (some: Trial[]): number => sum(some.map(({ shouldAct }) => (shouldAct ? missWeight : 1)));
  // For a guard, no gain makes up for a new miss.
  const isBarred = missWeight > 1 && broken.some(({ shouldAct }) => shouldAct);
  const wrongBefore = countOf(trials, ({ now }) => !isRight(now));
  const wrongAfter = wrongBefore - mended.length + broken.length;
  return {
    at,
    gain: isBarred ? -Infinity : weigh(mended) - weigh(broken),
    chance: chanceOfWins(mended.length, broken.length),
    result: { key, from, to: values[at] as number, wrongBefore, wrongAfter },
  };
}

/** The value that gains most on these trials. Undefined if none beats the value in force. */
function choose(threshold: Threshold, trials: readonly Trial[]) {
  const effects = threshold.values.map((_, at) => effectOf(threshold, trials, at));
  const most = Math.max(...effects.map(({ gain }) => gain));
  const best = effects.filter(({ gain }) => gain === most && gain > 0);
  const distanceOf = ({ to, from }: Best): number => Math.abs(to - from);
  best.sort((a, b) => distanceOf(a.result) - distanceOf(b.result));
  // The nearest value sits right at a labelled case. One more step, where that costs nothing, leaves a margin.
  const chosen = best[best.length > 2 ? 1 : 0];
  return chosen && { threshold, ...chosen };
}

/** Undefined if nothing beats the config in force. Only the one move ever sees the second half of the labels. */
export function bestMove(thresholds: readonly Threshold[]): Move | undefined {
  const choices = thresholds.flatMap((each) => choose(each, halfOf(each.trials, 0)) ?? []);
  const [choice] = choices.sort((a, b) => b.gain - a.gain);
  if (!choice) return undefined;
  const { threshold, at } = choice;
  const others = halfOf(threshold.trials, 1);
  const { result, chance, gain } = effectOf(threshold, others, at);
  return {
    ...result,
    fittedOn: threshold.trials.length - others.length,
    checkedOn: others.length,
    chance,
    holds: chance < SIGNIFICANCE && gain > 0,
  };
}

/** `prompts` are the cases in which the module acts. One that is undetermined is in no other count. */
function rowOf(value: number, fates: Trial["fates"]) {
  const count = (wanted?: Fate): number => countOf(fates, (fate) => fate === wanted);
  const caught = count("caught");
  const missed = count("missed");
  const falseAlarms = count("false alarm");
  const undetermined = count(undefined);
  const calls = fates.length - undetermined;
  const prompts = caught + falseAlarms + count("flagged");
  return {
    value,
    calls,
    prompts,
    undetermined,
    caught,
    missed,
    falseAlarms,
    promptsPerHundred: shareOf(100 * prompts, calls),
    precision: shareOf(caught, caught + falseAlarms),
    recall: shareOf(caught, caught + missed),
    accuracy: shareOf(countOf(fates, isRight), countOf(fates, isLabelled)),
  };
}

/** Where a labelled case's fate changes between two neighbouring values. */
function flipsOf({ subject, fates }: Swept, values: readonly number[]) {
  const known = values.flatMap((value, at) => (isLabelled(fates[at]) ? { value, fate: fates[at] } : []));
  return known.flatMap((to, at) => {
    const from = known[at - 1];
    return from && from.fate !== to.fate ? { subject, from, to } : [];
  });
}

/** A sweep and `recommend` fit a move in the same way. */
export function sweepOf(key: string, current: number, values: readonly number[], swept: readonly Swept[]): Sweep {
  const labelled = swept.filter(({ now }) => isLabelled(now));
  const distinct = new Map(labelled.map((each) => [each.identity, each]));
  const threshold = { key, from: current, values, trials: [...distinct.values()] };
  const fatesNow = swept.map(({ now }) => now);
  const fatesAt = (at: number) => swept.map(({ fates }) => fates[at]);
  const flips = swept.flatMap((each) => flipsOf(each, values));
  const alwaysWrong = swept.filter(({ fates }) => isWrong(fates[0]) && fates.every(isWrong));
  return {
    key,
    current,
    now: rowOf(current, fatesNow),
    rows: values.map((value, at) => rowOf(value, fatesAt(at))),
    flips: flips.sort((a, b) => a.to.value - b.to.value),
    alwaysWrong: alwaysWrong.map(({ subject, fates }) => ({ subject, fate: fates.at(-1) })),
    best: choose(threshold, threshold.trials)?.result,
    move: bestMove([threshold]),
  };
}
