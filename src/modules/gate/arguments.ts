// The arguments of a tool that pi-jev does not know.
import { isRecord } from "../../policy/layers.ts";
import { LIMITS } from "../../policy/limits.ts";

/** Arguments that are themselves a command, which is never judged on a part of itself. */
export const CODE_ARGUMENT: RegExp = /command|cmd|query|sql|statement|script|code|expression|args|argv/i;

/** Every string at any depth, with the name of the argument that holds it. */
export function stringsIn(input: unknown, { withNumbers = false } = {}): [name: string, text: string][] {
  const below = (value: unknown, name: string, depth: number): [string, string][] => {
    if (typeof value === "string" || (withNumbers && typeof value === "number")) return [[name, String(value)]];
    if (depth >= LIMITS.jsonDepth) return [];
    if (Array.isArray(value)) return value.flatMap((item) => below(item, name, depth + 1));
    return isRecord(value) ? Object.entries(value).flatMap(([key, item]) => below(item, key, depth + 1)) : [];
  };
  return below(input, "", 0);
}
