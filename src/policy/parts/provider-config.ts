import * as v from "valibot";
import { TOOLS } from "../../events/modules.ts";
import { chance, flag, integer, key, oneOf, range, section, text, whole } from "../keys.ts";
import { LIMITS } from "../limits.ts";

const variable = v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, "must be the name of a variable, not the key itself"));
const name = v.pipe(v.string(), v.regex(/^[\w.-]{1,40}$/, "must be up to 40 letters, digits, dots and dashes"));
const price = range(0, 1e6);
const url = v.pipe(
  v.string(),
  v.regex(
    /^[Hh][Tt][Tt][Pp][Ss]?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$/,
    "must be an http or https URL with no password or query",
  ),
  v.url("must be a valid URL"),
);

const provider = v.pipe(
  v.object({
    name: v.optional(name),
    kind: v.optional(v.picklist(["systemone", "pi", "ollama", "openai-compat"]), "systemone"),
    baseUrl: v.optional(url),
    model: v.optional(text),
    apiKeyEnv: v.optional(variable),
    login: v.optional(name),
    timeoutMs: v.optional(integer(1, 600_000)),
    minLabelMass: v.optional(range(0, 1)),
    inputPricePerMTok: v.optional(price),
    outputPricePerMTok: v.optional(price),
  }),
  v.check(({ kind, model }) => kind === "systemone" || model !== undefined, 'needs a "model"'),
  v.check(({ kind, baseUrl }) => kind !== "openai-compat" || baseUrl !== undefined, 'needs a "baseUrl"'),
  v.check(
    ({ kind, model = "" }) => kind !== "pi" || /^[^/]+\/./.test(model),
    'needs a "model" of the form provider/id, as in "typesafe/jev-latest"',
  ),
  v.check(
    ({ kind, baseUrl, apiKeyEnv, login }) => kind !== "pi" || !(baseUrl || apiKeyEnv || login),
    'takes its address and key from Pi, so it cannot have "baseUrl", "apiKeyEnv" or "login"',
  ),
);

export const providerKeys = {
  apiKeyEnv: key(
    variable,
    "TYPESAFE_API_KEY",
    "The variable that holds the key. When it is empty, Pi's `/login typesafe` is used.",
  ),
  model: key(text, "jev-latest", "The model to ask. Pin a version once you have tuned thresholds."),
  baseUrl: key(url, "https://api.typesafe.ai", "The provider. `/v1/systemone` is appended."),
  providers: key(
    v.pipe(
      v.array(provider),
      v.check(({ length }) => length <= LIMITS.providers, `must have at most ${LIMITS.providers} entries`),
    ),
    undefined,
    "The chain: the first that can answer does. Left out, the three keys above make a chain of one. See providers.md.",
  ),
  breaker: section({
    outages: whole(3, 1, "Outages in a row that pause a provider."),
    restMs: key(integer(1, 3_600_000), 30_000, "How long the pause lasts."),
  }),
  budget: section({
    maxRequestsPerSession: whole(2000, 0, "Answered requests. Cache hits are free."),
    maxTokensPerSession: whole(4_000_000, 0, "Input plus output tokens."),
    onBreach: oneOf(["disable", "warn"], "Stop asking, or say so once and go on."),
    inputPricePerMTok: key(price, 0.042, "Dollars for a million input tokens."),
    outputPricePerMTok: key(price, 0, "Dollars for a million output tokens."),
  }),
  tools: section({
    enabled: flag(true, "Offer the agent the tools. Off, their prompt section and hint go too."),
    exclude: key(v.array(v.picklist(TOOLS)), [], "Tools not to offer."),
    prompt: flag(true, "Add a section to the system prompt that says when to use them."),
    hint: flag(true, "Point to `jev_triage` below a search with many hits."),
    hintHits: whole(20, 1, "The hits from which a search counts as large."),
    misses: section({
      readLines: whole(400, 1, "Reading a file of this many lines whole is a missed chance for `read_relevant`."),
      reads: whole(8, 1, "Reading this many files for one request is one for `jev_ask`."),
      searches: whole(5, 1, "Searching this often for one request is one for `find_code`."),
    }),
    timeoutMs: key(integer(1, 600_000), 30_000, "How long to wait for each request of a tool's."),
    budget: section({
      maxRequestsPerSession: whole(2000, 0, "The tools' own requests. A call that could exceed it is refused."),
      maxTokensPerSession: whole(8_000_000, 0, "The tools' own tokens, input plus output."),
    }),
    read: section({ keepAt: chance(0.5, "From this probability, `read_relevant` returns a range.") }),
    find: section({ matchAt: chance(0.7, "From this probability, `find_code` reports a match.") }),
    triage: section({
      shadow: flag(false, "Keep every candidate, and log what would be dropped."),
      keepAt: chance(0.5, "From this probability, `jev_triage` keeps a file."),
      maxKept: key(integer(1, 255), 8, "The most files that it keeps, unless the call asks for another number."),
    }),
    verify: section({
      supportedAt: chance(0.7, "From this probability, a claim is supported."),
      refutedAt: chance(0.3, "At or below this, a claim is refuted, if the whole diff was shown."),
    }),
  }),
};
