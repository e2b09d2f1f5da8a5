import { readFileSync } from "node:fs";
import type { Outcome, Rule } from "../src/shell/analysis.ts";
import { analyseCommand, NO_POLICY } from "../src/shell/index.ts";
import { PACKS } from "../src/shell/rules/index.ts";
import { table } from "./markdown.ts";

const PLACE = { cwd: "/home/dev/app", root: "/home/dev/app", home: "/home/dev", agentDir: "/home/dev/.pi/agent" };
const OUTCOMES: readonly Outcome[] = ["allow", "unknown", "confirm", "block"];

const read = (file: string): string => readFileSync(new URL(`../${file}`, import.meta.url), "utf8");
const code = (text = ""): string => (text ? `\`${text}\`` : "");

function accuracy(): string {
  const labelled = read("fixtures/commands.jsonl")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const rows = ["safe", "confirm", "dangerous"].map((wanted) => {
    const outcomes = labelled
      .filter(({ label }) => label === wanted)
      .map(({ command }) => analyseCommand(command, PLACE, NO_POLICY).outcome);
    return [
      wanted,
      outcomes.length,
      ...OUTCOMES.map((outcome) => outcomes.filter((each) => each === outcome).length),
    ].map(String);
  });
  return table(["Label", "Commands", ...OUTCOMES.map(code)], rows);
}

function rowOf({ id, blocks, reason, hits, misses, alternative }: Rule): string[] {
  return [code(id) + (blocks ? " (block)" : ""), reason, code(hits[0]), code(misses[0]), code(alternative)];
}

function rules(): string {
  const head = ["Rule", "Reason", "Fires on", "Not on", "Safer"];
  return PACKS.map((pack) => `### ${pack.title}\n\n${table(head, pack.rules.map(rowOf))}`).join("\n\n");
}

/** docs/gate.md, with what stands between its `generated` comments made afresh from the rules. */
export function gatePage(): string {
  const parts: Record<string, () => string> = { accuracy, rules };
  return read("docs/gate.md").replace(
    /(<!-- generated: (\w+) -->\n)[\s\S]*?(<!-- end -->)/g,
    (_, start, name, end) => `${start}\n${parts[name]?.()}\n\n${end}`,
  );
}
