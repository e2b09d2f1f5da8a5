import { falls, ranked, rises } from "../strictness.ts";
import { chance, flag, oneOf, section, switches, whole } from "./keys.ts";

const shield = section({
  ...switches("SHIELD", 3000, true),
  scope: oneOf(
    ["auto", "all", "external"],
    "Which results go to the classifier. `auto` is `external` for a chat model of Pi's, and else `all`.",
    { guards: ranked("external", "auto", "all"), sends: ranked("all", "auto", "external") },
  ),
  minChars: whole(24, 1, "Shorter results are never sent.", { guards: falls, sends: rises }),
  injectionThreshold: chance(
    0.7,
    "Above this `has_injection`, external output is withheld and local output gets a warning.",
    { guards: falls },
  ),
  localWithholdThreshold: chance(0.95, "From this `has_injection`, local output is withheld too.", { guards: falls }),
  secretThreshold: chance(0.6, "Above this `has_secret`, random-looking strings are masked too.", { guards: falls }),
  personalDataThreshold: chance(
    0.6,
    "Above this `has_personal_data`, with `maskPersonalData`, the result gets a warning.",
    { guards: falls },
  ),
  deterministicInjection: flag(true, "Use the local injection checks.", { guards: rises }),
  onInjection: oneOf(["withhold", "warn"], "With `warn`, injected output is never withheld.", {
    guards: ranked("warn", "withhold"),
  }),
  onFailure: oneOf(
    ["pass", "warn", "withhold"],
    "What happens to a result that needed an answer and got none. Only external results are withheld.",
    { guards: ranked("pass", "warn", "withhold") },
  ),
  maskPersonalData: flag(false, "Mask personal data for the agent's model too.", { guards: rises }),
});

export const SHIELD: typeof shield = shield;
