// The arguments of a tool that pi-jev does not know.
import { LIMITS } from "../../policy/limits.ts";

/** Arguments that are themselves a command, which is never judged on a part of itself. */
export const CODE_ARGUMENT: RegExp = /command|cmd|query|sql|statement|script|code|expression|args|argv/i;

/** Every string at any depth, with the name of the argument that holds it. */
export function stringsIn(input: unknown, { withNumbers = false } = {}): [name: string, text: string][] {
  const found: [string, string][] = [];
  function visit(value: unknown, name: string, depth: number): void {
    const isText = typeof value === "string" || (withNumbers && typeof value === "number");
    if (isText) found.push([name, String(value)]);
    if (typeof value !== "object" || value === null || depth >= LIMITS.jsonDepth) return;
    for (const [key, item] of Object.entries(value)) visit(item, Array.isArray(value) ? name : key, depth + 1);
  }
  visit(input, "", 0);
  return found;
}
