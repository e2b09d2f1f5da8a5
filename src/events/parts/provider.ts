import * as v from "valibot";
import type { Cause } from "../causes.ts";
import { cause, count, event, found, pieces, usage } from "../fields.ts";
import { REQUEST_KINDS, type RequestKind } from "../modules.ts";

const kind = v.picklist(REQUEST_KINDS);

/** Events that open a case. */
export const providerOpenings = [] as const;

/** Events that answer a task. */
export const providerResults = [
  event("answered", {
    /** One set of answers for each request: a long output takes several. */
    pieces,
    model: v.string(),
    source: v.picklist(["provider", "shared", "memory", "disk"]),
    attempts: count,
    usage,
    redacted: found,
  }),
  event("failed", {
    cause,
    /** Our own words, such as a status code. Never the provider's body, which can echo the state. */
    detail: v.optional(v.string()),
    /** The pieces that were answered all the same. They can raise a concern but never clear one. */
    pieces: v.optional(pieces),
  }),
  event("rested", {}),
] as const;

/** Any other event. One that is sent to the actor `session` is only recorded. */
export const providerFacts = [
  event("request.asked", { kind, requests: count }),
  event("request.ended", {
    kind,
    requests: count,
    answered: count,
    usage,
    model: v.optional(v.string()),
    cause: v.optional(cause),
    detail: v.optional(v.string()),
  }),
  event("usage.restored", { requests: count, usage }),
  event("provider.renewed", {}),
] as const;

export type ProviderTask = { type: "rest"; ms: number };

export type ProviderStatement =
  | { type: "admit" }
  | { type: "refuse"; cause: Cause }
  | { type: "degrade"; cause: Cause; kind?: RequestKind; detail?: string };

export const providerStatements: readonly ProviderStatement["type"][] = ["admit", "refuse", "degrade"];

export type ProviderVerdicts = never;
