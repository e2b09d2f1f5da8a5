import type { Answers } from "../events/answers.ts";
import type { Comparison } from "../events/vocabulary.ts";
import { type Condition, measuresOf } from "../machines/table.ts";
import { deciderOf } from "../modules/index.ts";
import { valueAt } from "../policy/layers.ts";
import { leafKeys, numberAt } from "../policy/shape.ts";
import type { RecordedDecision } from "../runtime/recorded.ts";

/** A number in the config. */
interface Key {
  /** Such as `modules.gate.thresholds.confirmSecrets`. */
  path: string;
  min: number;
  max: number;
  whole: boolean;
  about: string;
}

/** Every number in the modules' config, with its range. */
export const KEYS: readonly Key[] = leafKeys().flatMap((path) => {
  const number = path[0] === "modules" && numberAt(path);
  return number ? [{ path: path.join("."), ...number }] : [];
});

/** The key that a table of this module calls `name`. */
function keyOf(module: string, name: string): Key | undefined {
  return KEYS.find(({ path }) => path.startsWith(`modules.${module}.`) && path.endsWith(`.${name}`));
}

interface Threshold extends Key {
  name: string;
  is: Comparison;
  value: number;
  /** Whether the verdict gives it as a reason. */
  fired: boolean;
}

/** One measure, and the thresholds that it is held against. */
export interface Gauge {
  measure: string;
  /** One for each piece that was asked about. Empty if it was not measured. */
  values: number[];
  /** The top of its scale, where the answer tells. */
  top?: number;
  /** For the confidence of a choice, what was chosen. */
  choice?: string;
  thresholds: Threshold[];
}

function measuredIn(pieces: readonly Answers[], measure: string): Omit<Gauge, "measure" | "thresholds"> {
  const [question = "", part] = measure.split(".");
  const answer = pieces.findLast((piece) => question in piece)?.[question];
  const values = pieces.flatMap((piece) => measuresOf(piece)[measure] ?? []);
  const levels = answer?.type === "score" && part !== "confidence" && Object.keys(answer.probabilities).length;
  return {
    values,
    top: answer && (levels ? levels - 1 : 1),
    choice: answer?.type === "choice" ? answer.choice : undefined,
  };
}

/** Every answer and threshold of a decision: first those that decided it, last those that were not measured. */
export function gaugesOf(decision: RecordedDecision): Gauge[] {
  const { verdict, config, steps } = decision;
  const { module } = verdict;
  const pieces = steps.flatMap(({ event }) => ("pieces" in event && event.pieces) || []);
  const measures = pieces.flatMap((piece) => Object.keys(measuresOf(piece)));
  const answered = measures.filter((id) => !id.endsWith(".peak"));
  const numbered = (measure: string): string[] =>
    measure.endsWith("_N") ? answered.filter((id) => id.replace(/_\d+\b/, "_N") === measure) : [measure];
  const conditions: Condition<string>[] = [
    ...deciderOf(decision).machine.conditions.flatMap(([measure, is, key]) =>
      numbered(measure).map((id) => [id, is, key] as const),
    ),
    ...verdict.readings.map(({ measure, is, key }) => [measure, is, key] as const),
  ];

  const shown = new Set([...conditions.map(([measure]) => measure), ...answered]);
  const gauges = [...shown].map((measure): Gauge => {
    const readings = verdict.readings.filter((reading) => reading.measure === measure);
    // A verdict may name a key with its section, and a table without.
    const own = conditions.filter(([of]) => of === measure);
    const byKey = new Map(own.map(([, is, name]) => [keyOf(module, name), is]));
    const thresholds = [...byKey].flatMap(([key, is]) => {
      const value = key && valueAt(config, key.path.split("."));
      if (!key || typeof value !== "number") return [];
      const fired = readings.some((reading) => keyOf(module, reading.key) === key);
      return [{ ...key, name: key.path.replace(/.*\./, ""), is, value, fired }];
    });
    const measured = measuredIn(pieces, measure);
    if (measured.values.length === 0 && readings[0]) measured.values.push(readings[0].value);
    return { measure, ...measured, thresholds };
  });
  const rank = ({ values, thresholds }: Gauge): number => {
    if (thresholds.some(({ fired }) => fired)) return 0;
    return values.length > 0 ? 1 : 2;
  };
  return gauges.sort((a, b) => rank(a) - rank(b));
}
