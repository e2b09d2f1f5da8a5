// What a change of config means for cases that are already in a log.
import { isDeepStrictEqual } from "node:util";
import type { Decision } from "../events/steps.ts";
import { type Config, type Layer, type Mode, modeOf, pruneModeOf } from "../policy/config.ts";
import { layerOf, settingsOf, valueAt } from "../policy/layers.ts";
import { withoutSecrets } from "../policy/patterns.ts";
import { PRESETS, resolveConfig } from "../policy/presets.ts";
import { machineOf } from "../runtime/actors.ts";

/** Keys that do their work before a machine hears of a case, on content or on a provider that the log does not hold. */
interface Unseen {
  keys: RegExp;
  /** The cases that such a key could have made different. `asks` stands for those that need an answer. */
  reaches: "asks" | ((decision: Decision) => boolean);
}

const isOf = (machine: string) => (decision: Decision) => machineOf(decision.steps[0]?.actor ?? "") === machine;
const had = (type: string) => (decision: Decision) => decision.steps.some(({ event }) => event.type === type);
const isWrite = ({ opening }: Decision) => opening.type === "call.seen" && ["write", "edit"].includes(opening.tool);

// biome-ignore format: one row, one line
export const UNSEEN: readonly Unseen[] = [
  { keys: /^modules\.gate\.(customRules|disabledRules|skipCommands)$/, reaches: isOf("gate") },
  { keys: /^modules\.gate\.rules\.(enabled|maxRules|files)$/, reaches: isWrite },
  { keys: /^modules\.router\.(tiers\.\w+\.(provider|model)|skillsDirs|barredModels)$|^residency\./, reaches: isOf("router") },
  { keys: /^modules\.prune\.(headLines|tailLines)$/, reaches: had("trimmed") },
  { keys: /^modules\.prune\.(headLines|tailLines|context\.(minOutputTokens|keepTurns|workingTurns|dropReasoning))$/, reaches: isOf("context") },
  { keys: /^redaction\.patterns/, reaches: had("scanned") },
  { keys: /^(redaction|residency|breaker)\.|^(model|baseUrl|apiKeyEnv|providers)$|^budget\.(max|onBreach)/, reaches: "asks" },
];

/** A key that differs from the logged preset was set by the user, and so wins over another preset too. */
export function configUnder(logged: Config, overrides: Layer): Config {
  const { preset = logged.preset } = overrides;
  const inherited = settingsOf(PRESETS[preset]).filter(
    ([path]) => valueAt(logged, path) === valueAt(PRESETS[logged.preset], path),
  );
  return resolveConfig(logged, layerOf(inherited), overrides);
}

/** The mode of the machine that decided a case. */
export function modeFor(config: Config, decision: Decision): Mode {
  const { module } = decision.verdict;
  return module === "prune"
    ? pruneModeOf(config, isOf("prune")(decision) ? "trim" : "context")
    : modeOf(config, module);
}

/** One logged config, and the same with the overrides. */
export class PolicyChange {
  readonly logged: Config;
  readonly config: Config;
  /** The dotted keys whose values differ. */
  readonly keys: string[];
  readonly #unseen: { key: string; reaches: Unseen["reaches"] }[];

  constructor(logged: Config, overrides: Layer) {
    this.logged = logged;
    this.config = configUnder(logged, overrides);
    const shown = withoutSecrets(this.config);
    this.keys = settingsOf(shown)
      .filter(([path, value]) => !isDeepStrictEqual(value, valueAt(logged, path)))
      .map(([path]) => path.join("."));
    this.#unseen = this.keys.flatMap((key) =>
      UNSEEN.filter(({ keys }) => keys.test(key)).map(({ reaches }) => ({ key, reaches })),
    );
  }

  /** A changed key that could have changed the facts of this case. */
  factsKey(decision: Decision): string | undefined {
    return this.#unseen.find(({ reaches }) => reaches !== "asks" && reaches(decision))?.key;
  }

  /** A changed key under which the recorded answer, which took `ms` or ran out of time, might have been another. */
  answerKey({ verdict: { module } }: Decision, ms: number, timedOut: boolean): string | undefined {
    const [was, now] = [this.logged.modules[module].timeoutMs, this.config.modules[module].timeoutMs];
    if (timedOut ? now > was : now < was && ms >= now) return `modules.${module}.timeoutMs`;
    return this.#unseen.find(({ reaches }) => reaches === "asks")?.key;
  }
}
