// Events are facts: ids, counts, measurements, keyed hashes and probabilities. None holds content.
// They are stored in users' logs, so a field added later must be optional or have a default.

import * as v from "valibot";
import { type Cause, CauseSchema as cause } from "./causes.ts";
import { type CallEvent, FLOW_EVENTS, type ResultFlowEvent } from "./flows.ts";
import { REQUEST_KINDS, TOOLS } from "./modules.ts";
import type { CaseName, EventSchema, OpeningEvent, Vocabularies } from "./vocabulary.ts";
import { amount, count, event, found, live, pieces } from "./vocabulary.ts";

const usage = v.object({ inputTokens: count, outputTokens: count });
const kind = v.picklist(REQUEST_KINDS);
const purse = v.optional(v.picklist(["modules", "tools"]), "modules");
const shadow = v.optional(v.boolean());
const tool = v.picklist(TOOLS);
/** The provider's name in the chain. */
const provider = v.optional(v.string());
const usd = v.optional(amount);
const costUsd = v.optional(v.number());

/** What can come of a dialog. */
export const CHOICES = ["allow", "allow-rule", "deny", "dismissed"] as const;

/** These answer a task of any machine. */
const result = v.variant("type", [
  /** With `always`, the user allowed it for later sessions too. */
  event("user.replied", { choice: v.picklist(CHOICES), always: v.optional(v.boolean()) }),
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
    /** What a reply that was no answer cost. */
    usage: v.optional(usage),
    costUsd,
  }),
]);

/** What a session learns from a case that has closed. */
const memory = v.variant("type", [
  event("waiver.granted", { waivers: v.array(v.string()) }),
  event("loop.found", { request: count }),
  event("loop.handled", {}),
  /** Without `flagged`, which happens only in a what-if, it is not known. */
  event("nested.screened", { parentId: v.string(), flagged: v.optional(count) }),
  event("nesting.closed", { parentId: v.string() }),
]);

const health = v.variant("type", [
  event("rested", {}),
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
  /** `tokens` and `usd` are estimates, and 0 where none is made. */
  event("budget.asked", { purse, shadow, requests: count, tokens: count, usd }),
  event("budget.settled", { purse, shadow, requests: count, tokens: count, usd, answered: count, usage, costUsd }),
  event("usage.restored", { purse, shadow, requests: count, usage, costUsd }),
]);

/** No machine hears these. They are sent to the actor `session`, and only recorded. */
const fact = v.variant("type", [
  /** Pi is about to be told to do this. `by` is the subscriber of the stream that asked for it. */
  event("action.taken", {
    action: v.string(),
    by: v.string(),
    toolCallId: v.optional(v.string()),
    detail: v.optional(v.string()),
  }),
  /** The last step of a run that Pi ended. `reason` is Pi's: `quit`, `reload`, `new`, `resume` or `fork`. */
  event("session.closed", { reason: v.string() }),
  /** The user handed a withheld output to the agent: a false alarm. `decision` is the shield's, if it is in this log. */
  event("output.released", { toolCallId: v.string(), decision: v.optional(count) }),
  /** The output of a `!` command, or an attached file, was masked on its way to the model. */
  event("message.masked", { source: v.picklist(["command", "attachment"]), placeholders: count }),
  /**
   * The modelled input cost of one request: with nothing pruned, as it was sent, and with what shadow would prune too.
   * In dollars if `priced`, else in tokens at the input price.
   */
  event("request.priced", {
    priced: v.boolean(),
    whole: amount,
    sent: amount,
    shadow: amount,
    /** The parts of `sent` that went on the system prompt and the tools, and on tool output. */
    fixed: v.optional(amount),
    outputs: v.optional(amount),
    /** The context holds more text than the provider counted, so less was credited than was cut. */
    bounded: v.optional(v.boolean()),
  }),
  /** Results got their lines back, because what they pointed to has left the context. */
  event("pointers.expanded", { outputs: count }),
  /** The agent went back for something that was cut. `cost` is in the unit of `request.priced`. */
  event("output.missed", {
    live,
    toolCallId: v.string(),
    cut: v.picklist(["trim", "stub"]),
    how: v.picklist(["edit", "repeat", "saved-copy"]),
    priced: v.boolean(),
    cost: amount,
  }),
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
    shadow,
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
  /** The user's word on a decision of this run or another, or on one of its answers. A note is content and is not here. */
  event("decision.labelled", {
    run: v.string(),
    decision: count,
    label: v.picklist(["ok", "wrong"]),
    question: v.optional(v.string()),
  }),
]);

const configured = event("configured", { config: v.unknown() });

/** Answers a task. */
export type ResultEvent = CommonResult | Vocabularies[CaseName]["result"];
export type CommonResult = v.InferOutput<typeof result>;
export type HealthEvent = v.InferOutput<typeof health>;
export type MemoryEvent = v.InferOutput<typeof memory>;
type Recorded = v.InferOutput<typeof fact | typeof configured>;
export type JevEvent = OpeningEvent | ResultEvent | CallEvent | ResultFlowEvent | HealthEvent | MemoryEvent | Recorded;
export type EventOf<T extends JevEvent["type"]> = Extract<JevEvent, { type: T }>;

export type Usage = v.InferOutput<typeof usage>;
export type Found = v.InferOutput<typeof found>;

/** The schemas of the events that belong to no one module. */
export const COMMON_EVENTS: readonly EventSchema[] = [result, health, memory, fact]
  .flatMap(({ options }): EventSchema[] => options)
  .concat(configured, FLOW_EVENTS);

export function failed(cause: Cause, detail?: string): EventOf<"failed"> {
  return detail === undefined ? { type: "failed", cause } : { type: "failed", cause, detail };
}
