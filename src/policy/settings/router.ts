import * as v from "valibot";
import { THINKING_LEVELS } from "../../events/modules.ts";
import { falls, grows, shrinks } from "../strictness.ts";
import { chance, flag, key, list, range, section, switches, text, whole, withFacts } from "./keys.ts";

const level = v.picklist(THINKING_LEVELS);
const unseenBy = ["router"];
const naming = withFacts(v.optional(text), { unseenBy });
const tier = (name: string) =>
  key(
    v.object({ provider: naming, model: naming, thinking: v.optional(level) }),
    {},
    `The ${name} tier: \`provider\` and \`model\`, and \`thinking\` for when no band applies. Left out, it comes from your models.`,
  );

const router = section({
  ...switches("ROUTER", 2500),
  confidenceFloor: chance(0.4, "One tier up when `task_type` is less confident than this."),
  reasoningConfidenceFloor: chance(0, "One tier up when `reasoning_needed` is less confident than this."),
  reasoningBumpScore: key(range(0, 3), 1.6, "One tier up from this `reasoning_needed` (0 to 2)."),
  reasoningDropScore: key(range(0, 3), 0, "One tier down at or below this `reasoning_needed`."),
  clarifyThreshold: chance(0.7, "Above this `is_underspecified`, the agent is nudged to ask first."),
  readOnlyThreshold: chance(0.2, "Below this `needs_write_tools`, `edit` and `write` are put away. 0 never does."),
  readOnlyCeiling: chance(0.35, "They are never put away above this, whatever `readOnlyThreshold` says."),
  sensitiveThreshold: chance(0.6, "Above this `touches_sensitive`, a prompt leaves a model that residency bars.", {
    guards: falls,
  }),
  skillRouting: flag(false, "Tell the agent which domain a prompt is in, so that it loads a fitting skill."),
  skillSuggestion: flag(false, "Suggest one skill by name.", { sends: falls }),
  skillConfidence: chance(0.5, "The confidence that a skill or domain hint needs."),
  skillsDirs: list([], "Folders of skills to suggest from, beside those that Pi has loaded.", {
    sends: shrinks,
    unseenBy,
  }),
  thinkingBands: key(
    v.array(v.object({ max: range(0, 3), level })),
    [
      { max: 0.75, level: "off" as const },
      { max: 1.5, level: "low" as const },
      { max: 3, level: "high" as const },
    ],
    "The thinking level is that of the lowest band whose `max` is at least `reasoning_needed`.",
  ),
  barredModels: list([], "Models that the router never picks, as `id` or `provider/id`. `*` stands for any text.", {
    guards: grows,
    unseenBy,
  }),
  expectedCalls: whole(
    4,
    1,
    "The calls that a prompt is expected to take. A step down has to repay its cache miss within them.",
  ),
  smallContextTokens: whole(
    8000,
    0,
    "Below this, the prompt cache is not worth keeping and the router chooses freely.",
  ),
  tiers: section({ cheap: tier("cheap"), standard: tier("standard"), strong: tier("strong") }),
});

export const ROUTER: typeof router = router;
