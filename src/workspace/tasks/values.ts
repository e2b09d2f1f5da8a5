// What the task formats share: loosely typed values, quoting, templates and limits.
import { posix } from "node:path";
import { load } from "../../shell/lazy.ts";
import { PastLimit, SHELL_LIMITS } from "../../shell/limits.ts";
import { inQuotes, UNRESOLVED, UNSURE } from "../../shell/marks.ts";
import type { Task } from "../../shell/project.ts";
import { cached } from "./files.ts";

export type Table = Record<string, unknown>;

/** With `key`, a text or a list is short for a table with only that key. */
export function tableOf(value: unknown, key?: string): Table {
  if (typeof value === "object" && value && !Array.isArray(value)) return value as Table;
  return key ? { [key]: value } : {};
}

/** A list, from a format that also takes a single item. */
export function listOf(value: unknown): unknown[] {
  return [value ?? []].flat();
}

export function isScalar(value: unknown): boolean {
  return /^(string|number|boolean)$/.test(typeof value);
}

export function quoted(words: readonly string[]): string {
  const quote = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : inQuotes(word));
  return words.map(quote).join(" ");
}

/** Fills in each `{{ expression }}`. What `lookUp` does not know is unresolved. */
export function filled(text: string, lookUp: (expression: string) => string | undefined): string {
  let chars = text.length;
  return text.replace(/\{\{-?([^{}]{0,400}?)-?\}\}/g, (_, expression: string) => {
    const value = lookUp(expression.trim()) ?? UNRESOLVED;
    chars += value.length;
    if (chars > SHELL_LIMITS.commandChars) throw new PastLimit();
    return value;
  });
}

/** The tasks or files that one walk has met. */
export class Visited {
  readonly #keys = new Set<string>();

  /** False the second time. Throws past the limit. */
  add(...key: unknown[]): boolean {
    const { size } = this.#keys;
    if (size >= SHELL_LIMITS.tasks) throw new PastLimit();
    return this.#keys.add(JSON.stringify(key)).size > size;
  }
}

function parserFrom(name: string, options?: object): (text: string) => Table {
  type Parser = { parse(text: string, options?: object): unknown };
  return cached((text) => tableOf(load<Parser>(name).parse(text, options)));
}

export const parseYaml: (text: string) => Table = parserFrom("yaml", { merge: true, logLevel: "error" });
export const parseToml: (text: string) => Table = parserFrom("smol-toml");

/** Stands for whatever a file may run by a construct that is not followed. */
export function unmodelled(file: string, name = "all"): Task {
  return { file, name, folder: posix.dirname(file), commands: [UNSURE] };
}
