import * as v from "valibot";
import { integer, key, oneOf, range, section, text, whole } from "../keys.ts";

export const providerKeys = {
  apiKeyEnv: key(
    v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, "must be the name of a variable, not the key itself")),
    "TYPESAFE_API_KEY",
    "The variable that holds the key. When it is empty, Pi's `/login typesafe` is used.",
  ),
  model: key(text, "jev-latest", "The model to ask. Pin a version once you have tuned thresholds."),
  baseUrl: key(
    v.pipe(
      v.string(),
      v.regex(
        /^[Hh][Tt][Tt][Pp][Ss]?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$/,
        "must be an http or https URL with no password or query",
      ),
      v.url("must be a valid URL"),
    ),
    "https://api.typesafe.ai",
    "The provider. `/v1/systemone` is appended.",
  ),
  breaker: section({
    outages: whole(3, 1, "Outages in a row that pause the provider."),
    restMs: key(integer(1, 3_600_000), 30_000, "How long the pause lasts."),
  }),
  budget: section({
    maxRequestsPerSession: whole(2000, 0, "Answered requests. Cache hits are free."),
    maxTokensPerSession: whole(4_000_000, 0, "Input plus output tokens."),
    onBreach: oneOf(["disable", "warn"], "Stop asking, or say so once and go on."),
    inputPricePerMTok: key(range(0, 1e6), 0.042, "Dollars for a million input tokens."),
    outputPricePerMTok: key(range(0, 1e6), 0, "Dollars for a million output tokens."),
  }),
};
