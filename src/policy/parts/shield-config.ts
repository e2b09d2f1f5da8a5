import * as v from "valibot";
import { chance, flag, key, oneOf, range, section, switches, text, whole } from "../keys.ts";

export const shield = section({
  ...switches(3000),
  scope: oneOf(["all", "external"], "Which results go to the classifier. Local checks and masking cover them all."),
  minChars: whole(24, 1, "Shorter results are never sent."),
  injectionThreshold: chance(
    0.7,
    "Above this `has_injection`, external output is withheld and local output gets a warning.",
  ),
  localWithholdThreshold: chance(0.95, "From this `has_injection`, local output is withheld too."),
  secretThreshold: chance(0.6, "Above this `has_secret`, random-looking strings are masked too."),
  personalDataThreshold: chance(
    0.6,
    "Above this `has_personal_data`, with `maskPersonalData`, the result gets a warning.",
  ),
  deterministicInjection: flag(true, "Use the local injection checks."),
  onInjection: oneOf(["withhold", "warn"], "With `warn`, injected output is never withheld."),
  onFailure: oneOf(
    ["pass", "warn", "withhold"],
    "What happens to a result that needed an answer and got none. Only external results are withheld.",
  ),
  maskPersonalData: flag(false, "Mask personal data for the agent's model too."),
});

export const trimKeys = {
  trim: section({
    enabled: flag(true, "Whether long output is trimmed as it arrives."),
    shadow: key(v.boolean(), undefined, "Left out, trimming follows `prune.shadow`."),
  }),
  minLines: whole(150, 1, "Shorter output is never trimmed."),
  relevanceThreshold: key(range(0, 2), 0.6, "A piece of output is trimmed below this `relevance` (0 to 2)."),
  headLines: whole(20, 0, "Lines always kept from the start."),
  tailLines: whole(40, 0, "Lines always kept from the end."),
  minSavedShare: chance(0.2, "Output stays whole unless trimming removes this share of it."),
  adviceConfidence: chance(0.5, "The confidence in `failure_type` that advice needs."),
};

export const redactionKeys = {
  redaction: section({
    patterns: key(
      v.union([text, v.object({ custom: v.array(text), strict: v.optional(v.boolean()) })]),
      "default",
      '`default`, `strict`, the path of a JSON array of regular expressions, or `{"custom": [...], "strict": true}`.',
    ),
    maxStateChars: whole(60_000, 1000, "The most characters of state in one request."),
    maxStateTokens: whole(32_000, 400, "The same in tokens, at three characters each. The tighter one wins."),
  }),
};
