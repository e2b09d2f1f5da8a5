import * as v from "valibot";
import { count, event, findingOf, live, type Schemas, toolCall, verdictOf } from "../../events/vocabulary.ts";

const placeholderFacts = v.object({
  /** This session gave it out, or a file that the call changes holds its value. */
  issued: v.boolean(),
  /** Its value is in memory, or was found again. */
  resolved: v.boolean(),
  /** The call changes a file that holds its value, or that it came from. */
  atHome: v.boolean(),
  /** The call changes a file in which the placeholder itself already stands as text. */
  literal: v.boolean(),
  /** The call cannot overwrite a secret: it makes a new file or only reads, or the model has been shown no mask. */
  harmless: v.boolean(),
  /** The call is a command, and the shell would read the value as code. */
  breaksCommand: v.boolean(),
});

const openings = [
  /** A call holds placeholders, or may overwrite a secret. `damaged`: it holds what is left of one that was given out. */
  event("masks.seen", { live, ...toolCall, hasUi: v.boolean(), damaged: v.boolean() }),
];

const results = [
  event("looked.up", { placeholders: v.array(placeholderFacts) }),
  /** What the change, with its values restored, would do to the secrets in its files. */
  event("compared", { damage: v.optional(v.picklist(["mangled", "requoted"])) }),
];

const verdict = verdictOf("placeholders", { ...findingOf(["keep", "restore", "block"]), placeholders: count });

export type PlaceholderFacts = v.InferOutput<typeof placeholderFacts>;
export type PlaceholdersVerdict = v.InferOutput<typeof verdict>;

/** The numbers are places in `looked.up`. */
type Task = { type: "look.up" } | { type: "compare"; restore: number[] } | { type: "consent"; carried: number[] };

export const PLACEHOLDERS_SCHEMAS: Schemas = { openings, results, verdict };

declare module "../../events/vocabulary.ts" {
  interface Vocabularies {
    placeholders: Vocabulary<typeof openings, typeof results, Task, PlaceholdersVerdict>;
  }
}
