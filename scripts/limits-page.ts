import { readFileSync } from "node:fs";
import { LIMITS } from "../src/policy/limits.ts";
import { SHELL_LIMITS } from "../src/shell/limits.ts";
import { table } from "./markdown.ts";

const MIB = 1024 * 1024;

const TITLES: Record<string, string> = {
  files: "Files",
  runtime: "Runtime",
  requests: "Requests",
  results: "Shield and trimming",
  sessions: "Context pruning and the audit",
  tools: "Providers and the agent's tools",
  undo: "Undo",
  reports: "Reports and the viewer",
  limits: "Shell commands",
};

function sectionsOf(file: string, values: Record<string, number>): string[] {
  const source = readFileSync(new URL(`../${file}`, import.meta.url), "utf8");
  const shown = (value: number): string => (value % MIB === 0 ? `${value / MIB} Mi` : value.toLocaleString("en"));
  return [...source.matchAll(/^const (\w+) = \{\n(.*?)^\};/gms)].map(([, group, body]) => {
    const rows = [...body.matchAll(/(?:\/\*\* (.*) \*\/\n)? +(\w+): .*,$/gm)].map(([, about, name]) => {
      if (!about) throw new Error(`${file}: ${name} has no comment that says what happens past it.`);
      return [`\`${name}\``, shown(values[name]), about];
    });
    return `## ${TITLES[group]}\n\n${table(["Limit", "Value", "Meaning"], rows)}\n`;
  });
}

export function limitsPage(): string {
  return [
    "# Limits\n",
    "Generated from `src/policy/limits.ts` and `src/shell/limits.ts` by `npm run generate`. These are fixed; the unit is in the name. Timeouts, budgets and the size of a state are [config keys](keys.md).\n",
    ...sectionsOf("src/policy/limits.ts", LIMITS),
    ...sectionsOf("src/shell/limits.ts", SHELL_LIMITS),
  ].join("\n");
}
