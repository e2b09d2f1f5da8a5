import { readFileSync } from "node:fs";
import { LIMITS } from "../src/policy/limits.ts";
import { SHELL_LIMITS } from "../src/shell/limits.ts";
import { table } from "./markdown.ts";

const MIB = 1024 * 1024;

const AREAS = ["files", "runtime", "requests", "gate", "shield", "prune", "watchdog", "undo", "tools", "reports"];

/** Without a title, the file's first line is the title. */
function sectionOf(file: string, values: Record<string, number>, title?: string): string {
  const source = readFileSync(new URL(`../${file}`, import.meta.url), "utf8");
  const shown = (value: number): string => (value % MIB === 0 ? `${value / MIB} Mi` : value.toLocaleString("en"));
  const [, body] = /^const limits = \{\n(.*?)^\};/ms.exec(source);
  const rows = [...body.matchAll(/(?:\/\*\* (.*) \*\/\n)? +(\w+): .*,$/gm)].map(([, about, name]) => {
    if (!about) throw new Error(`${file}: ${name} has no comment that says what happens past it.`);
    return [`\`${name}\``, shown(values[name]), about];
  });
  return `## ${title ?? /^\/\/ (.*)/.exec(source)[1]}\n\n${table(["Limit", "Value", "Meaning"], rows)}\n`;
}

export function limitsPage(): string {
  return [
    "# Limits\n",
    "Generated from `src/policy/limits` and `src/shell/limits.ts` by `npm run generate`. These are fixed; the unit is in the name. Timeouts, budgets and the size of a state are [config keys](keys.md).\n",
    ...AREAS.map((area) => sectionOf(`src/policy/limits/${area}.ts`, LIMITS)),
    sectionOf("src/shell/limits.ts", SHELL_LIMITS, "Shell commands"),
  ].join("\n");
}
