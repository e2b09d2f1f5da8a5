// Which way each setting of a guard is stricter.
import { isDeepStrictEqual } from "node:util";
import type { Config } from "./config.ts";
import { settingsOf, valueAt } from "./layers.ts";
import { patternsOf } from "./patterns.ts";

/** Whether going from one value to the other is at least as strict. */
type Holds = (before: never, after: never) => boolean;

const rises: Holds = (before: number | boolean, after: number | boolean) => after >= before;
const falls: Holds = (before: number | boolean, after: number | boolean) => after <= before;
const harmless: Holds = () => true;
const grows = (before: unknown[], after: unknown[]): boolean =>
  before.every((item) => after.some((other) => isDeepStrictEqual(item, other)));
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const shrinks: Holds = (before: unknown, after: unknown) => grows(listOf(after), listOf(before));
/** The options, from the loosest to the strictest. */
const ranked =
  (...options: string[]): Holds =>
  (before: string, after: string) =>
    options.indexOf(after) >= options.indexOf(before);

type Rule = Config["modules"]["gate"]["customRules"][number];
const allowing = (rules: Rule[]): Rule[] => rules.filter(({ outcome }) => outcome === "allow");
const allowsNoMore: Holds = (before: Rule[], after: Rule[]) => grows(allowing(after), allowing(before));

/** The settings that make up a guard. One of them that is not in the table counts as loosened by any change. */
const GUARDS = /^(enabled$|modules\.(gate|shield)\.|redaction\.patterns$|residency\.|breaker\.|budget\.(max|onBreach))/;

/** The first row that matches a key decides. */
// biome-ignore format: one row, one line
const DIRECTIONS: readonly (readonly [key: RegExp, holds: Holds])[] = [
  [/(^|\.)enabled$|\.(allowBlock|block|deterministicInjection|maskPersonalData)$/, rises],
  [/\.(timeoutMs|maxRules|outages|maxRequestsPerSession|maxTokensPerSession)$/, rises],
  [/\.(blockReversible|confirmIntentDrift|confirmReversibleFloor|confirmRegenerableThreshold|confidenceFloor)$/, rises],
  [/\.(shadow|minChars|restMs)$|Threshold$|\.thresholds\./, falls],
  [/\.(skipTools|skipCommands|disabledRules|allowedRepos)$/, shrinks],
  [/\.rules\.files$/, grows],
  [/\.customRules$/, allowsNoMore],
  [/\.(onFailure|onInjection)$/, ranked("allow", "pass", "confirm", "warn", "deny", "withhold")],
  [/\.(classify|scope)$/, ranked("off", "external", "unknown", "all")],
  [/\.withoutUi$/, ranked("allow-with-log", "deny")],
  [/\.onBreach$/, ranked("disable", "warn")],
  [/\.(confirmMode|onViolation|diskCache|dialogTimeoutMs|allowedModels)$/, harmless],
];

const SHOWN_CHARS = 60;

/** Each setting in which `after` guards less than `before`, with its new value. */
export function loosenings(before: Config, after: Config): string[] {
  const changed = settingsOf({ ...after, redaction: {} }).flatMap(([path, value]) => {
    const [key, was] = [path.join("."), valueAt(before, path)];
    if (!GUARDS.test(key) || isDeepStrictEqual(was, value)) return [];
    const holds = DIRECTIONS.find(([keys]) => keys.test(key))?.[1];
    if (holds?.(was as never, value as never)) return [];
    const shown = JSON.stringify(value);
    return [shown.length > SHOWN_CHARS ? key : `${key} is ${shown}`];
  });
  // The patterns are not shown, since one can spell out the very secret that it hides.
  const [was, now] = [patternsOf(before), patternsOf(after)];
  const masksLess = (was.strict && !now.strict) || !grows(was.custom, now.custom);
  return masksLess ? [...changed, "redaction.patterns"] : changed;
}
