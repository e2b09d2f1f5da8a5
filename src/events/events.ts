// Events are facts: ids, counts, measurements, keyed hashes and probabilities. None holds content.
// They are stored in users' logs, so a field added later must be optional or have a default.
import * as v from "valibot";
import type { Cause } from "./causes.ts";
import { count, event, type found, live, toolCall, type usage } from "./fields.ts";
import { THINKING_LEVELS } from "./modules.ts";
import { contextFacts, contextOpenings, contextResults } from "./parts/context.ts";
import { evidenceFacts, evidenceOpenings, evidenceResults } from "./parts/evidence.ts";
import { providerFacts, providerOpenings, providerResults } from "./parts/provider.ts";
import { shieldFacts, shieldOpenings, shieldResults } from "./parts/shield.ts";

const candidate = v.object({
  /** `provider/id`. */
  model: v.string(),
  /** Passes `residency.allowedModels`. */
  allowed: v.boolean(),
  contextWindow: count,
  seesImages: v.boolean(),
  /** Dollars for a million tokens. */
  prices: v.object({ input: v.number(), output: v.number(), cacheRead: v.number(), cacheWrite: v.number() }),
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
  event("prompt.seen", {
    live,
    /** False for a follow-up, which arrives when the tools and messages of the run are already set. */
    startsRun: v.boolean(),
    /** Whether `jev/auto` is selected. */
    auto: v.boolean(),
    /** Opened in mid-run, because a live watchdog has found a loop. */
    stuck: v.boolean(),
    contextTokens: count,
    /** What the last call generated, and at which thinking level. */
    outputTokens: count,
    thinking: v.picklist(THINKING_LEVELS),
    /** `idleMs` is absent before the first request. */
    cache: v.object({ idleMs: v.optional(count), lifetimeMs: count, prefixChanged: v.boolean() }),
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
  ...shieldOpenings,
  ...contextOpenings,
  ...providerOpenings,
  ...evidenceOpenings,
]);

const result = v.variant("type", [
  event("user.replied", { choice: v.picklist(["allow", "allow-rule", "deny", "dismissed"]) }),
  event("call.reached", {}),
  event("call.dropped", {}),
  ...shieldResults,
  ...contextResults,
  ...providerResults,
  ...evidenceResults,
]);

const health = v.variant("type", providerFacts);
const fact = v.variant("type", [...shieldFacts, ...contextFacts, ...providerFacts, ...evidenceFacts]);

const configured = event("configured", { config: v.unknown() });

/** Opens a case: one module's judgment of one subject. */
export type OpeningEvent = v.InferOutput<typeof opening>;
/** Answers an effect. */
export type ResultEvent = v.InferOutput<typeof result>;
export type HealthEvent = v.InferOutput<typeof health>;
export type JevEvent = OpeningEvent | ResultEvent | v.InferOutput<typeof fact> | v.InferOutput<typeof configured>;
export type EventOf<T extends JevEvent["type"]> = Extract<JevEvent, { type: T }>;

export type Candidate = v.InferOutput<typeof candidate>;
export type WorkStep = v.InferOutput<typeof step>;
export type Usage = v.InferOutput<typeof usage>;
export type Found = v.InferOutput<typeof found>;

const options = [...opening.options, ...result.options, ...fact.options, configured];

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
