// The ways in which one value of a setting is stricter than another. Each key names its own, in `settings`.
import { isDeepStrictEqual } from "node:util";
import { type GivenPatterns, patternsIn } from "./custom-patterns.ts";

export interface Order {
  /** Whether going from one value to the other is at least as strict. */
  holds(before: unknown, after: unknown): boolean;
  /** For a value that does not hold: as much of it as does. Without this, none of it. */
  meet?(before: unknown, after: unknown): unknown;
}

type Rule = { outcome: string };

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
export const rises: Order = { holds: (before, after) => Number(after) >= Number(before) };
export const falls: Order = { holds: (before, after) => Number(after) <= Number(before) };
export const staysSet: Order = { holds: (before, after) => !before || !!after };
export const grows: Order = { holds: isSubset, meet: union };
export const shrinks: Order = {
  holds: (before, after) => isSubset(after, before),
  meet: (before, after) => itemsOf(after, before, true),
};

/** The options, from the loosest to the strictest. */
export const ranked = (...options: string[]): Order => ({
  holds: (before, after) => options.indexOf(after as string) >= options.indexOf(before as string),
});

/** What both lists permit. Where that is nothing, the first holds. */
function permittedByBoth(before: unknown, after: unknown): unknown {
  const permitted = itemsOf(after, before, true);
  return permitted.length > 0 ? permitted : before;
}

/** An empty list permits any model. */
export const fewerModels: Order = {
  holds(before, after) {
    if (listOf(before).length === 0) return true;
    return listOf(after).length > 0 && isSubset(after, before);
  },
  meet: permittedByBoth,
};

/** With no list, `baseUrl` is the provider. */
export const fewerProviders: Order = {
  holds: (before, after) => (after === undefined ? before === undefined : isSubset(after, before)),
  meet: permittedByBoth,
};

const allowing = (rules: unknown): Rule[] => (listOf(rules) as Rule[]).filter(({ outcome }) => outcome === "allow");
const stopping = (rules: unknown): Rule[] => (listOf(rules) as Rule[]).filter(({ outcome }) => outcome !== "allow");
export const stopsMore: Order = {
  holds(before, after) {
    const allowsNoMore = isSubset(allowing(after), before);
    return allowsNoMore && isSubset(stopping(before), after);
  },
  meet: (before, after) => union(before, stopping(after)),
};

const masksOf = (patterns: unknown) => patternsIn(patterns as GivenPatterns);

export const masksMore: Order = {
  holds(before, after) {
    const [was, now] = [masksOf(before), masksOf(after)];
    return (now.strict || !was.strict) && isSubset(was.custom, now.custom);
  },
  meet(before, after) {
    const [was, now] = [masksOf(before), masksOf(after)];
    return { strict: was.strict || now.strict, custom: union(was.custom, now.custom) };
  },
};
