import * as v from "valibot";
import { CauseSchema } from "../../events/causes.ts";
import { amount, count, event, findingOf, live, pieces, type Schemas, verdictOf } from "../../events/vocabulary.ts";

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
  /** It holds the text of a file, from which an edit may be made. */
  showsFile: v.optional(v.boolean()),
  /** For a read: it was made for the present request, and the agent is changing other files but not yet this one. */
  readAhead: v.optional(v.boolean()),
  /** For a read: the user's latest messages name its file, which has not been changed since. */
  named: v.optional(v.boolean()),
  /** The agent has gone back for a stub of the same file or command. */
  missed: v.optional(v.boolean()),
  /** It points to earlier output, which can go only with it. */
  pointer: v.optional(v.boolean()),
  /** What the provider does with later reasoning once this output is changed. */
  reasoning: v.optional(v.picklist(["refuses", "drops"])),
  /**
   * `superseded`: a later read or write holds all of it. `failure`: nothing has resolved it. `instructions`: a skill,
   * a rules file or the user's answer. `preview`: the latest of a dry run. `spared`: by the classifier, for the user's
   * present request.
   */
  mark: v.optional(v.picklist(["superseded", "failure", "instructions", "preview", "spared"])),
});

const openings = [
  /** A request is about to go to the agent's model, and its context holds something that could be stubbed. */
  event("request.due", {
    live,
    contextTokens: count,
    /** The part of the system prompt and the tools that stays cached through a batch. */
    fixedTokens: v.optional(count),
    /** How many stubs the agent has gone back for. */
    misses: v.optional(count),
    freeableTokens: count,
    turnsSinceBatch: v.optional(count),
    idleMs: v.optional(count),
    lifetimeMs: count,
    prefixChanged: v.boolean(),
    /** The price of a token that is written to the cache, in multiples of one that is read from it. */
    writeRatio: amount,
  }),
];

const results = [
  event("surveyed", { outputs: v.array(oldOutput) }),
  /** One piece for each of `outputs`. With a cause, some that were asked about are missing. */
  event("weighed", { outputs: v.array(v.string()), pieces, cause: v.optional(CauseSchema) }),
  /** An output whose text could not be saved stays. */
  event("stubbed", { unsaved: v.array(v.string()) }),
];

const verdict = verdictOf("prune", {
  ...findingOf(["keep", "stub"]),
  /** How many outputs became stubs, and how many the classifier spared. */
  stubs: count,
  spared: count,
  savedTokens: v.number(),
  savedChars: v.number(),
});

/** An old output, as context pruning sees it. */
export type OldOutput = v.InferOutput<typeof oldOutput>;
export type ContextVerdict = v.InferOutput<typeof verdict>;

type Task = { type: "survey" } | { type: "weigh"; outputs: string[] } | { type: "stub"; outputs: string[] };

export const CONTEXT_SCHEMAS: Schemas = { openings, results, verdict };

declare module "../../events/vocabulary.ts" {
  interface Vocabularies {
    context: Vocabulary<typeof openings, typeof results, Task, ContextVerdict>;
  }
}
