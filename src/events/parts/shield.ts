import * as v from "valibot";
import { count, event, found, live, toolCall } from "../fields.ts";
import type { Finding } from "../verdicts.ts";
export type MaskClass = "credentials" | "personal" | "suspects";
export type ShieldWarning = "injection" | "nested-injection" | "secret" | "personal" | "unjudged";

export interface ShieldFinding extends Finding<"pass" | "mask" | "warn" | "withhold"> {
  masks: MaskClass[];
  warnings: ShieldWarning[];
}

export interface ShieldVerdict extends ShieldFinding {
  module: "shield";
  live: boolean;
}

export interface PruneFinding extends Finding<"keep" | "trim"> {
  /** The failure class to give advice on. */
  advice?: string;
}

export interface PruneVerdict extends PruneFinding {
  module: "prune";
  live: boolean;
  /** Characters kept from the model. Negative when a failure that Pi had cut came back. */
  savedChars: number;
}

/** Events that open a case. */
export const shieldOpenings = [
  event("result.seen", {
    live,
    ...toolCall,
    external: v.boolean(),
    failedCommand: v.boolean(),
    /** It holds nothing from outside: an edit's confirmation, a bare exit status, or the answers of our own tools. */
    acknowledgement: v.boolean(),
    /** How many results nested in this one the shield flagged as injected. */
    flaggedInside: count,
    /** It is never trimmed: a file's text, or a saved output that the agent went back for. */
    verbatim: v.optional(v.boolean()),
    /** Pi had already cut it. `chars` and `lines` measure what Pi left. */
    cut: v.optional(v.boolean()),
    chars: count,
    lines: count,
  }),
] as const;

/** Events that answer a task. */
export const shieldResults = [
  event("scanned", {
    ...found.entries,
    /** Random-looking strings that no pattern claims. */
    suspects: count,
    /** The ids of the local injection checks that matched. */
    injection: v.array(v.string()),
    /** It holds lines of a saved output that is being withheld. */
    quotesWithheld: v.optional(v.boolean()),
    /** The user has released this very text before. */
    released: v.optional(v.boolean()),
    failureClass: v.optional(v.string()),
  }),
  event("masked", {}),
  event("saved", {}),
  event("trimmed", { chars: count, lines: count, recoveredLines: count }),
] as const;

/** Any other event. One that is sent to the actor `session` is only recorded. */
export const shieldFacts = [
  /** The user handed a withheld output to the agent: a false alarm. `decision` is the shield's, if it is in this log. */
  event("output.released", { toolCallId: v.string(), decision: v.optional(count) }),
  /** The output of a `!` command, or an attached file, was masked on its way to the model. */
  event("message.masked", { source: v.picklist(["command", "attachment"]), placeholders: count }),
  /** A call held placeholders. `reason` says why it was refused, or is `consent` if the user was asked. */
  event("placeholders.checked", {
    toolCallId: v.string(),
    placeholders: count,
    outcome: v.picklist(["restored", "literal", "refused"]),
    reason: v.optional(v.string()),
  }),
] as const;

export type ShieldTask =
  /** `scanned` */
  | { type: "scan" }
  /** `masked` */
  | { type: "mask"; masks: MaskClass[] }
  /** `saved` */
  | { type: "save"; masks: MaskClass[] }
  /** `trimmed` */
  | { type: "trim"; keepPieces: number[] };

export type ShieldStatement = never;

export const shieldStatements: readonly ShieldStatement["type"][] = [];

export type ShieldVerdicts = ShieldVerdict | PruneVerdict;
