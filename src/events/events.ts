// Events are facts: ids, counts, measurements, keyed hashes and probabilities. None holds content.
// They are stored in users' logs, so a field added later must be optional or have a default.
import * as v from "valibot";
import { AnswerSchema } from "./answers.ts";
import { CAUSES, type Cause } from "./causes.ts";
import { REQUEST_KINDS } from "./modules.ts";

const count = v.pipe(v.number(), v.integer(), v.minValue(0));
const cause = v.picklist(Object.keys(CAUSES) as Cause[]);
const pieces = v.array(v.record(v.string(), AnswerSchema));
const event = <T extends string, E extends v.ObjectEntries>(type: T, entries: E) =>
  v.object({ type: v.literal(type), ...entries });

/** Whether Pi waits for this case and obeys it. */
const live = v.boolean();
const toolCall = { toolCallId: v.string(), tool: v.string(), nested: v.boolean() };

const candidate = v.object({
  /** `provider/id`. */
  model: v.string(),
  /** Passes `residency.allowedModels`. */
  allowed: v.boolean(),
  contextWindow: count,
  seesImages: v.boolean(),
});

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

const opening = v.variant("type", [
  event("call.seen", {
    live,
    ...toolCall,
    inputHash: v.string(),
    /** Opened from the assistant's message, before Pi's hook reaches the call. */
    ahead: v.boolean(),
    hasUi: v.boolean(),
    local: v.object({ outcome: v.picklist(["allow", "confirm", "block", "unknown"]), rule: v.string() }),
    /** How many project rules cover the file. */
    projectRules: count,
    /** The rules and rows that the user allowed for the session. */
    waived: v.array(v.string()),
  }),
  event("result.seen", {
    live,
    ...toolCall,
    external: v.boolean(),
    failedCommand: v.boolean(),
    /** An edit's or write's confirmation, which holds nothing from outside. */
    acknowledgement: v.boolean(),
    /** How many results nested in this one the shield flagged as injected. */
    flaggedInside: count,
    chars: count,
    lines: count,
  }),
  event("prompt.seen", {
    live,
    /** False for a follow-up, which arrives when the tools and messages of the run are already set. */
    startsRun: v.boolean(),
    /** Whether `jev/auto` is selected. */
    auto: v.boolean(),
    contextTokens: count,
    hasImages: v.boolean(),
    skills: count,
    current: v.optional(candidate),
    tiers: v.object({ cheap: v.optional(candidate), standard: v.optional(candidate), strong: v.optional(candidate) }),
    /** The strongest installed model that residency allows. */
    refuge: v.optional(candidate),
  }),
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
]);

const usage = v.object({ inputTokens: count, outputTokens: count });
const found = v.object({ credentials: count, personal: count });

const result = v.variant("type", [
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
  event("user.replied", { choice: v.picklist(["allow", "allow-rule", "deny", "dismissed"]) }),
  event("call.reached", {}),
  event("call.dropped", {}),
  event("scanned", {
    ...found.entries,
    /** Random-looking strings that no pattern claims. */
    suspects: count,
    /** The ids of the local injection checks that matched. */
    injection: v.array(v.string()),
    failureClass: v.optional(v.string()),
  }),
  event("masked", {}),
  event("saved", {}),
  event("trimmed", { chars: count, lines: count, recoveredLines: count }),
  event("rested", {}),
]);

const kind = v.picklist(REQUEST_KINDS);

const health = v.variant("type", [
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
]);

const configured = event("configured", { config: v.unknown() });

/** Opens a case: one module's judgment of one subject. */
export type OpeningEvent = v.InferOutput<typeof opening>;
/** Answers an effect. */
export type ResultEvent = v.InferOutput<typeof result>;
export type HealthEvent = v.InferOutput<typeof health>;
export type JevEvent = OpeningEvent | ResultEvent | HealthEvent | v.InferOutput<typeof configured>;
export type EventOf<T extends JevEvent["type"]> = Extract<JevEvent, { type: T }>;

export type Candidate = v.InferOutput<typeof candidate>;
export type WorkStep = v.InferOutput<typeof step>;
export type Usage = v.InferOutput<typeof usage>;
export type Found = v.InferOutput<typeof found>;

const options = [...opening.options, ...result.options, ...health.options, configured];

/** The schema of each event, by its type. */
export const EVENT_SCHEMAS: ReadonlyMap<string, v.GenericSchema<unknown, JevEvent>> = new Map(
  options.map((option) => [option.entries.type.literal, option]),
);

const OPENING_TYPES = new Set<string>(opening.options.map((option) => option.entries.type.literal));

export function isOpening(event: JevEvent): event is OpeningEvent {
  return OPENING_TYPES.has(event.type);
}

export function failed(cause: Cause, detail?: string): EventOf<"failed"> {
  return detail === undefined ? { type: "failed", cause } : { type: "failed", cause, detail };
}
