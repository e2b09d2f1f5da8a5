import { leafKeys, numberAt } from "../policy/shape.ts";

/** A number in the config. */
export interface Key {
  /** Such as `modules.gate.thresholds.confirmSecrets`. */
  path: string;
  min: number;
  max: number;
  whole: boolean;
  about: string;
}

/** Every number in the modules' config, with its range. */
export const KEYS: readonly Key[] = leafKeys().flatMap((path) => {
  const number = path[0] === "modules" && numberAt(path);
  return number ? [{ path: path.join("."), ...number }] : [];
});

/** The key that a table of this module calls `name`. */
export function keyOf(module: string, name: string): Key | undefined {
  return KEYS.find(({ path }) => path.startsWith(`modules.${module}.`) && path.endsWith(`.${name}`));
}
