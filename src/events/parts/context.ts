import * as v from "valibot";
import { cause, count, event, live, pieces } from "../fields.ts";
import type { Finding } from "../verdicts.ts";

const amount = v.pipe(v.number(), v.minValue(0));

const oldOutput = v.object({
  /** The id of its entry in Pi's session. */
  id: v.string(),
  /** What a stub would free. */
  tokens: count,
  chars: count,
  /** Turns since it arrived. */
  age: count,
  /** For a read: turns since its file was last read, and last changed. */
  readAgo: v.optional(count),
  editedAgo: v.optional(count),
  /**
   * `superseded`: a later read or write holds all of it. `failure`: nothing has resolved it. `instructions`: a skill
   * or a rules file. `spared`: by the classifier, for the user's present request.
   */
  mark: v.optional(v.picklist(["superseded", "failure", "instructions", "spared"])),
});

export type OldOutput = v.InferOutput<typeof oldOutput>;

export interface ContextFinding extends Finding<"keep" | "stub"> {
  /** How many outputs became stubs, and how many the classifier spared. */
  stubs: number;
  spared: number;
  savedTokens: number;
  savedChars: number;
}

export interface ContextVerdict extends ContextFinding {
  module: "prune";
  live: boolean;
  advice?: undefined;
}

/** Events that open a case. */
export const contextOpenings = [
  /** A request is about to go to the agent's model, and its context holds something that could be stubbed. */
  event("request.due", {
    live,
    contextTokens: count,
    freeableTokens: count,
    turnsSinceBatch: v.optional(count),
    idleMs: v.optional(count),
    lifetimeMs: count,
    prefixChanged: v.boolean(),
    /** The price of a token that is written to the cache, in multiples of one that is read from it. */
    writeRatio: amount,
  }),
] as const;

/** Events that answer a task. */
export const contextResults = [
  event("surveyed", { outputs: v.array(oldOutput) }),
  /** One piece for each of `outputs`. With a cause, some that were asked about are missing. */
  event("weighed", { outputs: v.array(v.string()), pieces, cause: v.optional(cause) }),
  /** An output whose text could not be saved stays. */
  event("stubbed", { unsaved: v.array(v.string()) }),
] as const;

/** Any other event. One that is sent to the actor `session` is only recorded. */
export const contextFacts = [
  /**
   * The modelled input cost of one request: with nothing pruned, as it was sent, and with what shadow would prune too.
   * In dollars if `priced`, else in tokens at the input price.
   */
  event("request.priced", { priced: v.boolean(), whole: amount, sent: amount, shadow: amount }),
  /** The agent went back for something that was cut. `cost` is in the unit of `request.priced`. */
  event("output.missed", {
    live,
    toolCallId: v.string(),
    cut: v.picklist(["trim", "stub"]),
    how: v.picklist(["edit", "repeat", "saved-copy"]),
    priced: v.boolean(),
    cost: amount,
  }),
] as const;

export type ContextTask =
  /** `surveyed` */
  | { type: "survey" }
  /** `weighed` */
  | { type: "weigh"; outputs: string[] }
  /** `stubbed` */
  | { type: "stub"; outputs: string[] };

export type ContextStatement = { type: "spare"; outputs: string[] };

export const contextStatements: readonly ContextStatement["type"][] = ["spare"];

export type ContextVerdicts = ContextVerdict;
