// Which way each setting is stricter. There are two ways: to guard more, and to send less.
import { isDeepStrictEqual } from "node:util";
import type { Config } from "./config.ts";
import { type Patterns, patternsOf } from "./patterns.ts";

export interface Order {
  /** Whether going from one value to the other is at least as strict. */
  holds(before: unknown, after: unknown): boolean;
  /** For a value that does not hold: as much of it as does. Without this, none of it. */
  meet?(before: unknown, after: unknown): unknown;
}

type Table = readonly (readonly [key: RegExp, order: Order])[];
type Rule = Config["modules"]["gate"]["customRules"][number];

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** The items of `list` that `other` has, or with `shared` false those that it lacks. */
function itemsOf(list: unknown, other: unknown, shared: boolean): unknown[] {
  const known = new Set(listOf(other).map(fingerprintOf));
  return listOf(list).filter((item) => known.has(fingerprintOf(item)) === shared);
}

/** The same for equal items, in whatever order their fields are written. */
function fingerprintOf(item: unknown): string {
  return JSON.stringify(typeof item === "object" && item !== null ? Object.entries(item).sort() : item);
}

export const isSubset = (list: unknown, other: unknown): boolean => itemsOf(list, other, false).length === 0;
export const union = (list: unknown, other: unknown): unknown[] => [...listOf(list), ...itemsOf(other, list, false)];

/** Any change is a loosening. */
export const fixed: Order = { holds: isDeepStrictEqual };
export const harmless: Order = { holds: () => true };
const rises: Order = { holds: (before, after) => Number(after) >= Number(before) };
const falls: Order = { holds: (before, after) => Number(after) <= Number(before) };
const staysSet: Order = { holds: (before, after) => !before || !!after };
const grows: Order = { holds: isSubset, meet: union };
const shrinks: Order = {
  holds: (before, after) => isSubset(after, before),
  meet: (before, after) => itemsOf(after, before, true),
};

/** The options, from the loosest to the strictest. */
const ranked = (...options: string[]): Order => ({
  holds: (before, after) => options.indexOf(after as string) >= options.indexOf(before as string),
});

/** What both lists permit. Where that is nothing, the first holds. */
function permittedByBoth(before: unknown, after: unknown): unknown {
  const permitted = itemsOf(after, before, true);
  return permitted.length > 0 ? permitted : before;
}

/** An empty list permits any model. */
const fewerModels: Order = {
  holds: (before, after) => listOf(before).length === 0 || (listOf(after).length > 0 && isSubset(after, before)),
  meet: permittedByBoth,
};

/** With no list, `baseUrl` is the provider. */
const fewerProviders: Order = {
  holds: (before, after) => (after === undefined ? before === undefined : isSubset(after, before)),
  meet: permittedByBoth,
};

const allowing = (rules: unknown): Rule[] => (listOf(rules) as Rule[]).filter(({ outcome }) => outcome === "allow");
const stopping = (rules: unknown): Rule[] => (listOf(rules) as Rule[]).filter(({ outcome }) => outcome !== "allow");
const stopsMore: Order = {
  holds: (before, after) => isSubset(allowing(after), before) && isSubset(stopping(before), after),
  meet: (before, after) => union(before, stopping(after)),
};

const masksOf = (patterns: unknown): Patterns => patternsOf({ redaction: { patterns } } as Config);

const masksMore: Order = {
  holds(before, after) {
    const [was, now] = [masksOf(before), masksOf(after)];
    return (now.strict || !was.strict) && isSubset(was.custom, now.custom);
  },
  meet(before, after) {
    const [was, now] = [masksOf(before), masksOf(after)];
    return { strict: was.strict || now.strict, custom: union(was.custom, now.custom) };
  },
};

/** The modules whose every setting makes up a guard. */
export const GUARD_MODULES: readonly string[] = ["gate", "shield", "undo"];

/** The settings that make up a guard, or the record of one. */
const GUARDS = new RegExp(
  [
    `^modules\\.(${GUARD_MODULES.join("|")})\\.`,
    "^(enabled|redaction\\.patterns)$",
    "^(residency|breaker|unattended)\\.",
    "^modules\\.router\\.(barredModels|sensitiveThreshold)$",
    "^budget\\.(max|onBreach)",
    "^telemetry\\.(enabled|logProbabilities|logStateHash)$",
  ].join("|"),
);

/** The first row that matches a key decides. */
// biome-ignore format: one row, one line
const GUARDING: Table = [
  [/(^|\.)enabled$|\.(allowBlock|block|deterministicInjection|maskPersonalData|promptOrders)$/, rises],
  [/\.undo\.(max\w+Mb|retentionDays|ignoredFiles)$/, rises],
  [/\.(logProbabilities|logStateHash)$/, rises],
  [/\.(timeoutMs|maxRules|outages|maxRequestsPerSession|maxTokensPerSession)$/, rises],
  [/\.(blockReversible|confirmIntentDrift|confirmReversibleFloor|confirmRegenerableThreshold|confidenceFloor)$/, rises],
  [/\.(shadow|minChars|restMs|rememberChoices)$|Threshold$|\.thresholds\./, falls],
  [/\.(skipTools|skipCommands|disabledRules|allowedRepos)$/, shrinks],
  [/\.(rules\.files|protectedPaths|barredModels)$/, grows],
  [/\.allowedModels$/, fewerModels],
  [/\.customRules$/, stopsMore],
  [/\.customRules\.\d+\.outcome$/, ranked("allow", "confirm", "block")],
  [/^redaction\.patterns$/, masksMore],
  [/\.(onFailure|onInjection)$/, ranked("allow", "pass", "confirm", "warn", "deny", "withhold")],
  [/\.(classify|scope)$/, ranked("off", "external", "unknown", "all")],
  [/\.outsideOrigin$/, ranked("off", "ask")],
  [/\.(whenUndoable|whenNothingAtStake)$/, ranked("run", "ask")],
  [/\.withoutUi$/, ranked("allow-with-log", "deny")],
  [/\.onBreach$/, ranked("disable", "warn")],
  [/\.exitCode$/, staysSet],
  // Either can make one call run unasked and another one ask.
  [/\.(declaredTools|toolHints)$/, fixed],
  [/\.(confirmMode|onViolation|diskCache|dialogTimeoutMs)$/, harmless],
];

/** What decides how much goes to a provider, or is stored of it. */
// biome-ignore format: one row, one line
const SENDING: Table = [
  [/^((tools|modules\.(router|gate|gate\.rules|shield|prune|prune\.\w+|watchdog))\.)?enabled$/, falls],
  [/\.(skillSuggestion|logStateContent|maxStateChars|maxStateTokens|maxRequestsPerSession|maxTokensPerSession)$/, falls],
  [/\.(classify|scope)$/, ranked("all", "unknown", "external", "off")],
  [/\.onBreach$/, ranked("warn", "disable")],
  [/\.(shield\.minChars|prune\.minLines|watchdog\.minTurns|watchdog\.everyNTurns)$/, rises],
  [/^tools\.exclude$|\.skipTools$/, grows],
  [/\.(skillsDirs|rules\.files)$/, shrinks],
  [/^providers$/, fewerProviders],
];

/** Whether a module runs, and is live. */
const RUNNING: Table = [
  [/^modules\..*\.enabled$/, rises],
  [/^modules\..*\.shadow$/, falls],
];

const rowOf = (table: Table, key: string): Order | undefined => table.find(([keys]) => keys.test(key))?.[1];

/** Undefined for a key that is no part of a guard. One that has no row is loosened by any change. */
export function guardOrder(key: string): Order | undefined {
  return GUARDS.test(key) ? (rowOf(GUARDING, key) ?? fixed) : undefined;
}

export function sendingOrder(key: string): Order | undefined {
  return rowOf(SENDING, key);
}

export function runningOrder(key: string): Order | undefined {
  return rowOf(RUNNING, key);
}

/** Lists of orders, to which a later source adds. Any other list replaces the one below it. */
export const ADDITIVE: readonly string[] = ["customRules", "protectedPaths", "declaredTools"].map(
  (name) => `modules.gate.${name}`,
);

export function isAdditive(key: string): boolean {
  return ADDITIVE.includes(key);
}
