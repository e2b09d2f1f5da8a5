import * as v from "valibot";
import type { FindingIn, Schemas } from "../../events/vocabulary.ts";
import { count, event, findingOf, live, verdictOf } from "../../events/vocabulary.ts";

/** `run` tries the program itself. */
const kind = v.picklist(["test", "types", "lint", "build", "run"]);
/** Keyed hashes of a path's folders or of a name's words, from the widest to the whole. */
const lineage = v.array(v.string());

const check = v.object({
  /** Keyed hashes of the command's first words, and of the program where it is known. */
  id: v.string(),
  tool: v.optional(v.string()),
  kind,
  /** `suspect`: this or another check of the call failed. `empty`: no test ran. `hidden`: a filter hid the result. */
  outcome: v.picklist(["passed", "failed", "suspect", "empty", "hidden"]),
  /** What it was limited to. With neither, it was whole. */
  paths: v.array(lineage),
  names: v.array(lineage),
});

/** How many of each a file gained, or below zero, lost. */
const testChange = v.object({
  file: v.string(),
  tests: v.number(),
  assertions: v.number(),
  skips: v.number(),
  /** The user asked for a change to the tests, or for the removal of something that may have had some. */
  allowed: v.optional(v.picklist(["change", "removal"])),
});

const step = v.object({
  /** Keyed hashes of the call and of its result. */
  call: v.string(),
  result: v.string(),
  ok: v.boolean(),
  /** `check` is a test, build or lint; `wait` sleeps or watches. */
  roles: v.array(v.picklist(["edit", "check", "wait"])),
  /** Keyed hashes of the source files that it changed, and of the files that it read. */
  wrote: v.array(v.string()),
  read: v.array(v.string()),
  /** Whether the project has a check that could exercise what it changed. */
  checkable: v.boolean(),
  checks: v.array(check),
  testChanges: v.optional(v.array(testChange)),
  /** It wrote only prose. */
  prose: v.optional(v.boolean()),
  /** It asks for the state of something that changes by itself. */
  polls: v.optional(v.boolean()),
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
  event("run.settling", {
    live,
    request: count,
    claimsDone: v.boolean(),
    missingFiles: count,
    /** The reply sums up changes, which after a change to source is a claim too. */
    reportsChanges: v.boolean(),
    /** The kinds of check that it says pass. */
    claims: v.array(kind),
    /** The kinds of check that the reply says are failing or were not run, and whether it says that tests were cut. */
    admits: v.array(kind),
    admitsWeakening: v.boolean(),
    /** The user told the agent not to run checks. */
    waived: v.optional(v.boolean()),
  }),
];

const verdict = verdictOf("watchdog", {
  ...findingOf(["none", "advise", "follow-up"]),
  /** Keyed hashes of the checks or files that the advice names. */
  about: v.optional(v.array(v.string())),
});

export type Check = v.InferOutput<typeof check>;
export type CheckKind = Check["kind"];
export type CheckOutcome = Check["outcome"];
export type TestChange = v.InferOutput<typeof testChange>;
export type TestCounts = Pick<TestChange, "tests" | "assertions" | "skips">;
export type WorkStep = v.InferOutput<typeof step>;
export type WatchdogVerdict = v.InferOutput<typeof verdict>;
export type WatchdogFinding = FindingIn<WatchdogVerdict>;

export const WATCHDOG_SCHEMAS: Schemas = { openings, results: [], verdict };

declare module "../../events/vocabulary.ts" {
  interface Vocabularies {
    watchdog: Vocabulary<typeof openings, [], Classify, WatchdogVerdict>;
  }
}
