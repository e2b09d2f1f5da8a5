import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { closest } from "fastest-levenshtein";
import { getNodeValue, type Node } from "jsonc-parser";
import * as v from "valibot";
import { ConfigSchema, type Layer } from "./config.ts";
import { describeIssue } from "./issues.ts";
import { ConfigError, type JsonFile, readJsonFile } from "./json-file.ts";
import { isRecord, type KeyPath } from "./layers.ts";
import { LIMITS } from "./limits.ts";
import { locate } from "./paths.ts";
import { inlinePatterns } from "./patterns.ts";
import { factsOf, knownKeys, type Shape, shapeAt, shapeFor, spelledAs, unwrapped } from "./shape.ts";
import { union } from "./strictness.ts";

/** A setting that is not valid. */
export interface Fault {
  /** The dotted path. */
  key: string;
  message: string;
  /** It is set twice, and is not left out for that. */
  isKept?: boolean;
}

/** What one source gives. */
export interface Read {
  /** All that is valid. */
  layer: Layer;
  faults: Fault[];
  warnings: string[];
}

interface ConfigFile extends Read {
  text: string;
  /** For each known key, by its dotted path, the value's place in the file. */
  nodes: Map<string, Node>;
}

const MAX_WARNINGS = 10;

/** A right name in the wrong section is likelier than a typo, so that is looked for first. */
function nearestKey(name: string, section: KeyPath, siblings: string[]): string {
  const wanted = name.toLowerCase();
  const moved = knownKeys().filter((path) => path.at(-1)?.toLowerCase() === wanted);
  if (moved.length === 0) return [...section, closest(name.slice(0, 64), siblings)].join(".");
  const candidates = moved.map((path) => path.join("."));
  return closest([...section, name].join("."), candidates);
}

/** Of two values for one key, one that guards as much as either. Undefined if there is none. */
function stricterOf(key: string, first: unknown, second: unknown): unknown {
  const { options } = unwrapped(shapeAt(["preset"]) as Shape);
  if (key === "preset") return options?.findLast((name) => name === first || name === second);
  const { adds, guards, sends } = factsOf(key);
  if (adds) return union(first, second);
  const order = guards ?? sends;
  if (order?.holds(first, second)) return second;
  return order?.holds(second, first) ? first : order?.meet?.(first, second);
}

/** Reads a file's values from the inside out, so that a fault costs the least that holds it. */
class Reader {
  readonly #file: JsonFile;
  readonly #into: ConfigFile;

  constructor(file: JsonFile, into: ConfigFile) {
    this.#file = file;
    this.#into = into;
  }

  /** The valid part of a node's value, with keys and options in the schema's letter case. */
  read(node: Node, shape: Shape, path: KeyPath): unknown {
    const { nodes, faults } = this.#into;
    nodes.set(path.join("."), node);
    const earlier = faults.length;
    const value = this.#valueOf(node, shapeFor(shape, node.type), path);
    const [issue] = v.safeParse(shape as unknown as v.GenericSchema, value).issues ?? [];
    const lost = faults.slice(earlier).filter(({ isKept }) => !isKept);
    const isItem = /^\d+$/.test(path.at(-1) ?? "");
    const lacksField = isItem && lost.some(({ key }) => !factsOf(key).isDetail);
    if (!issue && !lacksField) return value;

    if (lost.length > 0) for (const fault of lost) fault.key = path.join(".");
    else if (issue) this.#noteIssue(issue, node, path);
    return undefined;
  }

  #valueOf(node: Node, { entries, item, value, options }: Shape, path: KeyPath): unknown {
    const { children = [] } = node;
    if (node.type === "array" && item) {
      const items = children.map((child, index) => this.read(child, item, [...path, String(index)]));
      return items.filter((each) => each !== undefined);
    }
    // The schema would take a list for a section, and find keys such as `find` on it.
    if (node.type === "array" && (entries || value)) return children.length > 0 ? "[…]" : {};
    if (node.type === "string" && options) return spelledAs(node.value, options as string[]) ?? node.value;
    if (node.type !== "object" || !(entries || value)) return getNodeValue(node);

    const fields = new Map<string, unknown>();
    for (const property of children) {
      const [nameNode, valueNode] = property.children as [Node, Node];
      const name = entries ? spelledAs(nameNode.value, Object.keys(entries)) : String(nameNode.value);
      if (name === undefined) {
        this.#noteUnknown(nameNode, path, Object.keys(entries ?? {}));
        continue;
      }
      const field = this.read(valueNode, (entries?.[name] ?? value) as Shape, [...path, name]);
      if (fields.has(name)) this.#note(nameNode, [...path, name], "is set twice. Keep one.", true);
      fields.set(name, this.#joined(fields.get(name), field, nameNode, [...path, name]));
    }
    return Object.fromEntries([...fields].filter(([, field]) => field !== undefined));
  }

  /** Both values of a key that is set twice. Where they clash the stricter holds, and if neither is, none. */
  #joined(first: unknown, second: unknown, node: Node, path: KeyPath): unknown {
    if (first === undefined || second === undefined || isDeepStrictEqual(first, second)) return first ?? second;
    const shape = shapeAt(path);
    const isSection = shape && unwrapped(shape).entries;
    if (isSection && isRecord(first) && isRecord(second)) {
      const names = Object.keys({ ...first, ...second });
      const fields = names.map((name) => [name, this.#joined(first[name], second[name], node, [...path, name])]);
      return Object.fromEntries(fields.filter(([, field]) => field !== undefined));
    }
    const stricter = stricterOf(path.join("."), first, second);
    if (stricter === undefined) this.#note(node, path, "has two different values.");
    return stricter;
  }

  #noteIssue(issue: v.GenericIssue, node: Node, path: KeyPath): void {
    const steps = [...path.map((key) => ({ key })), ...(issue.path ?? [])];
    const inner = (issue.path ?? []).map(({ key }) => `.${key}`).join("");
    const message = `${path.join(".")}${inner} ${describeIssue({ ...issue, path: steps } as v.GenericIssue)}`;
    this.#into.faults.push({ key: path.join("."), message: `${this.#where(node)}: ${message}` });
  }

  #note(node: Node, path: KeyPath, fault: string, isKept = false): void {
    const key = path.join(".");
    this.#into.faults.push({ key, message: `${this.#where(node)}: ${key} ${fault}`, isKept });
  }

  #noteUnknown(node: Node, path: KeyPath, siblings: string[]): void {
    const { warnings } = this.#into;
    if (warnings.length >= MAX_WARNINGS) return;
    const unknown = [...path, String(node.value).slice(0, 64)].join(".");
    const nearest = nearestKey(node.value, path, siblings);
    warnings.push(`${this.#file.where(node)}: unknown key ${unknown} is ignored. Did you mean ${nearest}?`);
  }

  /** Finding a line takes a pass over the file, so only the faults that are shown get one. */
  #where(node: Node): string {
    return this.#file.where(this.#into.faults.length < LIMITS.configErrors ? node : undefined);
  }
}

/** Undefined if there is no such file. Throws `ConfigError` if it cannot be parsed. */
export function readConfigFile(path: string): ConfigFile | undefined {
  const file = readJsonFile(path);
  if (!file) return undefined;
  const result: ConfigFile = { layer: {}, faults: [], warnings: [], text: file.text, nodes: new Map() };
  if (!file.root) return result;
  if (file.root.type !== "object") {
    throw new ConfigError(`${file.where(file.root)}: must hold one object. Write { "preset": "guard" }, for example.`);
  }
  result.layer = (new Reader(file, result).read(file.root, ConfigSchema as Shape, []) ?? {}) as Layer;
  return result;
}

/** The same, for a file that is to be changed or tried out: any fault throws. */
export function readValidConfigFile(path: string): ConfigFile | undefined {
  const file = readConfigFile(path);
  if (file?.faults[0]) throw new ConfigError(file.faults[0].message);
  return file;
}

/** The key of a fault that spoils a whole file. */
export const WHOLE_FILE: string = "";

/** A config file with its patterns. A file that is not there gives nothing, and a fault is never thrown. */
export function readLayer(file: string, home: string): Read {
  const locatePatterns = (path: string): string => {
    const beside = locate(path, dirname(file), home);
    const above = locate(path, dirname(dirname(file)), home);
    return !existsSync(beside) && existsSync(above) ? above : beside;
  };
  try {
    const { layer = {}, faults = [], warnings = [] } = readConfigFile(file) ?? {};
    const onFault = (message: string) => faults.push({ key: "redaction.patterns", message });
    return { layer: inlinePatterns(layer, file, locatePatterns, onFault), faults, warnings };
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    return { layer: {}, faults: [{ key: WHOLE_FILE, message: error.message }], warnings: [] };
  }
}
