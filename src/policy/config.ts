// Every key, default and threshold. The JSON Schema and the key table in the docs are generated from this file.
import * as v from "valibot";
import { THINKING_LEVELS, TOOLS } from "../events/modules.ts";
import { LIMITS } from "./limits.ts";

const key = <S extends v.GenericSchema, D extends v.Default<S, undefined>>(schema: S, fallback: D, about: string) =>
  v.optional(v.pipe(schema, v.description(about)), fallback);
const section = <E extends v.ObjectEntries>(entries: E) =>
  v.optional(v.object(entries), {} as v.InferInput<v.ObjectSchema<E, undefined>>) as v.OptionalSchema<
    v.ObjectSchema<E, undefined>,
    v.InferInput<v.ObjectSchema<E, undefined>>
  >;

const text = v.pipe(v.string(), v.nonEmpty());
const range = (min: number, max: number) => v.pipe(v.number(), v.minValue(min), v.maxValue(max));
const integer = (min: number, max: number) => v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max));

const flag = (fallback: boolean, about: string) => key(v.boolean(), fallback, about);
const chance = (fallback: number, about: string) => key(range(0, 1), fallback, about);
const blast = (fallback: number, about: string) => key(range(0, 4), fallback, about);
const whole = (fallback: number, min: number, about: string) => key(integer(min, 1e12), fallback, about);
const list = (fallback: string[], about: string) => key(v.array(text), fallback, about);
/** The first option is the default. */
const oneOf = <const T extends readonly [string, ...string[]]>(options: T, about: string) =>
  key(v.picklist(options), options[0] as T[number], about);

/** The defaults of the keys below are those of `observe`, and this preset is laid over them unless another is named. */
export const DEFAULT_PRESET: "guard" = "guard";

const switches = (timeoutMs: number) => ({
  enabled: flag(true, "Whether the module runs."),
  shadow: flag(true, "Decide and log, but change nothing."),
  timeoutMs: key(integer(1, 600_000), timeoutMs, "How long to wait for the provider, retries included."),
});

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
  dialogTimeoutMs: key(
    integer(0, 86_400_000),
    600_000,
    "How long an RPC client has to answer a dialog. Then the call is stopped. 0 waits for ever, as the terminal does.",
  ),
  outsideOrigin: oneOf(
    ["ask", "off"],
    "Whether to ask about a call that acts on an address, package, path or command from external output.",
  ),
  whenNothingAtStake: oneOf(
    ["run", "ask"],
    "What happens to a call that would remove only what is committed and unchanged.",
  ),
  whenUndoable: oneOf(
    ["ask", "run"],
    "What happens to a call that would destroy local work, of which undo keeps a whole copy.",
  ),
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
  protectedPaths: list(
    [],
    "Files, folders and globs, from the project's root, that no tool or command may change unasked. See orders.md.",
  ),
  rememberChoices: flag(true, 'Offer "Always in this project", and honour earlier such choices.'),
  promptOrders: flag(true, "Hold the agent to a prompt's order not to push, not to commit or not to touch a path."),
  declaredTools: key(
    v.array(
      v.pipe(
        v.object({ tool: text, harmless: v.optional(v.boolean()), command: v.optional(text), path: v.optional(text) }),
        v.check(
          ({ harmless, command, path }) => harmless !== undefined || command !== undefined || path !== undefined,
          'needs "harmless", "command" or "path"',
        ),
      ),
    ),
    [],
    "What other extensions' tools do: a `tool` is `harmless`, or one argument is a `command` or a `path`.",
  ),
  toolHints: flag(true, "Run a tool that calls itself read-only, and ask about one that calls itself destructive."),
  disabledRules: list([], "Ids of built-in local rules to switch off."),
  diskCache: flag(true, "Keep the gate's answers on disk between runs."),
});

const shield = section({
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

const context = section({
  enabled: flag(true, "Whether old output is pruned from the context."),
  shadow: key(v.boolean(), undefined, "Left out, context pruning follows `prune.shadow`."),
  minContextTokens: whole(40_000, 0, "A smaller context is never pruned."),
  minOutputTokens: whole(50, 1, "An output stays unless its stub frees this much."),
  minFreedTokens: whole(2000, 1, "A batch must free this much."),
  keepTurns: whole(6, 1, "The outputs of this many turns stay, and so do earlier reads of the files read in them."),
  workingTurns: whole(15, 0, "The reads of a file stay for this many turns after it was last changed."),
  readAheadTurns: whole(
    30,
    0,
    "While the agent changes files, those that it read for the same request stay this long.",
  ),
  namedTurns: whole(60, 0, "A file that your last two messages name stays this many turns, or until it is changed."),
  missCaution: key(range(0, 10), 0.2, "Each stub that the agent goes back for keeps output longer, by this share."),
  paybackRequests: whole(20, 0, "A batch may break a warm cache if it earns that back within this many requests."),
  restTurns: whole(20, 0, "A warm cache is left alone for this many turns after a batch."),
  dropReasoning: flag(false, "Prune even where the provider then drops the model's earlier reasoning."),
  spareRelevance: key(range(0, 3), 1.5, "From this `relevance` (0 to 2), an old output is spared."),
});

const prune = section({
  ...switches(3000),
  trim: section({
    enabled: flag(true, "Whether long output is trimmed as it arrives."),
    shadow: key(v.boolean(), undefined, "Left out, trimming follows `prune.shadow`."),
  }),
  minLines: whole(150, 1, "Shorter output is never trimmed."),
  relevanceThreshold: key(range(0, 2), 0.6, "A piece of output is trimmed below this `relevance` (0 to 2)."),
  headLines: whole(20, 0, "Lines always kept from the start."),
  tailLines: whole(40, 0, "Lines always kept from the end."),
  pointToRepeats: flag(true, "Replace lines that are still in the context, word for word, with a pointer to them."),
  minSavedShare: chance(0.2, "Output stays whole unless trimming removes this share of it."),
  adviceConfidence: chance(0.5, "The confidence in `failure_type` that advice needs."),
  context,
});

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

const undo = section({
  enabled: flag(false, "Save what a call could destroy, for `/jev undo`."),
  shadow: flag(false, "In shadow no call waits, so nothing is saved."),
  timeoutMs: key(integer(1, 600_000), 10_000, "How long a capture may take. What is left has no copy."),
  maxFileMb: key(range(0, 2000), 50, "A larger file has no copy. In MiB."),
  maxCaptureMb: key(range(0, 1e6), 250, "The most that is copied before one call."),
  maxTotalMb: key(range(0, 1e7), 2000, "Past this, the oldest steps of all projects are deleted."),
  retentionDays: whole(7, 1, "Older steps are deleted."),
  ignoredFiles: flag(true, "Save ignored files, such as `.env`, also when a call does not name them."),
});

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

const config = v.object({
  $schema: v.optional(v.string()),
  enabled: flag(true, "The switch for the whole layer."),
  preset: key(
    v.picklist(["observe", "guard", "full", "strict"]),
    DEFAULT_PRESET,
    "A set of defaults. Keys that you set yourself win over it.",
  ),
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
    maxRequestsPerSession: whole(
      2000,
      0,
      "Answered requests. Cache hits are free, and live modules count only their own.",
    ),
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
  residency: section({
    enabled: flag(false, "Apply the two lists below."),
    allowedModels: list([], "The models that the router may pick, as `id` or `provider/id`. Empty means any."),
    allowedRepos: list(
      [],
      "Where anything may be sent: a folder's name, or a path at or above it. Empty means nowhere.",
    ),
  }),
  redaction: section({
    patterns: key(
      v.union([text, v.object({ custom: v.array(text), strict: v.optional(v.boolean()) })]),
      "default",
      '`default`, `strict`, the path of a JSON array of regular expressions, or `{"custom": [...], "strict": true}`.',
    ),
    maxStateChars: whole(60_000, 1000, "The most characters of state in one request."),
    maxStateTokens: whole(32_000, 400, "The same in tokens, at three characters each. The tighter one wins."),
  }),
  promotion: section({
    maxFalseAlarmShare: key(
      range(0.01, 1),
      0.2,
      "`/jev recommend` promotes a module when, with 95% confidence, at most this share of its interventions is wrong.",
    ),
    maxMissShare: key(range(0.01, 1), 0.1, "The same for the share of the cases that it leaves alone and should not."),
  }),
  telemetry: section({
    enabled: flag(true, "Write the event log, on this machine."),
    dir: key(text, undefined, "The log folder. By default `jev/log` in Pi's agent folder."),
    retentionDays: whole(30, 1, "Logs and saved outputs older than this are deleted."),
    logProbabilities: flag(true, "Log the answers. Without them a log cannot replay."),
    logStateHash: flag(true, "Log a keyed hash of what each request was about."),
    logStateContent: flag(false, "Log the redacted state of each request."),
    traceWidget: flag(false, "Show the latest decisions above the editor."),
    otlp: section({
      endpoint: key(url, undefined, "An OTLP/HTTP receiver for each decision. `/v1/logs` is appended. See teams.md."),
    }),
  }),
  unattended: section({
    exitCode: key(integer(0, 125), 0, "Pi's exit code after a run with no UI in which something was stopped."),
  }),
  managed: section({
    unlocked: list([], "In the managed policy only: keys and sections that it leaves to the user. See teams.md."),
    hash: key(text, undefined, "The hash of the managed policy in force. pi-jev fills it in."),
  }),
  modules: section({ router, gate, shield, prune, watchdog, undo }),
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
