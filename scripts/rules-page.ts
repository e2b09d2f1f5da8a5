import type { Rule } from "../src/shell/analysis.ts";
import { PACKS } from "../src/shell/rules/index.ts";
import { code, table } from "./markdown.ts";

const HEAD = ["Rule", "Reason", "Fires on", "Not on", "Safer"];

function rowOf([id, { blocks, reason, hits, misses, alternative }]: [string, Rule]): string[] {
  return [code(id) + (blocks ? " (block)" : ""), reason, code(hits[0]), code(misses[0]), code(alternative)];
}

/** docs/rules.md. */
export function rulesPage(): string {
  return [
    "# Built-in rules\n",
    "Generated from `src/shell/rules` by `npm run generate`. These are [the gate's](gate.md) local rules. All are on by default, and ask you unless they are marked as a block. To switch one off or add one, see [your own rules](orders.md#deny-or-allow-a-command).\n",
    ...Object.entries(PACKS).map(([title, pack]) => `## ${title}\n\n${table(HEAD, Object.entries(pack).map(rowOf))}\n`),
  ].join("\n");
}
