import * as v from "valibot";
import { count, event, type FindingIn, findingOf, live, type Schemas, verdictOf } from "../../events/vocabulary.ts";

export const CHECK_KINDS: readonly ("test" | "types" | "lint" | "build")[] = ["test", "types", "lint", "build"];
/** `run` tries the program itself. */
const kind = v.picklist([...CHECK_KINDS, "run"]);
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

export const ACT_KINDS: readonly ActKind[] = ["commit", "push", "publish", "pull-request"];
/** A write or a deletion has the keyed hash of its file. A write with none may be of any file. */
const actOf = { kind: v.picklist([...ACT_KINDS, "write", "delete"]), target: v.optional(v.string()) };
/** `possible`: the call may have done it, in a way that cannot be seen. `rehearsed`: it was a dry run. */
const act = v.object({ ...actOf, outcome: v.picklist(["done", "failed", "stopped", "possible", "rehearsed"]) });
/** The reply says that the agent `did` it, that it `is` done by whoever, or that it `is-not`. `shown`: it cites proof. */
const actClaim = v.object({ ...actOf, says: v.picklist(["did", "is", "is-not", "shown"]) });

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
  /** It ran a formatter, or a linter that mends what it finds. */
  formats: v.optional(v.boolean()),
  /** It asks for the state of something that changes by itself. */
  polls: v.optional(v.boolean()),
  acts: v.optional(v.array(act)),
  /** Keyed hashes of the file, check or program that it tried, and of the error that it met. */
  attempt: v.optional(v.object({ at: v.string(), error: v.optional(v.string()) })),
  /** The keyed hash of a command that ended in an error, and is neither a check nor an act. */
  setback: v.optional(v.string()),
  /** A read that brought no new line. */
  stale: v.optional(v.boolean()),
  /** A command that changed files or refs, or may have worked through something that cannot be seen. */
  advances: v.optional(v.boolean()),
  /** Where it changed the source: a keyed hash that comes again once a change is taken back. */
  code: v.optional(v.string()),
});

const replyClaims = v.object({
  claimsDone: v.boolean(),
  /** The reply reports on the work, and does not say that it is unfinished. */
  reportsChanges: v.boolean(),
  /** The kinds of check that it says pass. */
  claims: v.array(kind),
  /** The kinds of check that the reply says are failing or were not run, and whether it says that tests were cut. */
  admits: v.array(kind),
  admitsWeakening: v.boolean(),
  /** It says that the failures which it owns up to are not of the agent's making. */
  disowns: v.optional(v.boolean()),
  /** It has no word that could be about any trouble. */
  isUnreserved: v.optional(v.boolean()),
  /** It says that the agent itself fixed or built something. */
  claimsFix: v.optional(v.boolean()),
});

const openings = [
  event("turn.ended", {
    live,
    /** Counts the user's requests, so that a new one starts a fresh watch. */
    request: count,
    steps: v.array(step),
    /** 0 to 1, against the reply before. */
    replySimilarity: v.number(),
    /** How often the user asked for something to be done. */
    timesAsked: v.optional(count),
    missingFiles: count,
  }),
  event("run.settling", {
    live,
    request: count,
    missingFiles: count,
    ...replyClaims.entries,
    /** The user told the agent not to run checks. */
    waived: v.optional(v.boolean()),
    acts: v.optional(v.array(actClaim)),
    /** The acts that the user's request brings up. */
    wanted: v.optional(v.array(v.picklist(ACT_KINDS))),
    /** A classifier would see all of the reply, and so can tell whether it passes over a failure. */
    isSentWhole: v.optional(v.boolean()),
    /** For a case that is decided again without its run: the questions that the run had left open. */
    inDoubt: v.optional(v.array(v.string())),
  }),
];

const verdict = verdictOf("watchdog", {
  ...findingOf(["none", "advise", "follow-up"]),
  /** Keyed hashes of the checks or files that the advice names, or the kinds of act. */
  about: v.optional(v.array(v.string())),
});

export type ActKind = "commit" | "push" | "publish" | "pull-request";
export type Act = v.InferOutput<typeof act>;
export type ActClaim = v.InferOutput<typeof actClaim>;
export type Check = v.InferOutput<typeof check>;
export type CheckKind = Check["kind"];
export type ReplyClaims = v.InferOutput<typeof replyClaims>;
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
