// Events are facts: ids, counts, measurements, keyed hashes and probabilities. None holds content.
// They are stored in users' logs, so a field added later must be optional or have a default.
import * as v from "valibot";
import { AnswerSchema } from "./answers.ts";
import type { Cause } from "./causes.ts";
import { CauseSchema as cause } from "./causes.ts";
import { REQUEST_KINDS, THINKING_LEVELS, TOOLS } from "./modules.ts";

const count = v.pipe(v.number(), v.integer(), v.minValue(0));
const pieces = v.array(v.record(v.string(), AnswerSchema));
const event = <T extends string, E extends v.ObjectEntries>(type: T, entries: E) =>
  v.object({ type: v.literal(type), ...entries });

/** Whether Pi waits for this case and obeys it. */
const live = v.boolean();
const toolCall = { toolCallId: v.string(), tool: v.string(), nested: v.boolean() };

const usage = v.object({ inputTokens: count, outputTokens: count });
const found = v.object({ credentials: count, personal: count });
const kind = v.picklist(REQUEST_KINDS);
const purse = v.optional(v.picklist(["modules", "tools"]), "modules");
const shadow = v.optional(v.boolean());
const tool = v.picklist(TOOLS);
/** The provider's name in the chain. */
const provider = v.optional(v.string());
const costUsd = v.optional(v.number());

const amount = v.pipe(v.number(), v.minValue(0));

const oldOutput = v.object({
  /** The id of its entry in Pi's session. */
  id: v.string(),
  /** What a stub would free. */
  tokens: count,
  chars: count,
  /** Turns since it arrived. */
  age: count,
  /** For a read: turns since its file was last read, and last changed. */
  readAgo: v.optional(count),
  editedAgo: v.optional(count),
  /**
   * `superseded`: a later read or write holds all of it. `failure`: nothing has resolved it. `instructions`: a skill
   * or a rules file. `spared`: by the classifier, for the user's present request.
   */
  /** What the provider does with later reasoning once this output is changed. */
  reasoning: v.optional(v.picklist(["refuses", "drops"])),
  mark: v.optional(v.picklist(["superseded", "failure", "instructions", "spared"])),
});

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

const localRule = v.object({ outcome: v.picklist(["allow", "confirm", "block", "unknown"]), rule: v.string() });

const opening = v.variant("type", [
  event("call.seen", {
    live,
    ...toolCall,
    inputHash: v.string(),
    /** Opened from the assistant's message, before Pi's hook reaches the call. */
    ahead: v.boolean(),
    hasUi: v.boolean(),
    local: localRule,
    /** Where a local rule stops it: every part that is not routine, the gravest first, with its target's keyed hash. */
    parts: v.optional(v.array(v.object({ ...localRule.entries, target: v.optional(v.string()) }))),
    /** The keyed hash of the command, or of the path or arguments of another tool. */
    target: v.optional(v.string()),
    /** How many project rules cover the file. */
    projectRules: count,
    /** What the user allowed for the session: a rule or row, alone or with a target. */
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
    /** A model that has answered, or may, binds its reasoning to the tools. */
    toolsBound: v.optional(v.boolean()),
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
  /** A request is about to go to the agent's model, and its context holds something that could be stubbed. */
  event("request.due", {
    live,
    contextTokens: count,
    freeableTokens: count,
    turnsSinceBatch: v.optional(count),
    idleMs: v.optional(count),
    lifetimeMs: count,
    prefixChanged: v.boolean(),
    /** The price of a token that is written to the cache, in multiples of one that is read from it. */
    writeRatio: amount,
  }),
]);

const result = v.variant("type", [
  event("user.replied", { choice: v.picklist(["allow", "allow-rule", "deny", "dismissed"]) }),
  event("call.reached", {}),
  event("call.dropped", {}),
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
  event("surveyed", { outputs: v.array(oldOutput) }),
  /** One piece for each of `outputs`. With a cause, some that were asked about are missing. */
  event("weighed", { outputs: v.array(v.string()), pieces, cause: v.optional(cause) }),
  /** An output whose text could not be saved stays. */
  event("stubbed", { unsaved: v.array(v.string()) }),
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
]);

const health = v.variant("type", [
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
  event("budget.asked", { purse, shadow, requests: count, tokens: count }),
  event("budget.settled", { purse, shadow, requests: count, tokens: count, answered: count, usage }),
  event("usage.restored", { purse, shadow, requests: count, usage }),
]);

/** No machine hears these. They are sent to the actor `session`, and only recorded. */
const fact = v.variant("type", [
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
  /**
   * The modelled input cost of one request: with nothing pruned, as it was sent, and with what shadow would prune too.
   * In dollars if `priced`, else in tokens at the input price.
   */
  event("request.priced", { priced: v.boolean(), whole: amount, sent: amount, shadow: amount }),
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

/** Opens a case: one module's judgment of one subject. */
export type OpeningEvent = v.InferOutput<typeof opening>;
/** Answers an effect. */
export type ResultEvent = v.InferOutput<typeof result>;
export type HealthEvent = v.InferOutput<typeof health>;
export type JevEvent =
  OpeningEvent | ResultEvent | HealthEvent | v.InferOutput<typeof fact> | v.InferOutput<typeof configured>;
export type EventOf<T extends JevEvent["type"]> = Extract<JevEvent, { type: T }>;

export type Candidate = v.InferOutput<typeof candidate>;
export type WorkStep = v.InferOutput<typeof step>;
export type Usage = v.InferOutput<typeof usage>;
export type Found = v.InferOutput<typeof found>;

const options = [...opening.options, ...result.options, ...health.options, ...fact.options, configured];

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
