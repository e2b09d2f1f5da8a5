import * as v from "valibot";
import { THINKING_LEVELS, TIERS } from "../../events/modules.ts";
import { count, event, type FindingIn, findingOf, live, type Schemas, verdictOf } from "../../events/vocabulary.ts";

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

const openings = [
  event("prompt.seen", {
    live,
    /** False for a follow-up, which arrives when the tools and messages of the run are already set. */
    startsRun: v.boolean(),
    /** Whether `jev/auto` is selected. */
    auto: v.boolean(),
    /** Opened in mid-run, because a live watchdog has found a loop. */
    stuck: v.boolean(),
    /** Opened in mid-run, because the next request is more than the current model can take. */
    unfit: v.optional(v.boolean()),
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
    /** The model that the user chose. */
    home: v.optional(candidate),
    tiers: v.object({ cheap: v.optional(candidate), standard: v.optional(candidate), strong: v.optional(candidate) }),
    /** The fallback model: the strongest installed one that residency allows. */
    refuge: v.optional(candidate),
  }),
];

const verdict = verdictOf("router", {
  ...findingOf(["keep", "route"]),
  tier: v.optional(v.picklist(TIERS)),
  model: v.optional(v.string()),
  thinking: v.optional(v.picklist(THINKING_LEVELS)),
  readOnly: v.boolean(),
  clarify: v.boolean(),
  skill: v.optional(v.string()),
  domain: v.optional(v.string()),
});

export type Candidate = v.InferOutput<typeof candidate>;
export type RouterVerdict = v.InferOutput<typeof verdict>;
export type RouterFinding = FindingIn<RouterVerdict>;

export const ROUTER_SCHEMAS: Schemas = { openings, results: [], verdict };

declare module "../../events/vocabulary.ts" {
  interface Vocabularies {
    router: Vocabulary<typeof openings, [], Classify, RouterVerdict>;
  }
}
