// The calls of a Python, JavaScript or TypeScript program, from its syntax tree.
import { SHELL_LIMITS } from "../limits.ts";
import { isUnsure, UNRESOLVED } from "../marks.ts";
import { isFunction } from "./bindings.ts";
import { Flow, isList } from "./flow.ts";
import { type Call, COMMON_METHOD, type Program } from "./program.ts";
import { type CallParts, callOf, endOf, isComment, isName, isString, memberOf, type Node, parse } from "./tree.ts";
import { type Surroundings, Values } from "./values.ts";

const FILE_MODULE = /(^|\.)(os|io|fs\w*|\w*Fs|promises|shutil|codecs|gzip|Deno)$|^require\([^()]*\)$/;
/** Methods of `pathlib.Path` and of `Bun.file`, which act on their owner. */
const PATH_METHOD = /^(unlink|delete|open|mkdir|rename|(read|write)_(text|bytes))$/;
const SUBJECT_NAMES = ["path", "src", "file", "name", "args", "command", "cmd", "sql"];

function masked(source: string, nodes: readonly Node[]): Pick<Program, "code" | "strings"> {
  const strings: string[] = [];
  let code = "";
  let at = 0;
  for (const node of nodes) {
    if (node.from < at || !(isString(node) || isComment(node) || node.type === "RegExp")) continue;
    code += source.slice(at, node.from).replaceAll("§", "");
    if (isString(node)) code += `§${strings.push(node.text.replace(/^\w+/, "")) - 1}§`;
    at = endOf(node);
  }
  return { code: code + source.slice(at).replaceAll("§", ""), strings };
}

class CallReader {
  readonly #flow: Flow;
  readonly #values: Values;

  constructor(nodes: readonly Node[], surroundings: Surroundings) {
    this.#flow = new Flow(surroundings.language, nodes);
    this.#values = new Values(this.#flow, surroundings);
  }

  read({ callee, positional, named }: CallParts): Call {
    const { owner, name, isOwn } = this.#target(callee);
    const isOfFiles = !owner || FILE_MODULE.test(owner.text) || this.#isFileModule(owner);
    const actsOnOwner = !isOfFiles && PATH_METHOD.test(name);
    const [subject = SUBJECT_NAMES.map((key) => named.get(key)).find(Boolean), ...rest] = actsOnOwner
      ? [owner, ...positional]
      : positional;
    const isOfPath = (): boolean => actsOnOwner && !this.#values.of(owner).some(isUnsure);
    const isCommon = !isOfFiles && COMMON_METHOD.test(name) && !isOfPath();
    const isOfPattern = name === "exec" && this.#flow.sourcesOf(owner, 0).some(({ type }) => type === "RegExp");
    const borrowed = isCommon || isOfPattern ? "other" : "library";
    const mode = named.get("mode") ?? rest[0];
    return {
      name,
      kind: isOwn ? "own" : borrowed,
      subjects: () => this.#items(subject),
      destinations: () => this.#values.of(rest[0] ?? named.get("dst")),
      commands: () => this.#commands(subject, rest),
      folder: () => (named.has("cwd") ? this.#only(named.get("cwd")) : undefined),
      mode: () => (mode ? this.#only(mode).replace(UNRESOLVED, "w") : "r"),
      writesNothing: () => this.#only(rest[0]) === "",
    };
  }

  /** What is called, behind an alias or an import under another name. */
  #target(callee: Node): { owner?: Node | undefined; name: string; isOwn: boolean } {
    const [binding, another] = isName(callee) ? this.#flow.bindings.of(callee) : [];
    if (!binding || another) return { ...memberOf(callee), isOwn: false };
    if (binding.kind === "import") return { name: binding.name || callee.text, isOwn: false };
    const [source, other] = binding.kind === "value" ? this.#flow.sourcesOf(binding.value, 0) : [];
    if (!source || other) return { name: callee.text, isOwn: false };
    const { owner, name } = memberOf(source);
    return { owner, name: name || callee.text, isOwn: isFunction(source) };
  }

  #isFileModule(owner: Node): boolean {
    const [binding] = isName(owner) ? this.#flow.bindings.of(owner) : [];
    if (binding?.kind === "import") return FILE_MODULE.test(binding.name);
    return binding?.kind === "value" && FILE_MODULE.test(binding.value.text);
  }

  #only(node: Node | undefined): string {
    const [value = UNRESOLVED, another] = this.#values.of(node);
    return another === undefined ? value : UNRESOLVED;
  }

  /** A text, or each of a list. */
  #items(node: Node | undefined): string[] {
    const sources = this.#flow.sourcesOf(node, 0);
    const items = sources.flatMap((source) => (isList(source) ? this.#flow.itemsOf(source, 0) : source));
    return items.flatMap((item) => this.#values.of(item));
  }

  /** Each list of words that a node may be, or else each text. */
  #wordsOf(node: Node | undefined, depth = 0): (string | string[])[] {
    return this.#flow.sourcesOf(node, depth).flatMap((source): (string | string[])[] => {
      const call = callOf(source);
      if (call && memberOf(call.callee).name === "split") {
        const { owner } = memberOf(call.callee);
        return this.#values.of(owner && owner.text !== "shlex" ? owner : call.positional[0]);
      }
      const [left, operator, right] = source.type === "BinaryExpression" ? source.children : [];
      if (left && isList(left) && operator?.text === "+") return this.#extended(this.#wordsOf(left), [right], depth);
      if (!isList(source)) return this.#values.of(source);
      const { children } = source;
      const spread = children.findIndex(({ text }) => text === "*" || text === "...");
      const own = { ...source, children: spread < 0 ? children : children.slice(0, spread) };
      const words = this.#flow.itemsOf(own, depth).map((item) => this.#only(item));
      return this.#extended([words], spread < 0 ? [] : children.slice(spread + 1, spread + 2), depth);
    });
  }

  #extended(starts: (string | string[])[], nodes: (Node | undefined)[], depth: number): string[][] {
    let commands = starts.map((start) => [start].flat());
    for (const node of nodes) {
      const ends = this.#wordsOf(node, depth + 1);
      const longer = commands.flatMap((start) => ends.map((end) => start.concat(end)));
      commands = longer.slice(0, SHELL_LIMITS.programValues);
    }
    return commands;
  }

  /** `spawn` and `execv` take a program and then a list, and `execl` takes words. */
  #commands(first: Node | undefined, rest: Node[]): (string | string[])[] {
    const isWords = (node: Node): boolean => isList(node) || isString(node);
    const more = rest.filter((node) => this.#flow.sourcesOf(node, 0).some(isWords));
    const starts = this.#wordsOf(first);
    return more.length > 0 ? this.#extended(starts, more, 0) : starts;
  }
}

export function parseProgram(source: string, surroundings: Surroundings): Program {
  const nodes = parse(surroundings.language, source);
  const reader = new CallReader(nodes, surroundings);
  const found = nodes.flatMap((node) => callOf(node) ?? []);
  const calls = found.map((call) => reader.read(call));
  return { ...masked(source, nodes), calls, isSound: nodes.every(({ type }) => type !== "⚠") };
}
