// Every key, default and threshold: here, and by module in `settings`. The JSON Schema and docs/keys.md come from them.
import * as v from "valibot";
import { GATE } from "./settings/gate.ts";
import { flag, inProjects, integer, key, list, range, section, text, whole, withFacts } from "./settings/keys.ts";
import { PROVIDERS, url } from "./settings/providers.ts";
import { PRUNE } from "./settings/prune.ts";
import { ROUTER } from "./settings/router.ts";
import { SHIELD } from "./settings/shield.ts";
import { TOOL_KEYS } from "./settings/tools.ts";
import { UNDO } from "./settings/undo.ts";
import { WATCHDOG } from "./settings/watchdog.ts";
import { falls, fewerModels, masksMore, rises, shrinks, staysSet } from "./strictness.ts";

/** The defaults of the keys are those of `observe`, and this preset is laid over them unless another is named. */
export const DEFAULT_PRESET: "guard" = "guard";

const residency = section({
  enabled: flag(false, "Apply the two lists below.", { guards: rises }),
  allowedModels: list([], "The models that the router may pick, as `id` or `provider/id`. Empty means any.", {
    guards: fewerModels,
  }),
  allowedRepos: list(
    [],
    "Where anything may be sent: a folder's name, or a path at or above it. Empty means nowhere.",
    {
      guards: shrinks,
    },
  ),
});

const redaction = section({
  patterns: key(
    v.union([text, v.object({ custom: v.array(text), strict: v.optional(v.boolean()) })]),
    "default",
    '`default`, `strict`, the path of a JSON array of regular expressions, or `{"custom": [...], "strict": true}`.',
    { guards: masksMore, stopsSending: "part", unseenBy: ["shield", "prune"] },
  ),
  maxStateChars: whole(60_000, 1000, "The most characters of state in one request.", { sends: falls }),
  maxStateTokens: whole(32_000, 400, "The same in tokens, at three characters each. The tighter one wins.", {
    sends: falls,
  }),
});

const managed = section({
  unlocked: list([], "In the managed policy only: keys and sections that it leaves to the user. See teams.md."),
  hash: key(text, undefined, "The hash of the managed policy in force. pi-jev fills it in."),
});

const config = v.object({
  ...inProjects({
    $schema: withFacts(v.optional(v.string()), { isUnbound: true }),
    enabled: flag(true, "The switch for the whole layer.", {
      runs: rises,
      guards: rises,
      sends: falls,
      stopsSending: "whole",
      variables: ["PI_JEV_OFF"],
    }),
    // From the loosest to the strictest. A policy holds a preset through the keys that it sets.
    preset: key(
      v.picklist(["observe", "guard", "full", "strict"]),
      DEFAULT_PRESET,
      "A set of defaults. Keys that you set yourself win over it.",
      { isUnbound: true, variables: ["PI_JEV_PRESET"] },
    ),
  }),
  ...PROVIDERS,
  ...inProjects({
    tools: TOOL_KEYS,
    residency: withFacts(residency, { stopsSending: "part", changesAnswers: true, unseenBy: ["router"] }),
    redaction: withFacts(redaction, { stopsSending: "whole", changesAnswers: true }),
    promotion: section({
      maxFalseAlarmShare: key(
        range(0.01, 1),
        0.2,
        "`/jev recommend` promotes a module when, with 95% confidence, at most this share of its interventions is wrong.",
      ),
      maxMissShare: key(range(0.01, 1), 0.1, "The same for the decisions in which it does not act."),
    }),
  }),
  telemetry: section({
    ...inProjects({
      enabled: flag(true, "Write the event log, on this machine.", { guards: rises }),
      logProbabilities: flag(true, "Log the answers. Without them a log cannot replay.", { guards: rises }),
      logStateHash: flag(true, "Log a keyed hash of what each request was about.", { guards: rises }),
      logStateContent: flag(false, "Log the masked state of each request.", {
        sends: falls,
        variables: ["PI_JEV_LOG_STATE_CONTENT"],
      }),
      traceWidget: flag(false, "Show the latest decisions above the editor.", { variables: ["PI_JEV_TRACE_WIDGET"] }),
    }),
    dir: key(text, undefined, "The log folder. By default `jev/log` in Pi's agent folder.", {
      variables: ["PI_JEV_LOG_DIR"],
    }),
    retentionDays: whole(30, 1, "Logs and saved outputs older than this are deleted."),
    otlp: section({
      endpoint: key(url, undefined, "An OTLP/HTTP receiver for each decision. `/v1/logs` is appended. See teams.md."),
    }),
  }),
  ...inProjects({
    unattended: section({
      exitCode: key(integer(0, 125), 0, "Pi's exit code after a run with no UI in which something was stopped.", {
        guards: staysSet,
        variables: ["PI_JEV_UNATTENDED_EXIT_CODE"],
      }),
    }),
  }),
  managed: withFacts(managed, { isUnbound: true }),
  modules: section({
    ...inProjects({ router: ROUTER, gate: GATE, shield: SHIELD, prune: PRUNE, watchdog: WATCHDOG }),
    undo: UNDO,
  }),
});

export type Config = v.InferOutput<typeof config>;
/** A section of `modules`: what the user switches, and what a verdict is filed under. */
export type ModuleName = keyof Config["modules"];
export type ModuleConfig<M extends ModuleName> = Config["modules"][M];
/** One source's part of the config. */
export type Layer = v.InferInput<typeof config>;
export type Mode = "off" | "shadow" | "live";

export const ConfigSchema: v.GenericSchema<Layer, Config> = config;

export const MODULE_NAMES: readonly ModuleName[] = Object.keys(config.entries.modules.wrapped.entries) as ModuleName[];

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
