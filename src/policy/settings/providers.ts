// Who is asked, and how much.

import * as v from "valibot";
import { USES } from "../../events/modules.ts";
import { LIMITS } from "../limits.ts";
import { falls, fewerProviders, ranked, rises } from "../strictness.ts";
import { detail, inProjects, integer, key, milliseconds, oneOf, range, section, text, whole } from "./keys.ts";

export const TYPESAFE: Readonly<Record<"baseUrl" | "apiKeyEnv", string>> = {
  baseUrl: "https://api.typesafe.ai",
  apiKeyEnv: "TYPESAFE_API_KEY",
};

const DESTINATION = { stopsSending: "whole", changesAnswers: true } as const;
const SPENDING = { guards: rises, sends: falls, changesAnswers: true } as const;

const variable = v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, "must be the name of a variable, not the key itself"));
const name = v.pipe(v.string(), v.regex(/^[\w.-]{1,40}$/, "must be up to 40 letters, digits, dots and dashes"));
const price = range(0, 1e6);
export const url: v.GenericSchema<string> = v.pipe(
  v.string(),
  v.regex(
    /^[Hh][Tt][Tt][Pp][Ss]?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$/,
    "must be an http or https URL with no password or query",
  ),
  v.url("must be a valid URL"),
);

const provider = v.pipe(
  v.object({
    name: detail(name),
    kind: v.optional(v.picklist(["systemone", "pi", "ollama", "openai-compat"]), "systemone"),
    baseUrl: v.optional(url),
    model: v.optional(text),
    type: v.optional(v.picklist(["decision", "chat"])),
    uses: v.optional(v.array(v.picklist(USES))),
    passed: v.optional(v.array(v.picklist(USES))),
    answerMs: detail(milliseconds),
    apiKeyEnv: v.optional(variable),
    login: v.optional(name),
    timeoutMs: detail(milliseconds),
    minLabelMass: detail(range(0, 1)),
    inputPricePerMTok: detail(price),
    outputPricePerMTok: detail(price),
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

const providers = {
  apiKeyEnv: key(
    variable,
    TYPESAFE.apiKeyEnv,
    "The variable that holds the key. When it is empty, Pi's `/login typesafe` is used.",
    { ...DESTINATION, variables: ["PI_JEV_API_KEY_ENV"] },
  ),
  ...inProjects({
    model: key(text, "jev-latest", "The model to ask. Pin a version once you have tuned thresholds.", {
      changesAnswers: true,
      variables: ["TYPESAFE_DEFAULT_MODEL", "TYPESAFE_MODEL", "PI_JEV_MODEL"],
    }),
  }),
  baseUrl: key(url, TYPESAFE.baseUrl, "The provider. `/v1/systemone` is appended.", {
    ...DESTINATION,
    variables: ["TYPESAFE_BASE_URL", "PI_JEV_BASE_URL"],
  }),
  providers: key(
    v.pipe(
      v.array(provider),
      v.check(({ length }) => length <= LIMITS.providers, `must have at most ${LIMITS.providers} entries`),
    ),
    undefined,
    "The chain: the first that can answer does. Left out, the three keys above make a chain of one. See providers.md.",
    { ...DESTINATION, sends: fewerProviders },
  ),
  ...inProjects({
    breaker: section({
      outages: whole(3, 1, "Outages in a row that pause a provider.", { guards: rises, changesAnswers: true }),
      restMs: key(integer(1, 3_600_000), 30_000, "How long the pause lasts.", { guards: falls, changesAnswers: true }),
    }),
    budget: section({
      maxRequestsPerSession: whole(
        2000,
        0,
        "Answered requests. Cache hits are free, and live modules count only their own.",
        { ...SPENDING, variables: ["PI_JEV_MAX_REQUESTS"] },
      ),
      maxUsdPerSession: key(
        price,
        2,
        "Dollars, at the model's listed prices. A plan's requests count as if paid for.",
        { ...SPENDING, variables: ["PI_JEV_MAX_USD"] },
      ),
      maxTokensPerSession: whole(4_000_000, 0, "Input plus output tokens.", {
        ...SPENDING,
        variables: ["PI_JEV_MAX_TOKENS"],
      }),
      onBreach: oneOf(["disable", "warn"], "Stop asking, or say so once and go on.", {
        guards: ranked("disable", "warn"),
        sends: ranked("warn", "disable"),
        changesAnswers: true,
      }),
      inputPricePerMTok: key(price, 0.042, "Dollars for a million input tokens."),
      outputPricePerMTok: key(price, 0, "Dollars for a million output tokens."),
    }),
  }),
};

export const PROVIDERS: typeof providers = providers;
