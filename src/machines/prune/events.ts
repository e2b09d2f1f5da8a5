import * as v from "valibot";
import type { Classify, FindingIn, Schemas } from "../../events/vocabulary.ts";
import { count, event, findingOf, verdictOf } from "../../events/vocabulary.ts";
import { RESULT_SEEN, SCANNED } from "../result/events.ts";

const openings = [RESULT_SEEN];

const results = [SCANNED, event("trimmed", { chars: count, lines: count, recoveredLines: count })];

const verdict = verdictOf("prune", {
  ...findingOf(["keep", "trim"]),
  /** The failure class to give advice on. */
  advice: v.optional(v.string()),
  /** Characters kept from the model. Negative when a failure that Pi had cut came back. */
  savedChars: v.number(),
});

export type PruneVerdict = v.InferOutput<typeof verdict>;
export type PruneFinding = Omit<FindingIn<PruneVerdict>, "savedChars">;

type Task = { type: "scan" } | Classify | { type: "trim"; keepPieces: number[] };

export const PRUNE_SCHEMAS: Schemas = { openings, results, verdict };

declare module "../../events/vocabulary.ts" {
  interface Vocabularies {
    prune: Vocabulary<typeof openings, typeof results, Task, PruneVerdict>;
  }
}
