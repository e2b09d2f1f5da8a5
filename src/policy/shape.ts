import { ConfigSchema, MODULE_NAMES, type ModuleName } from "./config.ts";
import { isUnder, type KeyPath } from "./layers.ts";
import type { Facts } from "./settings/keys.ts";

/** The parts of a valibot schema that say which keys and options exist. */
export interface Shape {
  type: string;
  wrapped?: Shape;
  default?: unknown;
  facts?: Facts;
  entries?: Record<string, Shape>;
  item?: Shape;
  /** Of a record, whose names the user chooses. */
  value?: Shape;
  options?: readonly (string | Shape)[];
  /** Its checks, and what one of them holds. */
  pipe?: Shape[];
  requirement?: number;
  description?: string;
}

export function unwrapped(shape: Shape): Shape {
  return shape.wrapped ? unwrapped(shape.wrapped) : shape;
}

/** The shape that a JSON value of this type is held against: for a union, its member of that type. */
export function shapeFor(outer: Shape, jsonType: string): Shape {
  const shape = unwrapped(outer);
  if (shape.type !== "union") return shape;
  const fits = ({ type }: Shape): boolean => (type === "picklist" ? "string" : type) === jsonType;
  return (shape.options as Shape[]).find(fits) ?? { type: "never" };
}

export function shapeAt(path: KeyPath): Shape | undefined {
  let shape: Shape | undefined = ConfigSchema as Shape;
  for (const name of path) {
    if (!shape) break;
    const { entries, item } = unwrapped(shape);
    shape = /^\d+$/.test(name) ? item : entries?.[name];
  }
  return shape;
}

function checksOf(shape: Shape): Shape[] {
  return shape.pipe?.flatMap(checksOf) ?? (shape.wrapped ? checksOf(shape.wrapped) : [shape]);
}

/** The range and the description of a key. Undefined unless it holds a number. */
export function numberAt(path: KeyPath): { min: number; max: number; whole: boolean; about: string } | undefined {
  const checks = checksOf(shapeAt(path) as Shape);
  const check = (type: string): Shape | undefined => checks.findLast((each) => each.type === type);
  if (!check("number")) return undefined;
  return {
    min: check("min_value")?.requirement ?? 0,
    max: check("max_value")?.requirement ?? Number.MAX_SAFE_INTEGER,
    whole: check("integer") !== undefined,
    about: check("description")?.description ?? "",
  };
}

export function factsOf(key: string): Facts {
  return shapeAt(key.split("."))?.facts ?? {};
}

/** With those of the sections and keys that hold it. */
export function inheritedFactsOf(key: string): Facts {
  const path = key.split(".");
  const holders = path.map((_, at) => shapeAt(path.slice(0, at + 1))?.facts);
  return Object.assign({}, ...holders);
}

/** The modules that guard, or that send to a provider. */
export function modulesThat(fact: "guards" | "sends"): ModuleName[] {
  return MODULE_NAMES.filter((name) => factsOf(`modules.${name}.enabled`)[fact]);
}

/** Also true of a part of such a key, of a section that holds one, and of the whole file, whose key is empty. */
export function mayProjectSet(key: string): boolean {
  if (key === "") return true;
  const leaves = leafKeys().map((path) => path.join("."));
  const open = leaves.filter((leaf) => inheritedFactsOf(leaf).inProjects);
  return open.some((leaf) => isUnder(leaf, key) || isUnder(key, leaf));
}

const namesIn = (path: KeyPath): string[] => Object.keys(unwrapped(shapeAt(path) as Shape).entries ?? {});

/** The path of every section and key. */
export function knownKeys(path: KeyPath = []): KeyPath[] {
  const inside = namesIn(path).map((name) => [...path, name]);
  return inside.flatMap((inner) => [inner, ...knownKeys(inner)]);
}

const LEAF_KEYS = knownKeys().filter((path) => namesIn(path).length === 0);

/** The path of every key that holds a value, and is no section. */
export function leafKeys(): readonly KeyPath[] {
  return LEAF_KEYS;
}

/** The known name that `given` is, letter case and surrounding spaces aside. */
export function spelledAs<T extends string>(given: string, known: readonly T[]): T | undefined {
  const wanted = given.trim().toLowerCase();
  return known.find((name) => name.toLowerCase() === wanted);
}
