// The texts and paths that an expression of a parsed program may give. A list of files is kept as a glob that covers it.
import { posix } from "node:path";
import { SHELL_LIMITS } from "../limits.ts";
import { isUnsure, PLAIN, UNRESOLVED } from "../marks.ts";
import type { Flow } from "./flow.ts";
import { unquoted } from "./program.ts";
import { type CallParts, callOf, endOf, isName, isString, type Language, memberOf, type Node } from "./tree.ts";

/** Where a program runs. */
export interface Surroundings {
  language: Language;
  cwd: string;
  home: string;
  /** Undefined for code on the command line. */
  file: string | undefined;
  args: readonly string[];
}

const concatenated = (parts: string[]): string => parts.join("");
/** Python's joins and Node's `resolve` start again at an absolute part. */
const resolved = (parts: string[]): string =>
  parts.slice(Math.max(0, parts.findLastIndex(posix.isAbsolute))).join("/") || ".";
const parentOf = (path: string): string => (isUnsure(path) ? UNRESOLVED : posix.dirname(path));
const nameOf = (path: string): string => (isUnsure(path) ? path : posix.basename(path));

/** One text for each way of choosing a value for every part. */
function combined(parts: string[][], join: (chosen: string[]) => string): string[] {
  const ways = parts.reduce((count, values) => count * values.length, 1);
  if (ways > SHELL_LIMITS.programValues) return [UNRESOLVED];
  let choices: string[][] = [[]];
  for (const values of parts) choices = choices.flatMap((chosen) => values.map((value) => [...chosen, value]));
  return choices.map(join).map((text) => (text.length > SHELL_LIMITS.pathChars ? UNRESOLVED : text));
}

export class Values {
  readonly #flow: Flow;
  readonly #at: Surroundings;

  constructor(flow: Flow, surroundings: Surroundings) {
    this.#flow = flow;
    this.#at = surroundings;
  }

  of(node: Node | undefined, depth = 0): string[] {
    const values = this.#flow.sourcesOf(node, depth).flatMap((source) => this.#evaluate(source, depth + 1));
    return [...new Set(values)];
  }

  #evaluate(node: Node, depth: number): string[] {
    const { type, text, children } = node;
    const each = (nodes: (Node | undefined)[]): string[][] => nodes.map((child) => this.of(child, depth));
    const call = callOf(node);
    if (call) return this.#result(call, depth);
    if (isString(node)) return combined(this.#pieces(node, depth), concatenated);
    if (isName(node)) return [this.#provided(text)];
    if (type === "Number") return [text];
    if (type === "AnyName") return ["*"];
    if (type === "ContinuedString") return combined(each(children), concatenated);
    if (type === "MemberExpression") return this.#member(node, depth);
    const [left, operator, right] = type === "BinaryExpression" ? children : [];
    if (operator?.text === "+") return combined(each([left, right]), concatenated);
    if (operator?.text === "/") return combined(each([left, right]), resolved);
    if (operator?.text === "%") return this.of(left, depth).map((format) => format.replace(/%\S*/g, UNRESOLVED));
    return [UNRESOLVED];
  }

  /** The plain text of a string and the values of what is filled into it, in turn. */
  #pieces(node: Node, depth: number): string[][] {
    const [, prefix = "", quote = ""] = /^(\w*)("""|'''|.)/s.exec(node.text) ?? [];
    const plain = (from: number, to: number): string[] => [
      unquoted(`\`${node.text.slice(from - node.from, to - node.from)}\``),
    ];
    const pieces: string[][] = [];
    let at = node.from + prefix.length + quote.length;
    for (const hole of node.children.filter(({ type }) => /^(Interpolation|FormatReplacement)$/.test(type))) {
      pieces.push(plain(at, hole.from), this.of(hole.children[1], depth));
      at = endOf(hole);
    }
    return [...pieces, plain(at, endOf(node) - quote.length)];
  }

  #provided(name: string): string {
    const { file = UNRESOLVED } = this.#at;
    if (/^(__file__|__filename|import\.meta\.(url|filename|path))$/.test(name)) return file;
    return /^(__dirname|import\.meta\.dir(name)?)$/.test(name) ? parentOf(file) : UNRESOLVED;
  }

  #variable(name: string): string {
    return name === "HOME" ? this.#at.home : UNRESOLVED;
  }

  #member(node: Node, depth: number): string[] {
    const { owner, name } = memberOf(node);
    const [list, ...subscript] = node.children;
    const index = subscript.map(({ text }) => text).join("");
    const key = name || index.replace(/^\[["']?|["']?\]$/g, "");
    const holder = list ? memberOf(list) : { name: "" };
    if (node.text.startsWith("import.meta.")) return [this.#provided(node.text)];
    if (/^(env|environ)$/.test(holder.name)) return [this.#variable(key)];
    if (holder.name === "argv" && this.#at.file) {
      const skipped = this.#at.language === "python" ? 1 : 2;
      return [this.#at.args[Number(key) - skipped] ?? UNRESOLVED];
    }
    if (holder.name === "parents" && /^\d$/.test(key)) {
      const up = (path: string, times: number): string => (times < 0 ? path : up(parentOf(path), times - 1));
      return this.of(holder.owner, depth).map((path) => up(path, Number(key)));
    }
    if (name === "parent") return this.of(owner, depth).map(parentOf);
    if (name === "name") return this.of(owner, depth).map(nameOf);
    return /^(path|pathname)$/.test(name) ? this.of(owner, depth) : [UNRESOLVED];
  }

  #isModule(owner: Node): boolean {
    const [binding] = isName(owner) ? this.#flow.bindings.of(owner) : [];
    const { text } = binding?.kind === "value" ? binding.value : owner;
    return binding?.kind === "import" || /(^|\.)(path|posix|glob)$|^require\(/.test(text);
  }

  #result({ callee, positional }: CallParts, depth: number): string[] {
    const { cwd, home, language } = this.#at;
    const { owner, name } = memberOf(callee);
    const given = (): string[][] => positional.map((each) => this.of(each, depth));
    const withOwner = (): string[][] => [this.of(owner, depth), ...given()];
    /** The path that a function is given, or that a method is called on. */
    const subject = (): string[] => this.of(positional[0] ?? owner, depth);
    const isOfModule = !owner || this.#isModule(owner);
    const isPython = language === "python";
    const start = ([first = ""]: string[]): string[] => (isUnsure(first) ? [] : [cwd]);
    const absolute = (parts: string[]): string => resolved(start(parts).concat(parts));
    switch (name) {
      case "Path":
      case "file":
        return combined(given(), resolved);
      case "join":
        if (!isOfModule) return [UNRESOLVED];
        return combined(given(), isPython ? resolved : (parts) => parts.join("/"));
      case "joinpath":
        return combined(withOwner(), resolved);
      case "resolve":
      case "absolute":
      case "abspath":
      case "realpath":
        return combined(isOfModule ? given() : withOwner(), absolute);
      case "normpath":
      case "normalize":
      case "fileURLToPath":
        return subject();
      case "expanduser":
        return subject().map((path) => path.replace(/^~(?=\/|$)/, () => home));
      case "dirname":
        return subject().map(parentOf);
      case "URL":
        return combined(given(), ([path = "", base = UNRESOLVED]) => resolved([parentOf(base), path]));
      case "home":
      case "homedir":
        return [home];
      case "cwd":
      case "getcwd":
        return [cwd];
      case "tmpdir":
      case "gettempdir":
        return ["/tmp"];
      case "mkdtemp":
      case "mkdtempSync":
        return (isPython ? ["/tmp/"] : subject()).map((prefix) => prefix + PLAIN);
      case "glob":
      case "iglob":
      case "globSync":
        return isOfModule || !isPython ? subject() : combined(withOwner(), resolved);
      case "rglob":
        return combined(withOwner(), (parts) => parts.join("/**/"));
      case "iterdir":
      case "scandir":
        return subject().map((folder) => `${folder}/*`);
      case "listdir":
      case "readdir":
      case "readdirSync":
        return ["*"];
      case "get":
      case "getenv": {
        const [names = [], fallbacks = []] = name === "getenv" || owner?.text.endsWith("environ") ? given() : [];
        if (names.length === 0) return [UNRESOLVED];
        return names.map((each) => this.#variable(each)).concat(fallbacks);
      }
      case "format":
        return this.of(owner, depth).map((format) => format.replace(/\{[^{}]*\}/g, UNRESOLVED));
      default:
        return [UNRESOLVED];
    }
  }
}
