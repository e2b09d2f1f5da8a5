import * as v from "valibot";
import type { FindingIn, Schemas } from "../../events/vocabulary.ts";
import { count, event, findingOf, live, verdictOf } from "../../events/vocabulary.ts";

const step = v.object({
  /** Keyed hashes of the call and of its result. */
  call: v.string(),
  result: v.string(),
  ok: v.boolean(),
  /** `check` is a test, build or lint; `wait` sleeps or watches. */
  roles: v.array(v.picklist(["edit", "check", "wait"])),
  /** Keyed hashes of the files that it changed, and of changed files that it read. */
  wrote: v.array(v.string()),
  read: v.array(v.string()),
  /** Whether the project has a check that could exercise what it changed. */
  checkable: v.boolean(),
});

const openings = [
  event("turn.ended", {
    live,
    /** Counts the user's requests, so that a new one starts a fresh watch. */
    request: count,
    steps: v.array(step),
    /** 0 to 1, against the reply before. */
    replySimilarity: v.number(),
    missingFiles: count,
  }),
  event("run.settling", { live, request: count, claimsDone: v.boolean(), missingFiles: count }),
];

const verdict = verdictOf("watchdog", findingOf(["none", "advise", "follow-up"]));

export type WorkStep = v.InferOutput<typeof step>;
export type WatchdogVerdict = v.InferOutput<typeof verdict>;
export type WatchdogFinding = FindingIn<WatchdogVerdict>;

export const WATCHDOG_SCHEMAS: Schemas = { openings, results: [], verdict };

declare module "../../events/vocabulary.ts" {
  interface Vocabularies {
    watchdog: Vocabulary<typeof openings, [], Classify, WatchdogVerdict>;
  }
}
