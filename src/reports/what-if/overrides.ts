// A policy as people give it on a command line.
import { dirname } from "node:path";
import { closest } from "fastest-levenshtein";
import * as v from "valibot";
import { ConfigSchema, type Layer } from "../../policy/config.ts";
import { readValidConfigFile } from "../../policy/config-file.ts";
import { describeIssue } from "../../policy/issues.ts";
import { type KeyPath, layerOf, merge } from "../../policy/layers.ts";
import { locate } from "../../policy/paths.ts";
import { inlinePatterns } from "../../policy/patterns.ts";
import { leafKeys, type Shape, shapeAt, spelledAs, unwrapped } from "../../policy/shape.ts";
import { parseJson } from "../../store/lines.ts";

const dotted = (path: KeyPath): string => path.join(".");

/** Whether `parts` are some of the path's names, in order and with the last. */
function abbreviates(parts: string[], path: KeyPath): boolean {
  const names = path.map((name) => name.toLowerCase());
  const found = parts.map((part) => names.indexOf(part));
  const isInOrder = found.every((at, index) => at > (found[index - 1] ?? -1));
  return isInOrder && found.at(-1) === names.length - 1;
}

/** The key that a name stands for: its whole path, or as little as is unambiguous, such as `gate.confirmUnasked`. */
export function keyNamed(name: string): KeyPath {
  const parts = name.trim().toLowerCase().split(".");
  const fitting = leafKeys().filter((path) => abbreviates(parts, path));
  // `prune.shadow` is the module's own key, not `prune.trim.shadow`.
  const inSection = (path: KeyPath): number => path.length - Number(path[0] === "modules");
  const whole = fitting.filter((path) => inSection(path) <= inSection(parts));
  const [key, ...others] = whole.length === 1 ? whole : fitting;
  if (key && others.length === 0) return key;
  if (key) throw new Error(`${name} could be ${fitting.map(dotted).join(" or ")}. Write one of them.`);

  const typed = name.slice(0, 200);
  const lastNames = leafKeys().flatMap((path) => path.slice(-1));
  const last = closest(typed.replace(/.*\./, ""), lastNames);
  const near = leafKeys().filter((path) => path.at(-1) === last);
  throw new Error(`there is no key ${typed}. Did you mean ${closest(typed, near.map(dotted))}?`);
}

/** The layer that sets one key. Throws if the value is not valid for it. */
export function layerSetting(path: KeyPath, value: unknown): Layer {
  const layer = layerOf([[path, value]]);
  const [issue] = v.safeParse(ConfigSchema, layer, { abortEarly: true }).issues ?? [];
  if (issue) throw new Error(`${v.getDotPath(issue)} ${describeIssue(issue)}`);
  return layer;
}

function parseValue(text: string, { type, options }: Shape): unknown {
  if (type === "string") return text;
  if (type === "picklist") return spelledAs(text, options as string[]) ?? text;
  if (type === "number" && text !== "" && Number.isFinite(Number(text))) return Number(text);
  return parseJson(type === "boolean" ? text.toLowerCase() : text) ?? text;
}

function layerFrom(assignment: string): Layer {
  const [, name, text] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
  if (name === undefined || text === undefined)
    throw new Error(`--set takes key=value, such as confirmUnasked=0.7, not "${assignment.slice(0, 64)}".`);
  const path = keyNamed(name);
  return layerSetting(path, parseValue(text.trim(), unwrapped(shapeAt(path) as Shape)));
}

export interface Given {
  /** Each `key=value`. They win over the file. */
  set?: readonly string[];
  config?: string;
}

/** Throws, with a message for the user, at a key, value or file that is not valid. */
export function readOverrides(
  { set = [], config }: Given,
  { cwd, home }: { cwd: string; home: string },
): { overrides: Layer; warnings: string[] } {
  const path = config === undefined ? undefined : locate(config, cwd, home);
  const file = path === undefined ? { layer: {}, warnings: [] } : readValidConfigFile(path);
  if (!file) throw new Error(`${config}: no such file or folder.`);
  const layer = merge(file.layer, ...set.map(layerFrom));
  const beside = (name: string): string => locate(name, path ? dirname(path) : cwd, home);
  const overrides = inlinePatterns(layer, config ?? "--set", beside, (message) => {
    throw new Error(message);
  });
  return { overrides, warnings: file.warnings };
}
