import { readFileSync } from "node:fs";

/** A number in the config. */
export interface Key {
  /** Such as `modules.gate.thresholds.confirmSecrets`. */
  path: string;
  min: number;
  max: number;
  whole: boolean;
  about: string;
}

interface Schema {
  type?: string;
  minimum?: number;
  maximum?: number;
  description?: string;
  properties?: Record<string, Schema>;
}

function numbersIn({ type, minimum = 0, maximum = 1, description = "", properties = {} }: Schema, path: string): Key[] {
  if (type === "number" || type === "integer")
    return [{ path, min: minimum, max: maximum, whole: type === "integer", about: description }];
  return Object.entries(properties).flatMap(([name, schema]) => numbersIn(schema, `${path}.${name}`));
}

const schema: Schema = JSON.parse(readFileSync(new URL("../../jev.schema.json", import.meta.url), "utf8"));

/** Every number in the modules' config, with its range. */
export const KEYS: readonly Key[] = numbersIn(schema.properties?.modules ?? {}, "modules");

/** The key that a table of this module calls `name`. */
export function keyOf(module: string, name: string): Key | undefined {
  return KEYS.find(({ path }) => path.startsWith(`modules.${module}.`) && path.endsWith(`.${name}`));
}
