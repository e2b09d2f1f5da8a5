// The calls of a Ruby, Perl or PHP program. It is not parsed: names and plain strings are picked from its text.
import { UNSURE } from "../marks.ts";
import { type Call, COMMON_METHOD, type Program, unquoted } from "./program.ts";

const STRING =
  /"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'|`(?:\\.|[^\\`])*`|(?<=^|\s)(?:#|\/\/) [^\n]*|(?<=^|\s)\/\*[\s*][\s\S]{0,4000}?\*\//g;
const HELD = /§(\d+)§/g;
const LONE_STRING = /^\s*§\d+§\s*$/;
/** A name before a bracket, or before what begins an argument. */
const CALL = /(?<![\w$§])([A-Za-z_$][\w$]*)(?: {0,8}\(| (?=[§$<g]))/g;
const LIST = /^\s*[[(]?\s*§\d+§(\s*,\s*§\d+§)+/;
const FILE_OWNER = /\b(os|io|File|FileUtils|Dir)\.$/;
const HOME = /(\w+\.)*home\b(\(\))?|\$ENV\{HOME\}/g;

class Scanner {
  readonly code: string;
  readonly strings: string[] = [];
  readonly #cwd: string;
  readonly #home: string;
  #assignments: Map<string | undefined, RegExpExecArray[]> | undefined;

  constructor(source: string, cwd: string, home: string) {
    this.#cwd = cwd;
    this.#home = home;
    this.code = source
      .replaceAll("§", "")
      .replace(/^#!.*/, "")
      .replace(STRING, (text) => (/^[#/]/.test(text) ? "" : `§${this.strings.push(text) - 1}§`));
  }

  callAt({ 0: all, 1: name = "", index }: RegExpExecArray): Call {
    const before = this.code.slice(Math.max(0, index - 20), index);
    const given = (): string[] => this.#argumentsAt(index + all.length);
    const nth = (position: number): string => given()[position] ?? "";
    const isCommon = COMMON_METHOD.test(name) && before.endsWith(".") && !FILE_OWNER.test(before);
    return {
      name,
      kind: isCommon ? "other" : "library",
      subjects: () => {
        if (/^(execute|query)$/.test(name)) return [this.#textsIn(nth(0))[0] ?? UNSURE];
        const joined = given().join();
        const takesMany = /^(unlink|delete|remove|rm)/.test(name) && LIST.test(joined);
        return this.#paths(takesMany ? joined : nth(0));
      },
      destinations: () => this.#paths(nth(1)),
      commands: () => this.#commands(given()),
      folder: () => undefined,
      mode: () => {
        const [, mode] = given();
        const plain = this.#textsIn(mode).find((text) => text.length < 4);
        return plain ?? (mode === undefined || mode.includes("encoding") ? "r" : "w");
      },
      writesNothing: () => LONE_STRING.test(nth(1)) && !this.#textsIn(nth(1))[0],
    };
  }

  #textsIn(part = ""): string[] {
    return Array.from(part.matchAll(HELD), ([, index]) => unquoted(this.strings[Number(index)]));
  }

  #commands([first = "", ...rest]: string[]): (string | string[])[] {
    const literals = rest.filter((part) => /^\s*[[§]/.test(part));
    const words = this.#textsIn([first, ...literals].join());
    if (words.length > 1 && !words[0]?.includes(" ")) return [words];
    return words.slice(0, 1).map((line) => line + (LONE_STRING.test(first) ? "" : UNSURE));
  }

  /** The arguments that start at `from`, with or without brackets. */
  #argumentsAt(from: number): string[] {
    const found = [""];
    let depth = 0;
    for (const character of this.code.slice(from, from + 400)) {
      if ("([{".includes(character)) depth++;
      if (")]}".includes(character)) depth--;
      if (depth < 0 || (depth === 0 && character === ";")) break;
      if (depth === 0 && character === ",") found.push("");
      else found[found.length - 1] += character;
    }
    return found;
  }

  /** What a variable is set to, if that happens once. */
  #valueOf(variable: string): string | undefined {
    this.#assignments ??= Map.groupBy(
      this.code.matchAll(/(?<![\w$])([\w$]{1,40})(?: ?=(?![=>])| in )(?=([^;\n:]{1,200}))/g),
      ([, name]) => name,
    );
    const values = this.#assignments.get(variable) ?? [];
    return values.length === 1 ? values[0]?.[2] : undefined;
  }

  /** Each path of a list of strings, or of a variable that goes through one. Else the expression's one path. */
  #paths(expression: string): string[] {
    const [list] = LIST.exec(this.#valueOf(expression.trim()) ?? expression) ?? [];
    return (list?.split(",") ?? [expression]).map((each) => this.#path(each));
  }

  /** The path that an expression builds from strings, the home folder and variables that are set once. */
  #path(expression: string, depth = 0): string {
    const tokens = expression.replace(HOME, " ~ ").match(/§\d+§|~|[\w.$]+/g) ?? [];
    const parts = tokens.flatMap((token) => this.#partOf(token, depth) ?? []);
    return parts.join("/") || UNSURE;
  }

  #partOf(token: string, depth: number): string | undefined {
    if (token === "~") return this.#home;
    if (token.startsWith("§"))
      return this.#textsIn(token)[0]
        ?.replace(/^(~|HOME$|\$ENV\{HOME\}|[#$]\{[^}]*(home|HOME)[^}]*\})/, () => this.#home)
        .replace(/[#$]?\{.*|\$.*/s, UNSURE);
    if (/(^|\.)(join|expand_path|getenv|ENV|glob|)$/.test(token)) return undefined;
    if (/(^|\.)(getcwd|cwd|pwd)$/.test(token)) return this.#cwd;
    if (token.endsWith("tmpdir")) return "/tmp";
    const value = this.#valueOf(token);
    if (value !== undefined && depth < 2) return LIST.test(value) ? UNSURE : this.#path(value, depth + 1);
    // A block's parameter, in a walk over a list of files.
    const [, listing] = /(?:glob|Dir)[([]([^)\]]{1,200})/.exec(this.code) ?? [];
    return listing && depth < 2 ? `${this.#path(listing, 2)}/*` : UNSURE;
  }
}

export function scanProgram(source: string, cwd: string, home: string): Program {
  const scanner = new Scanner(source, cwd, home);
  const { code, strings } = scanner;
  return { code, strings, calls: [...code.matchAll(CALL)].map((match) => scanner.callAt(match)), isSound: true };
}
