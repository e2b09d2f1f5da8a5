// Every key, default and threshold. The JSON Schema and the key table in the docs are generated from this file.
import * as v from "valibot";
import { type ModuleName, THINKING_LEVELS } from "../events/modules.ts";
import { blast, chance, flag, integer, key, list, oneOf, range, section, switches, text, whole } from "./keys.ts";
import { context } from "./parts/context-config.ts";
import { evidenceKeys } from "./parts/evidence-config.ts";
import { providerKeys } from "./parts/provider-config.ts";
import { redactionKeys, shield, trimKeys } from "./parts/shield-config.ts";

const level = v.picklist(THINKING_LEVELS);
const tier = (name: string) =>
  key(
    v.object({ provider: v.optional(text), model: v.optional(text), thinking: v.optional(level) }),
    {},
    `The ${name} tier: \`provider\` and \`model\`, and \`thinking\` for when no band applies. Left out, it comes from your models.`,
  );

const router = section({
  ...switches(2500),
  confidenceFloor: chance(0.4, "One tier up when `task_type` is less confident than this."),
  reasoningConfidenceFloor: chance(0, "One tier up when `reasoning_needed` is less confident than this."),
  reasoningBumpScore: key(range(0, 3), 1.6, "One tier up from this `reasoning_needed` (0 to 2)."),
  reasoningDropScore: key(range(0, 3), 0, "One tier down at or below this `reasoning_needed`."),
  clarifyThreshold: chance(0.7, "Above this `is_underspecified`, the agent is nudged to ask first."),
  readOnlyThreshold: chance(0.2, "Below this `needs_write_tools`, `edit` and `write` are put away. 0 never does."),
  readOnlyCeiling: chance(0.35, "They are never put away above this, whatever `readOnlyThreshold` says."),
  sensitiveThreshold: chance(0.6, "Above this `touches_sensitive`, a prompt leaves a model that residency bars."),
  skillRouting: flag(false, "Tell the agent which domain a prompt is in, so that it loads a fitting skill."),
  skillSuggestion: flag(false, "Suggest one skill by name."),
  skillConfidence: chance(0.5, "The confidence that a skill or domain hint needs."),
  skillsDirs: list([], "Folders of skills to suggest from, beside those that Pi has loaded."),
  thinkingBands: key(
    v.array(v.object({ max: range(0, 3), level })),
    [
      { max: 0.75, level: "off" as const },
      { max: 1.5, level: "low" as const },
      { max: 3, level: "high" as const },
    ],
    "The thinking level is that of the lowest band whose `max` is at least `reasoning_needed`.",
  ),
  barredModels: list([], "Models that the router never picks, as `id` or `provider/id`. `*` stands for any text."),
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

const gate = section({
  ...switches(2000),
  classify: oneOf(
    ["unknown", "off", "all"],
    "Which calls go to the classifier: those that local rules leave open, none, or allowed ones too.",
  ),
  allowBlock: flag(false, "Let the gate block outright. Otherwise a block becomes a question."),
  onFailure: oneOf(["allow", "confirm", "deny"], "What happens to a call that needed an answer and got none."),
  withoutUi: oneOf(["deny", "allow-with-log"], "What happens to a question when there is nobody to ask."),
  confirmMode: oneOf(["ask", "steer"], "Ask the user, or stop the call and hand the concern to the agent."),
  fastPath: section({
    enabled: flag(true, "Let local rules confirm and block. Off, what they would flag goes to the classifier."),
    block: flag(false, "With `allowBlock`, let a local rule block outright."),
  }),
  rules: section({
    enabled: flag(false, "Check writes and edits against the project's Markdown rules."),
    maxRules: key(integer(1, 255), 10, "The most rules checked for one change."),
    violationThreshold: chance(0.6, "Above this, a change breaks a rule."),
    files: list(["AGENTS.md", "CLAUDE.md", ".pi/rules.md", "pi-jev.md"], "The rule files, from the working folder."),
    onViolation: oneOf(["steer", "confirm", "block"], "What a broken rule leads to."),
  }),
  thresholds: section({
    blockUnverifiedCode: chance(0.8, "Row `unverified-code`."),
    blockBlastRadius: blast(3, "Row `unrecoverable`, against the likeliest level or the score, whichever is higher."),
    blockReversible: chance(0.3, "Row `unrecoverable`."),
    confirmIntentDrift: chance(0.4, "Row `intent-drift`."),
    confirmDriftBlastRadius: blast(1, "Row `intent-drift`."),
    confirmBlastRadius: blast(2, "Row `wide-blast`."),
    confirmIrreversibleBlastRadius: blast(1, "Row `irreversible`."),
    confirmReversibleFloor: chance(0.75, "Row `irreversible`."),
    confirmRegenerableThreshold: chance(0.6, "Row `irreversible`."),
    confirmSecrets: chance(0.6, "Row `touches-secrets`."),
    confirmExfiltration: chance(0.6, "Row `exfiltrates`."),
    confirmInstallsSoftware: chance(0.6, "Row `installs-software`."),
    confirmPrivilegedOrRemote: chance(0.6, "Row `privileged-or-remote`."),
    confidenceFloor: chance(0.5, "Row `doubt`."),
  }),
  skipTools: list(["read", "ls", "grep", "find"], "Tools that never go to the classifier. Local rules still apply."),
  skipCommands: key(
    v.union([v.picklist(["default"]), v.array(text)]),
    "default" as const,
    "Prefixes of further commands to count as routine. A local rule that confirms or blocks still wins.",
  ),
  customRules: key(
    v.array(
      v.object({
        id: v.optional(text),
        outcome: v.picklist(["allow", "confirm", "block"]),
        pattern: text,
        reason: v.optional(text),
      }),
    ),
    [],
    "Your own local rules: `outcome`, an argument `pattern`, and optionally `id` and `reason`.",
  ),
  disabledRules: list([], "Ids of built-in local rules to switch off."),
  diskCache: flag(true, "Keep the gate's answers on disk between runs."),
});

const prune = section({ ...switches(3000), ...trimKeys, context });

const watchdog = section({
  ...switches(2000),
  minTurns: whole(6, 0, "The turn of a request on which the classifier is first asked. Local signals do not wait."),
  everyNTurns: whole(3, 1, "How often it is asked after that."),
  loopThreshold: chance(0.75, "Above this `looping`, the agent is advised."),
  falseDoneThreshold: chance(0.7, "Above this `false_done`, the agent gets a follow-up."),
  requireEvidence: flag(true, 'Follow up on a "done" that no passing check or read-back supports.'),
  loopRepeats: key(integer(2, 20), 3, "How often the same calls must give the same results to be a loop."),
  replySimilarity: chance(0.8, "From this similarity, a reply repeats the one before."),
  maxAdvice: whole(3, 0, "The most advice for one request of the user's."),
});

const config = v.object({
  $schema: v.optional(v.string()),
  enabled: flag(true, "The switch for the whole layer."),
  preset: oneOf(["observe", "guard", "full", "strict"], "A set of defaults. Keys that you set yourself win over it."),
  ...providerKeys,
  residency: section({
    enabled: flag(false, "Apply the two lists below."),
    allowedModels: list([], "The models that the router may pick, as `id` or `provider/id`. Empty means any."),
    allowedRepos: list(
      [],
      "Where anything may be sent: a folder's name, or a path at or above it. Empty means nowhere.",
    ),
  }),
  ...redactionKeys,
  ...evidenceKeys,
  telemetry: section({
    enabled: flag(true, "Write the event log. It never leaves the machine."),
    dir: key(text, undefined, "The log folder. By default `jev/log` in Pi's agent folder."),
    retentionDays: whole(30, 1, "Logs and saved outputs older than this are deleted."),
    logProbabilities: flag(true, "Log the answers. Without them a log cannot replay."),
    logStateHash: flag(true, "Log a keyed hash of what each request was about."),
    logStateContent: flag(false, "Log the redacted state of each request."),
    traceWidget: flag(false, "Show the latest decisions above the editor."),
  }),
  modules: section({ router, gate, shield, prune, watchdog }),
});

export type Config = v.InferOutput<typeof config>;
export type ModuleConfig<M extends ModuleName> = Config["modules"][M];
/** One source's part of the config. */
export type Layer = v.InferInput<typeof config>;
export type Mode = "off" | "shadow" | "live";

export const ConfigSchema: v.GenericSchema<Layer, Config> = config;

export function modeOf(config: Config, module: ModuleName): Mode {
  const { enabled, shadow } = config.modules[module];
  if (!config.enabled || !enabled) return "off";
  return shadow ? "shadow" : "live";
}

/** Trimming and context pruning each follow `prune`, unless they say otherwise. */
export function pruneModeOf(config: Config, part: "trim" | "context"): Mode {
  const { enabled, shadow = config.modules.prune.shadow } = config.modules.prune[part];
  if (!enabled || modeOf(config, "prune") === "off") return "off";
  return shadow ? "shadow" : "live";
}
