import { LIMITS } from "../policy/limits.ts";

/** A copy of a JSON value with every string changed, keys included. `key` is the name that the string stands under. */
export function mapStrings<T>(value: T, change: (text: string, key?: string) => string, key?: string, depth = 0): T {
  if (typeof value === "string") return change(value, key) as T;
  if (typeof value !== "object" || value === null) return value;
  if (depth >= LIMITS.jsonDepth) throw new RangeError(`nests more than ${LIMITS.jsonDepth} levels deep`);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change, key, depth + 1)) as T;
  const entries = Object.entries(value).map(([name, item]) => [
    change(name),
    mapStrings(item, change, name, depth + 1),
  ]);
  return Object.fromEntries(entries);
}

export function stringsOf(value: unknown): string[] {
  const strings: string[] = [];
  mapStrings(value, (text) => {
    strings.push(text);
    return text;
  });
  return strings;
}
