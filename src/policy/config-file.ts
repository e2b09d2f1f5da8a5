import { closest } from "fastest-levenshtein";
import { getNodeValue, type Node } from "jsonc-parser";
import * as v from "valibot";
import { ConfigSchema, type Layer } from "./config.ts";
import { describeIssue } from "./issues.ts";
import { ConfigError, type JsonFile, readJsonFile } from "./json-file.ts";
import type { KeyPath } from "./layers.ts";
import { knownKeys, type Shape, shapeFor, spelledAs } from "./shape.ts";

export interface ConfigFile {
  layer: Layer;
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
      throw new ConfigError(`${file.where(nameNode)}: ${[...path, name].join(".")} is set twice. Keep one.`);
    } else {
      value[name] = read(valueNode, entries[name] as Shape, [...path, name], file, into);
    }
  }
  return value;
}

/** Undefined if there is no such file. Throws `ConfigError` if it is not valid. */
export function readConfigFile(path: string): ConfigFile | undefined {
  const file = readJsonFile(path);
  if (!file) return undefined;
  const result: ConfigFile = { layer: {}, warnings: [], text: file.text, nodes: new Map() };
  if (!file.root) return result;
  if (file.root.type !== "object") {
    throw new ConfigError(`${file.where(file.root)}: must hold one object. Write { "preset": "guard" }, for example.`);
  }
  result.layer = read(file.root, ConfigSchema as Shape, [], file, result) as Layer;
  const [issue] = v.safeParse(ConfigSchema, result.layer, { abortEarly: true }).issues ?? [];
  if (issue) {
    const key = v.getDotPath(issue) ?? "";
    const node = result.nodes.get(key) ?? result.nodes.get(key.replace(/\.[^.]*$/, ""));
    throw new ConfigError(`${file.where(node)}: ${key} ${describeIssue(issue)}`);
  }
  return result;
}
