import * as v from "valibot";
import { count, event } from "../fields.ts";

/** Events that open a case. */
export const evidenceOpenings = [] as const;

/** Events that answer a task. */
export const evidenceResults = [] as const;

/** Any other event. One that is sent to the actor `session` is only recorded. */
export const evidenceFacts = [
  /** The user's word on a decision of this run or another, or on one of its answers. A note is content and is not here. */
  event("decision.labelled", {
    run: v.string(),
    decision: count,
    label: v.picklist(["ok", "wrong"]),
    question: v.optional(v.string()),
  }),
] as const;

export type EvidenceTask = never;

export type EvidenceStatement = never;

export const evidenceStatements: readonly EvidenceStatement["type"][] = [];

export type EvidenceVerdicts = never;
