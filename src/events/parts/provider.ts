import * as v from "valibot";
import type { Cause } from "../causes.ts";
import { cause, count, event, found, pieces, usage } from "../fields.ts";
import { REQUEST_KINDS, type RequestKind, TOOLS } from "../modules.ts";

const kind = v.picklist(REQUEST_KINDS);
const purse = v.optional(v.picklist(["modules", "tools"]), "modules");
const tool = v.picklist(TOOLS);
/** The provider's name in the chain. */
const provider = v.optional(v.string());
const costUsd = v.optional(v.number());

/** Events that open a case. */
export const providerOpenings = [] as const;

/** Events that answer a task. */
export const providerResults = [
  event("answered", {
    /** One set of answers for each request: a long output takes several. */
    pieces,
    provider,
    model: v.string(),
    source: v.picklist(["provider", "shared", "memory", "disk"]),
    attempts: count,
    usage,
    costUsd,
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
    costUsd,
    model: v.optional(v.string()),
    cause: v.optional(cause),
    detail: v.optional(v.string()),
  }),
  event("provider.renewed", {}),
  /** `tokens` is an estimate, and 0 where none is made. */
  event("budget.asked", { purse, requests: count, tokens: count }),
  event("budget.settled", { purse, requests: count, tokens: count, answered: count, usage }),
  event("usage.restored", { purse, requests: count, usage }),
  event("tool.used", {
    tool,
    toolCallId: v.string(),
    /** `refused` is a fault in the call itself, found before anything was sent. */
    outcome: v.picklist(["answered", "refused", "failed"]),
    cause: v.optional(cause),
    /** Those that a provider answered, and those that a cache did. */
    requests: count,
    cached: count,
    usage,
    costUsd,
    redacted: found,
    /** The files that triage dropped, or in shadow would have, by the keyed hash of their paths. */
    dropped: v.optional(v.array(v.object({ file: v.string(), probability: v.number() }))),
    shadow: v.optional(v.boolean()),
  }),
  event("tool.missed", {
    tool,
    how: v.picklist([
      "many-reads",
      "many-searches",
      "large-search",
      "large-read",
      "unverified-edit",
      "stopped-call",
      "dropped-file",
    ]),
    file: v.optional(v.string()),
  }),
] as const;

export type ProviderTask = { type: "rest"; ms: number };

export type ProviderStatement =
  | { type: "admit" }
  | { type: "refuse"; cause: Cause }
  | { type: "degrade"; cause: Cause; kind?: RequestKind; detail?: string };

export const providerStatements: readonly ProviderStatement["type"][] = ["admit", "refuse", "degrade"];

export type ProviderVerdicts = never;
