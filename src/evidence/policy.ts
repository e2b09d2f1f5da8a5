// What a change of config means for cases that are already in a log.

import { isDeepStrictEqual } from "node:util";
import type { Decision } from "../events/steps.ts";
import { deciderOf } from "../modules/index.ts";
import type { Config, Layer } from "../policy/config.ts";
import { layerOf, settingsOf, valueAt } from "../policy/layers.ts";
import { withoutSecrets } from "../policy/patterns.ts";
import { PRESETS, resolveConfig } from "../policy/presets.ts";
import { inheritedFactsOf } from "../policy/shape.ts";

/** Whether a key does its work before any machine hears of a case, so that a log cannot show its effect. */
export function isUnseen(key: string): boolean {
  const { changesAnswers, unseenBy } = inheritedFactsOf(key);
  return !!(changesAnswers || unseenBy);
}

/** A key that differs from the logged preset was set by the user, and so wins over another preset too. */
export function configUnder(logged: Config, overrides: Layer): Config {
  const { preset = logged.preset } = overrides;
  const inherited = settingsOf(PRESETS[preset]).filter(
    ([path]) => valueAt(logged, path) === valueAt(PRESETS[logged.preset], path),
  );
  return resolveConfig(logged, layerOf(inherited), overrides);
}

/** One logged config, and the same with the overrides. */
export class PolicyChange {
  readonly logged: Config;
  readonly config: Config;
  /** The dotted keys whose values differ. */
  readonly keys: string[];

  constructor(logged: Config, overrides: Layer) {
    this.logged = logged;
    this.config = configUnder(logged, overrides);
    const shown = withoutSecrets(this.config);
    this.keys = settingsOf(shown)
      .filter(([path, value]) => !isDeepStrictEqual(value, valueAt(logged, path)))
      .map(([path]) => path.join("."));
  }

  /** A changed key that could have changed the facts of this case. */
  factsKey(decision: Decision): string | undefined {
    const { machine, evidence } = deciderOf(decision);
    const unseen = this.keys.filter((key) => inheritedFactsOf(key).unseenBy?.includes(machine.name));
    return unseen.find((key) => evidence?.reaches?.(key, decision) ?? true);
  }

  /** A changed key under which the recorded answer, which took `ms` or ran out of time, might have been another. */
  answerKey(decision: Decision, ms: number, timedOut: boolean): string | undefined {
    const { name, timeoutMs } = deciderOf(decision);
    const was = timeoutMs?.(this.logged) ?? 0;
    const now = timeoutMs?.(this.config) ?? 0;
    if (timedOut ? now > was : now < was && ms >= now) return `modules.${name}.timeoutMs`;
    return this.keys.find((key) => inheritedFactsOf(key).changesAnswers);
  }
}
