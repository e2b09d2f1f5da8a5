import type { ActorLogic, AnyStateNode, EventObject } from "xstate";
import type { EffectOf } from "../events/effects.ts";
import type { CommonResult, MemoryEvent } from "../events/events.ts";
import type { CaseName, Classify, OpeningOf, Schemas, TaskOf, VerdictOf, Vocabularies } from "../events/vocabulary.ts";
import type { Config } from "../policy/config.ts";
import type { Memory } from "./memory/chart.ts";
import type { Condition } from "./table.ts";

/** Every machine that lives for the session hears it. */
export type Configured = { type: "configured"; config: Config };

type EventIn<N extends CaseName> = OpeningOf<N> | Vocabularies[N]["result"] | CommonResult | Configured;
type EffectIn<N extends CaseName> =
  TaskOf<N> | { type: "verdict"; verdict: VerdictOf<N> } | EffectOf<"label" | "spare">;

/** For XState's `setup`, so that a chart can hear and emit only what is in its vocabulary. */
export interface ChartTypes<N extends CaseName, Context> {
  context: Context;
  events: EventIn<N>;
  emitted: EffectIn<N>;
  input: Config;
}

// biome-ignore lint/suspicious/noExplicitAny: a list holds charts of all types, and XState's types have no wider bound
type Erased = any;

export interface Chart<Event extends EventObject, Emitted extends EventObject>
  extends ActorLogic<Erased, Event, Config, Erased, Emitted> {
  root: AnyStateNode;
}

export interface Machine<Event extends EventObject = Erased, Emitted extends EventObject = Erased> {
  name: string;
  chart: Chart<Event, Emitted>;
  /** One actor for each subject, or one that takes the session's cases in turn. */
  lives: "subject" | "session";
}

/** A machine that decides cases. */
export interface CaseMachine<N extends CaseName = CaseName> extends Machine<EventIn<N>, EffectIn<N>> {
  name: N;
  schemas: Schemas;
  /** Every condition of its tables. */
  conditions: readonly Condition<string>[];
  /** The opening with what the session has learnt. Undefined, in a what-if, where that is unknown or rules the case out. */
  recall?(opening: OpeningOf<N>, memory: Memory): OpeningOf<N> | undefined;
  /** What the session learns from a case. In a what-if, there may be no verdict. */
  learn?(opening: OpeningOf<N>, verdict: VerdictOf<N> | undefined): MemoryEvent[];
}

/** The event of a transition that only this type takes. */
export function taken<E extends EventObject, T extends E["type"]>(event: E, ...types: T[]): Extract<E, { type: T }> {
  if (!types.some((type) => type === event.type)) throw new Error(`a chart took ${event.type} for ${types}`);
  return event as Extract<E, { type: T }>;
}

export function classify(questions: readonly string[]): Classify {
  return { type: "classify", questions: [...questions] };
}

export function verdictFor<M extends string, F extends object>(
  module: M,
  opening: { live: boolean } | undefined,
  finding: F,
): { type: "verdict"; verdict: { module: M; live: boolean } & F } {
  return { type: "verdict", verdict: { module, live: required(opening).live, ...finding } };
}

/** A value that an earlier step has set. Throws if none has. */
export function required<T>(value: T | undefined): T {
  if (value === undefined) throw new Error("a chart read its context before the state that sets it");
  return value;
}
