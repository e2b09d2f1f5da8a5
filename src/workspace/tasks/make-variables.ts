// Make's variables and its plainer functions. Nothing is run: `$(shell …)` becomes the shell's own substitution.
import { PastLimit, SHELL_LIMITS } from "../../shell/limits.ts";
import { listed, UNRESOLVED } from "../../shell/marks.ts";
import type { TaskQuery } from "../../shell/project.ts";

type Locals = Readonly<Record<string, string>>;

const BUILT_IN: Locals = { MAKE: "make", RM: "rm -f", CC: "cc", CXX: "c++", AR: "ar" };

/** Whether a part of an expanded text is unresolved, or is left to the shell. */
export const isOpen = (text: string): boolean => /[$\ufdd0-\ufdd3]/.test(text);

/** Where `wanted` first stands outside all brackets, or -1. */
export function indexOutside(text: string, wanted: string, from = 0): number {
  let depth = 0;
  for (let at = from; at < text.length; at++) {
    const character = text[at] as string;
    if (depth === 0 && wanted.includes(character)) return at;
    if ("({".includes(character)) depth++;
    else if (")}".includes(character)) depth--;
  }
  return -1;
}

function argumentsOf(text: string): string[] {
  const comma = indexOutside(text, ",");
  return comma < 0 ? [text] : [text.slice(0, comma), ...argumentsOf(text.slice(comma + 1))];
}

/** What `%` stands for, if the word fits the pattern. */
export function stemOf(pattern: string, word: string): string | undefined {
  const [before = "", after] = pattern.split("%");
  if (after === undefined) return pattern === word ? "" : undefined;
  const fits = word.startsWith(before) && word.endsWith(after) && word.length >= pattern.length - 1;
  return fits ? word.slice(before.length, word.length - after.length) : undefined;
}

function substituted(pattern: string, replacement: string, words: string): string {
  if (words.includes("$(")) return UNRESOLVED;
  const each = (word: string): string => {
    const stem = stemOf(pattern, word);
    return stem === undefined ? word : replacement.replace("%", () => stem);
  };
  return listed(words).map(each).join(" ");
}

/** Functions that give their words much as they are. A wildcard stays one, for the shell's rules to judge. */
const PASSING = listed("wildcard strip sort abspath realpath");
const SILENT = listed("info warning error");

export class MakeVariables {
  /** The commands of each `$(shell …)` that has been expanded. */
  readonly commands: Set<string> = new Set();
  readonly #query: TaskQuery;
  readonly #values: Map<string, string>;
  /** The variables that `:=` has set. */
  readonly #expanded = new Set<string>();
  #chars = 0;

  constructor(query: TaskQuery) {
    this.#query = query;
    this.#values = new Map(Object.entries({ ...BUILT_IN, CURDIR: query.folder, MAKECMDGOALS: query.name ?? "" }));
  }

  /** `isCertain` is false in a branch that may not be taken. */
  assign(name: string, operator: string, text: string, isCertain: boolean): void {
    const old = this.#values.get(name) ?? (this.#query.environment.has(name) ? `$\${${name}}` : undefined);
    if (operator === "?=" && old !== undefined) return;
    const given = operator === "!=" ? `$(shell ${text})` : text;
    const expandsNow = /^[:!]/.test(operator) || (operator === "+=" && this.#expanded.has(name));
    const added = expandsNow ? this.expand(given).replaceAll("$", "$$$$") : given;
    const value = operator === "+=" ? `${old ?? ""} ${added}`.trim() : added;
    if (operator.startsWith(":")) this.#expanded.add(name);
    else if (operator !== "+=") this.#expanded.delete(name);
    this.#values.set(name, isCertain || old === value ? value : UNRESOLVED);
  }

  expand(text: string, locals: Locals = {}, depth = 0): string {
    this.#chars += text.length + 1;
    if (depth > SHELL_LIMITS.nesting || this.#chars > SHELL_LIMITS.expandedChars) throw new PastLimit();
    let result = "";
    let at = 0;
    for (let dollar = text.indexOf("$"); dollar >= 0; dollar = text.indexOf("$", at)) {
      const next = text.charAt(dollar + 1);
      const isBracket = next === "(" || next === "{";
      const end = isBracket ? indexOutside(text, ")}", dollar + 2) : dollar + 1;
      if (end < 0) return result + UNRESOLVED;
      const reference = isBracket ? text.slice(dollar + 2, end) : next;
      result += text.slice(at, dollar) + (next === "$" ? "$" : this.#resolve(reference, locals, depth + 1));
      at = end + 1;
    }
    return result + text.slice(at);
  }

  #resolve(reference: string, locals: Locals, depth: number): string {
    const [, name, rest = ""] = /^([a-z-]+)\s+(.*)/s.exec(reference) ?? [];
    if (name) return this.#apply(name, rest, locals, depth);
    const expanded = this.expand(reference, locals, depth);
    const [, variable, from = "", to = ""] = /^([^:]+):([^=]*)=(.*)/.exec(expanded) ?? [];
    if (!variable) return this.#valueOf(expanded, locals, depth);
    const stem = from.includes("%") ? "" : "%";
    return substituted(stem + from, stem + to, this.#valueOf(variable, locals, depth));
  }

  #valueOf(name: string, locals: Locals, depth: number): string {
    const local = Object.hasOwn(locals, name) ? locals[name] : undefined;
    const value = this.#query.overrides.get(name) ?? local ?? this.#values.get(name);
    if (value !== undefined) return this.expand(value, locals, depth);
    // Make takes the rest from the environment, as the shell does.
    return /^[A-Za-z_]\w*$/.test(name) ? `\${${name}}` : UNRESOLVED;
  }

  #apply(name: string, text: string, locals: Locals, depth: number): string {
    if (name === "shell") {
      const command = this.expand(text, locals, depth);
      this.commands.add(command);
      return `$( ${command} )`;
    }
    const [head = "", ...tail] = argumentsOf(text);
    const expand = (each = "", more: Locals = {}): string => this.expand(each, { ...locals, ...more }, depth);
    const first = expand(head).trim();
    if (name === "foreach") {
      const list = expand(tail[0]);
      const words = list.includes("$") ? [UNRESOLVED] : listed(list);
      const body = tail.slice(1).join();
      return words.map((word) => expand(body, { [first]: word })).join(" ");
    }
    const values = [first, ...tail.map((each) => expand(each))];
    if (SILENT.includes(name)) return "";
    if (name === "call") return this.#valueOf(first, { ...locals, ...Object.fromEntries(values.entries()) }, depth);
    if (values.some(isOpen)) return UNRESOLVED;
    const [, to = "", words = ""] = values;
    if (name === "patsubst") return substituted(first, to.trim(), words);
    return PASSING.includes(name) ? first : UNRESOLVED;
  }
}
