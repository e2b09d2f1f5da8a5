// What a key is made of: its schema, its default, its meaning, and the facts that policies and projects go by.
import * as v from "valibot";
import { falls, type Order, rises } from "../strictness.ts";

export interface Facts {
  /** A project's file may set it. Such a key never chooses where data goes, which key goes with it, or where files are written. */
  inProjects?: true;
  /** It is part of a guard, or of the record of one, and this is the way in which it guards more. */
  guards?: Order;
  /** The way in which less goes to a provider, or is stored of it. */
  sends?: Order;
  /** The way in which a module runs, and is live. */
  runs?: Order;
  /** A later source adds to this list. Any other list replaces the one below it. */
  adds?: true;
  /** The variables that set it. Of two, the later wins. */
  variables?: string[];
  /** It says nothing of how strict a config is, so no policy holds it. */
  isUnbound?: true;
  /** An item of a list can do without this field. Without any other, the item could mean more than its author did. */
  isDetail?: true;
  /** Its default could send what the user ruled out. So nothing is sent after a fault of the `whole`, or of any `part`. */
  stopsSending?: "whole" | "part";
  /** Under another value, a provider might have answered otherwise. */
  changesAnswers?: true;
  /** It acts on content before these machines hear of a case, so a log cannot show its effect. */
  unseenBy?: string[];
}

type Key<Value extends boolean | number | string[]> = v.OptionalSchema<v.GenericSchema<Value>, Value>;
type Section<E extends v.ObjectEntries> = v.OptionalSchema<
  v.ObjectSchema<E, undefined>,
  v.InferInput<v.ObjectSchema<E, undefined>>
>;

export function withFacts<S extends v.GenericSchema & { facts?: Facts }>(schema: S, facts: Facts): S {
  return Object.assign(schema, { facts: { ...schema.facts, ...facts } });
}

export function key<S extends v.GenericSchema, D extends v.Default<S, undefined>>(
  schema: S,
  fallback: D,
  about: string,
  facts: Facts = {},
): v.OptionalSchema<S, D> {
  const described = v.pipe(schema, v.description(about)) as unknown as S;
  return withFacts(v.optional(described, fallback) as v.OptionalSchema<S, D>, facts);
}

export function section<E extends v.ObjectEntries>(entries: E): Section<E> {
  return v.optional(v.object(entries), {} as never);
}

/** A field that its item can do without. */
export function detail<S extends v.GenericSchema>(schema: S): v.OptionalSchema<S, undefined> {
  return withFacts(v.optional(schema), { isDetail: true });
}

/** The keys and sections that a project's file may set. Any other is the user's alone. */
export function inProjects<E extends Record<string, v.GenericSchema>>(entries: E): E {
  for (const entry of Object.values(entries)) withFacts(entry, { inProjects: true });
  return entries;
}

export const text: v.GenericSchema<string> = v.pipe(v.string(), v.nonEmpty());

export function range(min: number, max: number): v.GenericSchema<number> {
  return v.pipe(v.number(), v.minValue(min), v.maxValue(max));
}

export function integer(min: number, max: number): v.GenericSchema<number> {
  return v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max));
}

export const milliseconds: v.GenericSchema<number> = integer(1, 600_000);

export function flag(fallback: boolean, about: string, facts?: Facts): Key<boolean> {
  return key(v.boolean(), fallback, about, facts);
}

export function chance(fallback: number, about: string, facts?: Facts): Key<number> {
  return key(range(0, 1), fallback, about, facts);
}

export function whole(fallback: number, min: number, about: string, facts?: Facts): Key<number> {
  return key(integer(min, 1e12), fallback, about, facts);
}

export function list(fallback: string[], about: string, facts?: Facts): Key<string[]> {
  return key(v.array(text), fallback, about, facts);
}

/** The first option is the default. */
export function oneOf<const T extends readonly [string, ...string[]]>(
  options: T,
  about: string,
  facts?: Facts,
): v.OptionalSchema<v.PicklistSchema<T, undefined>, T[number]> {
  return key(v.picklist(options), options[0] as T[number], about, facts);
}

/** The keys of every module that asks a provider. */
export function switches(
  module: string,
  timeoutMs: number,
  isGuard = false,
): { enabled: Key<boolean>; shadow: Key<boolean>; timeoutMs: Key<number> } {
  const factsOf = (variable: string, order: Order): Facts => ({
    variables: [`PI_JEV_${module}_${variable}`],
    guards: isGuard ? order : undefined,
  });
  const waiting = "How long to wait for the provider, retries included.";
  return {
    enabled: flag(true, "Whether the module runs.", { runs: rises, sends: falls, ...factsOf("ENABLED", rises) }),
    shadow: flag(true, "Decide and log, but change nothing.", { runs: falls, ...factsOf("SHADOW", falls) }),
    timeoutMs: key(milliseconds, timeoutMs, waiting, factsOf("TIMEOUT_MS", rises)),
  };
}
