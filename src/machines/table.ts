import type { Answer, Answers } from "../events/answers.ts";
import type { Comparison, Reading } from "../events/vocabulary.ts";

/** Numbers by name: what the rows of a decision table read. */
export type Measures = Readonly<Record<string, number | undefined>>;

/** A measure, a comparison, and the config key of the threshold. */
export type Condition<Key extends string> = readonly [measure: string, is: Comparison, key: Key];

export interface Row<Key extends string> {
  id: string;
  /** All must hold. */
  when: readonly Condition<Key>[];
}

/** The keys of a config section that hold numbers. */
export type ThresholdOf<Section> = { [K in keyof Section]: Section[K] extends number ? K : never }[keyof Section] &
  string;

const COMPARE: Readonly<Record<Comparison, (value: number, threshold: number) => boolean>> = {
  ">": (value, threshold) => value > threshold,
  ">=": (value, threshold) => value >= threshold,
  "<": (value, threshold) => value < threshold,
  "<=": (value, threshold) => value <= threshold,
};

/** The readings with which every condition holds, or undefined. A missing measure meets no condition. */
export function match<Key extends string>(
  when: readonly Condition<Key>[],
  measures: Measures,
  thresholds: Readonly<Record<Key, number>>,
): Reading[] | undefined {
  const readings: Reading[] = [];
  for (const [measure, is, key] of when) {
    const value = measures[measure];
    if (value === undefined || !COMPARE[is](value, thresholds[key])) return undefined;
    readings.push({ measure, value, is, threshold: thresholds[key], key });
  }
  return readings;
}

/** The rows that match, in the table's order, each with its readings. */
export function matching<Key extends string, R extends Row<Key>>(
  rows: readonly (R & Row<Key>)[],
  measures: Measures,
  thresholds: Readonly<Record<Key, number>>,
): (R & { readings: Reading[] })[] {
  return rows.flatMap((row) => {
    const readings = match(row.when, measures, thresholds);
    return readings ? [{ ...row, readings }] : [];
  });
}

/** The conditions of some rows, for showing each threshold against its measure. */
export function conditionsOf(rows: readonly Row<string>[]): Condition<string>[] {
  return rows.flatMap(({ when }) => when);
}

/** A score is a mean, and reaches the top of its scale only with certainty. So the likeliest level counts too. */
function peakOf({ score, probabilities = {} }: Extract<Answer, { type: "score" }>): number {
  const levels = Object.entries(probabilities);
  const top = Math.max(...levels.map(([, probability]) => probability));
  const likeliest = levels.filter(([, probability]) => probability === top).map(([level]) => Number(level));
  return Math.max(score, ...likeliest);
}

/** A noul's probability and a score under the question's id, and the rest under `id.confidence` and `id.peak`. */
export function measuresOf(answers: Answers): Measures {
  const measures: Record<string, number> = {};
  for (const [id, answer] of Object.entries(answers)) {
    if (answer.type === "noul") measures[id] = answer.noul;
    else measures[`${id}.confidence`] = answer.confidence;
    if (answer.type === "score") Object.assign(measures, { [id]: answer.score, [`${id}.peak`]: peakOf(answer) });
  }
  return measures;
}

export function choiceOf(answers: Answers, id: string): string | undefined {
  const answer = answers[id];
  return answer?.type === "choice" ? answer.choice : undefined;
}
