// Each machine declares its own events, tasks and verdict, in its own folder, with these parts.
import * as v from "valibot";
import { AnswerSchema, type Answers } from "./answers.ts";
import { CauseSchema } from "./causes.ts";

/** By the name of a machine that decides cases. Each adds its own entry with `declare module`. */
// biome-ignore lint/suspicious/noEmptyInterface: it is merged with those entries
export interface Vocabularies {}

export interface Vocabulary<Openings extends v.GenericSchema[], Results extends v.GenericSchema[], Task, Verdict> {
  opening: v.InferOutput<Openings[number]>;
  /** Its own events that answer a task. Any task may be answered by `failed`. */
  result: v.InferOutput<Results[number]>;
  task: Task;
  verdict: Verdict;
}

export type CaseName = keyof Vocabularies;
export type OpeningOf<N extends CaseName> = Vocabularies[N]["opening"];
export type TaskOf<N extends CaseName> = Vocabularies[N]["task"];
export type VerdictOf<N extends CaseName> = Vocabularies[N]["verdict"];

/** Opens a case: one module's judgment of one subject. */
export type OpeningEvent = OpeningOf<CaseName>;
export type Verdict = VerdictOf<CaseName>;

/** What a decision table concludes. */
export type FindingIn<V> = Omit<V, "module" | "live">;

export type EventSchema = v.GenericSchema<unknown, { type: string }> & { entries: { type: { literal: string } } };

/** What the log is read by. */
export interface Schemas {
  openings: readonly EventSchema[];
  results: readonly EventSchema[];
  verdict?: v.GenericSchema & { entries: { module: { literal: string } } };
}

/** Answered by `answered`. */
export interface Classify {
  type: "classify";
  questions: string[];
}

export const count: v.GenericSchema<number> = v.pipe(v.number(), v.integer(), v.minValue(0));
export const amount: v.GenericSchema<number> = v.pipe(v.number(), v.minValue(0));
export const pieces: v.GenericSchema<unknown, Answers[]> = v.array(v.record(v.string(), AnswerSchema));

/** Whether Pi waits for this case and obeys it. */
export const live: v.GenericSchema<boolean> = v.boolean();

const callFields = { toolCallId: v.string(), tool: v.string(), nested: v.boolean() };
export const toolCall: typeof callFields = callFields;

const foundFields = { credentials: count, personal: count };
export const found: v.ObjectSchema<typeof foundFields, undefined> = v.object(foundFields);

type With<Own extends v.ObjectEntries, More extends v.ObjectEntries> = v.ObjectSchema<Own & More, undefined>;

export function event<T extends string, E extends v.ObjectEntries>(
  type: T,
  entries: E,
): With<{ type: v.LiteralSchema<T, undefined> }, E> {
  return v.object({ type: v.literal(type), ...entries });
}

const reading = v.object({
  measure: v.string(),
  value: v.number(),
  is: v.picklist([">", ">=", "<", "<="]),
  threshold: v.number(),
  /** The threshold's name in the module's config. */
  key: v.string(),
});

/** One number held against one threshold. */
export type Reading = v.InferOutput<typeof reading>;
export type Comparison = Reading["is"];

const grounds = {
  /** The local rule or table row that fired. */
  row: v.string(),
  readings: v.array(reading),
  /** Set when an answer was needed and none came. */
  unjudged: v.optional(CauseSchema),
};

/** The row of a case in which there was nothing to judge. */
export const SKIPPED: "skipped" = "skipped";

/** The fields that every verdict has. */
export function findingOf<const O extends string[]>(
  outcomes: O,
): typeof grounds & { outcome: v.PicklistSchema<O, undefined> } {
  return { outcome: v.picklist(outcomes), ...grounds };
}

export function verdictOf<M extends string, E extends v.ObjectEntries>(
  module: M,
  entries: E,
): With<{ module: v.LiteralSchema<M, undefined>; live: typeof live }, E> {
  return v.object({ module: v.literal(module), live, ...entries });
}
