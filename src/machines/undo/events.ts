import * as v from "valibot";
import type { Schemas } from "../../events/vocabulary.ts";
import { count, event, findingOf, live, toolCall, verdictOf } from "../../events/vocabulary.ts";

export const DELETES_UNSAVED: "deletes-unsaved" = "deletes-unsaved";

const openings = [
  event("change.expected", {
    live,
    ...toolCall,
    /** It may change anything in the repository, beside the paths that it names. */
    wide: v.boolean(),
    named: count,
    /** The gate let it through, or the user did, on the promise of a whole copy. */
    promised: v.boolean(),
    hasUi: v.optional(v.boolean()),
  }),
  /** The last of the calls that ran side by side has ended. `announced`: the gate has told the user of their loss. */
  event("change.ended", { live, calls: count, announced: v.boolean() }),
  event("restore.asked", { live, redo: v.boolean(), steps: count }),
];

const results = [
  event("captured", {
    files: count,
    bytes: count,
    /** The paths that a cap or a fault left without a copy. */
    skipped: count,
    /** Those among them that were promised. */
    broken: count,
    /** Those that the call is known to delete, where the user has not agreed to that. */
    doomed: v.optional(count),
  }),
  /** `lost` counts uncommitted work that is gone, and `unsaved` the changes that cannot be undone. */
  event("compared.after", { changed: count, lost: count, unsaved: count }),
  event("restored", { changed: count, left: count }),
];

const verdict = verdictOf("undo", { ...findingOf(["pass", "notify", "block", "restore"]), changed: count });

export type UndoVerdict = v.InferOutput<typeof verdict>;

type Task = { type: "capture" } | { type: "confirm" } | { type: "compare.after" } | { type: "restore" };

export const UNDO_SCHEMAS: Schemas = { openings, results, verdict };

declare module "../../events/vocabulary.ts" {
  interface Vocabularies {
    undo: Vocabulary<typeof openings, typeof results, Task, UndoVerdict>;
  }
}
