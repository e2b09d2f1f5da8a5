import type { Decision } from "../../events/steps.ts";
import { hasChanged } from "../../evidence/changes.ts";
import { isUnseen } from "../../evidence/policy.ts";
import { Redecider } from "../../evidence/redecide.ts";
import type { Case } from "../../evidence/runs.ts";
import { machineOf } from "../../machines/index.ts";
import { required } from "../../machines/machine.ts";
import { deciderOf } from "../../modules/index.ts";
import type { Layer } from "../../policy/config.ts";
import type { KeyPath } from "../../policy/layers.ts";
import { LIMITS } from "../../policy/limits.ts";
import { numberAt } from "../../policy/shape.ts";
import { keyNamed, layerSetting } from "../what-if/overrides.ts";
import { remembers } from "./alone.ts";

/** A threshold, and the values to try. */
export interface Range {
  path: KeyPath;
  /** The machine that reads it. */
  machine: string;
  values: number[];
  layers: Layer[];
}

export interface Span {
  from?: number | undefined;
  to?: number | undefined;
  step?: number | undefined;
}

/** A scale up to this can be swept whole. */
const WHOLE_SCALE = 20;
const STEPS = 20;

/** Throws, with a message for the user, unless the key is a threshold and the span fits it. */
export function rangeOf(name: string, span: Span = {}): Range {
  const path = keyNamed(name);
  const key = path.join(".");
  const number = numberAt(path);
  if (path[0] !== "modules" || !number || key.endsWith("timeoutMs") || isUnseen(key))
    throw new Error(`${key} is not a threshold that a log can decide. Try injectionThreshold, for example.`);
  if (span.to === undefined && number.max > WHOLE_SCALE) throw new Error(`${key} has no natural end. Give --to.`);
  const { from = number.min, to = number.max } = span;
  const even = (to - from) / STEPS || 1;
  const { step = number.whole ? Math.ceil(even) : even } = span;
  if (from > to) throw new Error(`--from ${from} is above --to ${to}.`);
  if (!(step > 0)) throw new Error(`--step must be above 0, not ${step}.`);
  const length = Math.floor((to - from) / step + 1e-9) + 1;
  if (length > LIMITS.sweepValues) throw new Error(`a sweep takes at most ${LIMITS.sweepValues} values. Raise --step.`);
  // Without the rounding, 0.65 + 0.05 would pass a threshold of 0.7.
  const values = Array.from({ length }, (_, index) => Number((from + index * step).toPrecision(12)));
  return {
    path,
    machine: required(path.slice(1, 3).findLast((name) => machineOf(name))),
    values,
    layers: values.map((value) => layerSetting(path, value)),
  };
}

/** The range that a command's options ask for, if they ask for one. */
export function rangeFor({ sweep, from, to, step }: Span & { sweep?: string | undefined }): Range | undefined {
  if (sweep !== undefined) return rangeOf(sweep, { from, to, step });
  if ((from ?? to ?? step) !== undefined) throw new Error("--from, --to and --step need --sweep and a key.");
  return undefined;
}

/** Whether later cases of the run can depend on this one. */
function leavesTrace(each: Case): boolean {
  const module = deciderOf(each);
  const learnt = [each.verdict, undefined].flatMap((verdict) => module.machine.learn?.(each.opening, verdict) ?? []);
  return remembers(module) || learnt.length > 0;
}

/** Decides the cases of one run, in order, at every value of a range. */
export class RangeDecider {
  readonly #deciders: Redecider[];

  constructor({ layers }: Pick<Range, "layers">, isolated = false) {
    this.#deciders = layers.map((overrides) => new Redecider({ overrides, isolated }));
  }

  /** For a case of another machine, which stays as it was. */
  pass(each: Case): void {
    for (const decider of this.#deciders) decider.note(each, each);
  }

  /** One decision for each value, or undefined. A threshold works one way, so between two equal verdicts none differs. */
  async decide(before: Case): Promise<(Decision | undefined)[]> {
    const deciders = this.#deciders;
    const at = async (index: number) => (await deciders[index]?.decide(before))?.after;
    if (deciders.length === 1 || leavesTrace(before)) return Promise.all(deciders.map((_, index) => at(index)));
    const found = deciders.map((): Decision | undefined => undefined);
    const between = async (low: number, high: number): Promise<void> => {
      const [below, above] = [found[low], found[high]];
      const alike = below && above && !hasChanged(below, above) && below.verdict.row === above.verdict.row;
      if (alike && below.verdict.readings.length === above.verdict.readings.length) found.fill(below, low, high);
      else if (high - low > 1) {
        const middle = (low + high) >> 1;
        found[middle] = await at(middle);
        await between(low, middle);
        await between(middle, high);
      }
    };
    const last = deciders.length - 1;
    [found[0], found[last]] = [await at(0), await at(last)];
    await between(0, last);
    return found;
  }
}
