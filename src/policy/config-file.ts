import { closest } from "fastest-levenshtein";
import { getNodeValue, type Node } from "jsonc-parser";
import * as v from "valibot";
import { ConfigSchema, type Layer } from "./config.ts";
import { describeIssue } from "./issues.ts";
import { ConfigError, type JsonFile, readJsonFile } from "./json-file.ts";
import type { KeyPath } from "./layers.ts";
import { knownKeys, type Shape, shapeFor, spelledAs } from "./shape.ts";

/** A setting that is not valid, and is left out. */
export interface Fault {
  /** The dotted path. */
  key: string;
  message: string;
}

export interface ConfigFile {
  /** All that is valid. */
  layer: Layer;
  faults: Fault[];
  warnings: string[];
  text: string;
  /** For each known key, by its dotted path, the value's place in the file. */
  nodes: Map<string, Node>;
}

const MAX_WARNINGS = 10;

/** A right name in the wrong section is likelier than a typo, so that is looked for first. */
function nearestKey(name: string, section: KeyPath, siblings: string[]): string {
  const moved = knownKeys().filter((path) => path.at(-1)?.toLowerCase() === name.toLowerCase());
  if (moved.length === 0) return [...section, closest(name.slice(0, 64), siblings)].join(".");
  return closest(
    [...section, name].join("."),
    moved.map((path) => path.join(".")),
  );
}

/** Builds the value of a node with keys and options in the schema's letter case, and without unknown keys. */
function read(node: Node, outer: Shape, path: KeyPath, file: JsonFile, into: ConfigFile): unknown {
  into.nodes.set(path.join("."), node);
  const { entries, item, options } = shapeFor(outer, node.type);
  if (node.type === "array" && item) {
    return node.children?.map((child, index) => read(child, item, [...path, String(index)], file, into));
  }
  if (node.type === "string" && options) return spelledAs(node.value, options as string[]) ?? node.value;
  if (node.type !== "object" || !entries) return getNodeValue(node);

  const value: Record<string, unknown> = {};
  for (const property of node.children ?? []) {
    const [nameNode, valueNode] = property.children as [Node, Node];
    const name = spelledAs(nameNode.value, Object.keys(entries));
    if (name === undefined) {
      if (into.warnings.length >= MAX_WARNINGS) continue;
      const unknown = [...path, String(nameNode.value).slice(0, 64)].join(".");
      const nearest = nearestKey(nameNode.value, path, Object.keys(entries));
      into.warnings.push(`${file.where(nameNode)}: unknown key ${unknown} is ignored. Did you mean ${nearest}?`);
    } else if (name in value) {
      const key = [...path, name].join(".");
      into.faults.push({ key, message: `${file.where(nameNode)}: ${key} is set twice. Keep one.` });
      value[name] = undefined;
    } else {
      value[name] = read(valueNode, entries[name] as Shape, [...path, name], file, into);
    }
  }
  return value;
}

/** The least that a fault spoils: the item of a list that holds it, an object that lacks a field, or else its own key. */
function spoiledBy(issue: v.GenericIssue): KeyPath {
  const path = issue.path ?? [];
  const item = path.findIndex(({ type }) => type === "array");
  const keys = path.map(({ key }) => String(key));
  if (item >= 0) return keys.slice(0, item + 1);
  return issue.input === undefined ? keys.slice(0, -1) : keys;
}

/** A copy without the values at these dotted paths, and without those that are undefined. */
function without(value: unknown, spoiled: ReadonlySet<string>, path: KeyPath = []): unknown {
  if (typeof value !== "object" || value === null) return value;
  const kept = Object.entries(value)
    .filter(([name, each]) => each !== undefined && !spoiled.has([...path, name].join(".")))
    .map(([name, each]) => [name, without(each, spoiled, [...path, name])]);
  return Array.isArray(value) ? kept.map(([, each]) => each) : Object.fromEntries(kept);
}

/** Takes each invalid setting out of the layer, and notes it. */
function dropInvalid(file: JsonFile, into: ConfigFile): void {
  // A list's own check, such as of its length, runs only once its items are valid. So this can take a second round.
  do {
    const spoiled = new Set<string>();
    for (const issue of v.safeParse(ConfigSchema, into.layer).issues ?? []) {
      const [key, lost] = [v.getDotPath(issue) ?? "", spoiledBy(issue).join(".")];
      const node = into.nodes.get(key) ?? into.nodes.get(lost);
      if (!spoiled.has(lost))
        into.faults.push({ key: lost, message: `${file.where(node)}: ${key} ${describeIssue(issue)}` });
      spoiled.add(lost);
    }
    into.layer = without(into.layer, spoiled) as Layer;
  } while (!v.is(ConfigSchema, into.layer));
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
  result.layer = read(file.root, ConfigSchema as Shape, [], file, result) as Layer;
  dropInvalid(file, result);
  return result;
}

/** The same, for a file that is to be changed or tried out: any fault throws. */
export function readValidConfigFile(path: string): ConfigFile | undefined {
  const file = readConfigFile(path);
  if (file?.faults[0]) throw new ConfigError(file.faults[0].message);
  return file;
}
