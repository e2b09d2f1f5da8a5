// Which value of a threshold is best, and whether the labels justify moving it. A sweep and `recommend` both ask here.

import { calibrationOf } from "../../evidence/truth.ts";
import { chanceOfWins } from "./measures.ts";

/** How one labelled case fares under the config in force, and at each value of a threshold. */
export interface Trial {
  shouldAct: boolean | undefined;
  isRightNow: boolean;
  /** A case that cannot be decided at a value counts as wrong there. */
  isRightAt: readonly boolean[];
}

export interface Threshold {
  key: string;
  from: number;
  values: readonly number[];
  trials: readonly Trial[];
}

/** The value that does best on all the labels. Having been chosen on them, it looks better than it is. */
export interface Best {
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

/** A threshold, and the place of one of its values. */
interface Choice {
  threshold: Threshold;
  at: number;
}

type Sample = (threshold: Threshold) => readonly Trial[];

const SIGNIFICANCE = 0.05;

/** Both halves get their share of each kind of case, old and new. */
function half(side: 0 | 1): Sample {
  return ({ trials }) => {
    const kinds = [...Map.groupBy(trials, ({ shouldAct }) => shouldAct).values()];
    return kinds.flatMap((kind) => kind.filter((_, at) => at % 2 === side));
  };
}

function changesAt(trials: readonly Trial[], at: number): { mended: Trial[]; broken: Trial[] } {
  return {
    mended: trials.filter(({ isRightNow, isRightAt }) => !isRightNow && isRightAt[at]),
    broken: trials.filter(({ isRightNow, isRightAt }) => isRightNow && !isRightAt[at]),
  };
}

/** How much a value would gain. For a guard, no gain makes up for a new miss. */
function gainAt(trials: readonly Trial[], at: number, missWeight: number): number {
  const { mended, broken } = changesAt(trials, at);
  if (missWeight > 1 && broken.some(({ shouldAct }) => shouldAct)) return Number.NEGATIVE_INFINITY;
  const weigh = (some: Trial[]): number => some.reduce((sum, { shouldAct }) => sum + (shouldAct ? missWeight : 1), 0);
  return weigh(mended) - weigh(broken);
}

function choose(thresholds: readonly Threshold[], sample: Sample, missWeight: number): Choice | undefined {
  let best: Choice | undefined;
  let most = 0;
  for (const threshold of thresholds) {
    const { values, from } = threshold;
    const trials = sample(threshold);
    const options = values.map((value, at) => ({
      at,
      distance: Math.abs(value - from),
      gain: gainAt(trials, at, missWeight),
    }));
    const top = Math.max(...options.map(({ gain }) => gain));
    if (top <= most) continue;
    most = top;
    const nearestFirst = options.filter(({ gain }) => gain === top).sort((a, b) => a.distance - b.distance);
    // The nearest value sits right at a labelled case. One more step, where that costs nothing, leaves a margin.
    const option = nearestFirst[nearestFirst.length > 2 ? 1 : 0];
    best = option && { threshold, at: option.at };
  }
  return best;
}

function resultOn(trials: readonly Trial[], { threshold: { key, from, values }, at }: Choice): Best {
  const wrongBefore = trials.filter(({ isRightNow }) => !isRightNow).length;
  const wrongAfter = trials.filter(({ isRightAt }) => !isRightAt[at]).length;
  return { key, from, to: values[at] as number, wrongBefore, wrongAfter };
}

function check(choice: Choice, missWeight: number): Move {
  const trials = half(1)(choice.threshold);
  const { mended, broken } = changesAt(trials, choice.at);
  const chance = chanceOfWins(mended.length, broken.length);
  return {
    ...resultOn(trials, choice),
    fittedOn: choice.threshold.trials.length - trials.length,
    checkedOn: trials.length,
    chance,
    holds: chance < SIGNIFICANCE && gainAt(trials, choice.at, missWeight) > 0,
  };
}

/** Each is left out if nothing beats the config in force. Only the one move ever sees the second half of the labels. */
export function fit(module: string, thresholds: readonly Threshold[]): { best?: Best; move?: Move } {
  const { missWeight = 1 } = calibrationOf({ module });
  const onAll = choose(thresholds, ({ trials }) => trials, missWeight);
  const onHalf = choose(thresholds, half(0), missWeight);
  return {
    ...(onAll && { best: resultOn(onAll.threshold.trials, onAll) }),
    ...(onHalf && { move: check(onHalf, missWeight) }),
  };
}
