// What one config does less strictly than another.
import { isDeepStrictEqual } from "node:util";
import type { Config } from "./config.ts";
import { valueAt } from "./layers.ts";
import { factsOf, leafKeys } from "./shape.ts";

const SHOWN_CHARS = 60;

/** A key with its value. The patterns are not shown, since one can spell out the very secret that it hides. */
export function showSetting(key: string, value: unknown): string {
  const shown = JSON.stringify(value) ?? "not set";
  return shown.length > SHOWN_CHARS || key === "redaction.patterns" ? key : `${key} is ${shown}`;
}

/** Each setting in which `after` guards less than `before`, or sends more, with its new value. */
export function loosenings(before: Config, after: Config): string[] {
  return leafKeys().flatMap((path) => {
    const [key, was, now] = [path.join("."), valueAt(before, path), valueAt(after, path)];
    if (isDeepStrictEqual(was, now)) return [];
    const { guards, sends } = factsOf(key);
    if (guards?.holds(was, now) === false) return [showSetting(key, now)];
    return sends?.holds(was, now) === false ? [`${showSetting(key, now)} (sends or stores more)`] : [];
  });
}
