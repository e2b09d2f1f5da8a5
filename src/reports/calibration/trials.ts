// Deciding logged cases again at each value of a threshold.
import type { Decision } from "../../events/steps.ts";
import { hasChanged } from "../../evidence/changes.ts";
import { isUnseen } from "../../evidence/policy.ts";
import { Redecider } from "../../evidence/redecide.ts";
import type { Case } from "../../evidence/runs.ts";
import { type Fate, fateOf } from "../../evidence/truth.ts";
import { machineOf } from "../../machines/index.ts";
import { deciderOf } from "../../modules/index.ts";
import type { Module } from "../../modules/module.ts";
import type { Config } from "../../policy/config.ts";
import { type KeyPath, layerOf, valueAt } from "../../policy/layers.ts";
import { LIMITS } from "../../policy/limits.ts";
import { numberAt } from "../../policy/shape.ts";
import { keyNamed, layerSetting } from "../what-if/overrides.ts";

/** A threshold, and the values to try. */
export interface Range {
  path: KeyPath;
  key: string;
  /** The machine that reads it. */
  machine: string | undefined;
  values: number[];
}

export type Span = Partial<Record<"from" | "to" | "step", number>>;

/** How one case fares under the config in force, and at each value. Undefined where the log cannot tell. */
export interface Trial {
  shouldAct: boolean | undefined;
  now: Fate | undefined;
  fates: (Fate | undefined)[];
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
  for (const value of values) layerSetting(path, value);
  return { path, key, values, machine: path.slice(1, 3).findLast(machineOf) };
}

/** Whether a verdict can rest on the cases before it. */
function remembers({ machine, evidence }: Module): boolean {
  return machine.lives === "session" && !evidence?.isMemoryless;
}

/** Whether later cases of the run can depend on this one. */
function leavesTrace(each: Case): boolean {
  const module = deciderOf(each);
  const { learn } = module.machine;
  const learnt = [each.verdict, undefined].flatMap((verdict) => learn?.(each.opening, verdict) ?? []);
  return remembers(module) || learnt.length > 0;
}

/** A labelled case made fit to be decided without its run, under `config`. Undefined if its verdict came from that run. */
export function alone(each: Case, config: Config): Case | undefined {
  const module = deciderOf(each);
  const fit = remembers(module) ? module.evidence?.alone?.(each, config) : { config };
  return fit && { ...each, configs: {}, ...fit };
}

/** A labelled case as it would be decided under `config`. Undefined if the log cannot tell. */
export async function decidedUnder(each: Case, config: Config): Promise<Decision | undefined> {
  const before = alone(each, config);
  if (!before) return each;
  const { after } = await new Redecider({ isolated: true }).decide(before);
  return after;
}

function areAlike(a: Decision | undefined, b: Decision | undefined): boolean {
  if (!a || !b || hasChanged(a, b)) return false;
  return a.verdict.row === b.verdict.row && a.verdict.readings.length === b.verdict.readings.length;
}

/** Decides the cases of one run, in order, with the value in force and with each of a range. */
export class RangeDecider {
  readonly #name: string | undefined;
  readonly #now: Redecider;
  readonly #deciders: Redecider[];

  constructor({ path, values }: Range, config: Config, isolated: boolean) {
    const deciderAt = (value: unknown) => new Redecider({ overrides: layerOf([[path, value]]), isolated });
    this.#name = path.at(-1);
    this.#now = deciderAt(valueAt(config, path));
    this.#deciders = values.map(deciderAt);
  }

  /** For a case of another machine, which stays as it was. */
  pass(each: Case): void {
    for (const decider of [this.#now, ...this.#deciders]) decider.note(each, each);
  }

  async decide(before: Case): Promise<Omit<Trial, "shouldAct">> {
    const { after } = await this.#now.decide(before);
    const fate = (decision: Decision | undefined) => decision && fateOf(before, decision, this.#name);
    const decisions = await this.#atEachValue(before);
    return { now: fate(after), fates: decisions.map(fate) };
  }

  /** A threshold works one way, so where two values agree, none between them differs. */
  async #atEachValue(before: Case): Promise<(Decision | undefined)[]> {
    const decided: Promise<Decision | undefined>[] = [];
    const decideAt = (at: number) => {
      decided[at] ??= (this.#deciders[at] as Redecider).decide(before).then(({ after }) => after);
      return decided[at];
    };
    const maySkip = !leavesTrace(before);

    /** From the value in place `low` to the one before `high`. */
    async function bisect(low: number, high: number): Promise<(Decision | undefined)[]> {
      if (low === high) return [];
      const lowest = await decideAt(low);
      const isEven = maySkip && areAlike(lowest, await decideAt(high));
      if (isEven || high - low === 1) return Array(high - low).fill(lowest);
      const middle = Math.floor((low + high) / 2);
      return [...(await bisect(low, middle)), ...(await bisect(middle, high))];
    }

    const last = this.#deciders.length - 1;
    return [...(await bisect(0, last)), await decideAt(last)];
  }
}
