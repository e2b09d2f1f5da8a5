// What the task formats share: loosely typed values, quoting, templates and limits.
import { createRequire } from "node:module";
import { posix } from "node:path";
import { PastLimit, SHELL_LIMITS } from "../../shell/limits.ts";
import { UNRESOLVED, UNSURE } from "../../shell/marks.ts";
import type { Task } from "../../shell/project.ts";
import { cached } from "./files.ts";

export type Table = Record<string, unknown>;

export function tableOf(value: unknown): Table {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Table) : {};
}

/** A list, from a format that also takes a single item. */
export function listOf(value: unknown): unknown[] {
  return value === undefined || value === null ? [] : [value].flat();
}

export function isScalar(value: unknown): value is string | number | boolean {
  return /^(string|number|boolean)$/.test(typeof value);
}

export function quoted(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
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

/** Most projects need neither parser, so each loads on first use. */
const load = (name: string): { parse(text: string, options?: object): unknown } =>
  (process.versions.bun ? require : createRequire(import.meta.url))(name);

export const parseYaml: (text: string) => Table = cached((text) =>
  tableOf(load("yaml").parse(text, { merge: true, logLevel: "error" })),
);
export const parseToml: (text: string) => Table = cached((text) => tableOf(load("smol-toml").parse(text)));

/** Stands for whatever a file may run by a construct that is not followed. */
export function unmodelled(file: string, name = "all"): Task {
  return { file, name, folder: posix.dirname(file), commands: [UNSURE] };
}
