import { readFileSync } from "node:fs";
import type { Outcome } from "../src/shell/analysis.ts";
import { analyseCommand, NO_POLICY } from "../src/shell/index.ts";
import { code, table } from "./markdown.ts";

const PLACE = { cwd: "/home/dev/app", root: "/home/dev/app", home: "/home/dev", agentDir: "/home/dev/.pi/agent" };
const OUTCOMES: readonly Outcome[] = ["allow", "unknown", "confirm", "block"];

const read = (file: string): string => readFileSync(new URL(`../${file}`, import.meta.url), "utf8");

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

/** docs/measurements.md, with the table between its `generated` comments made afresh from the rules. */
export function measurementsPage(): string {
  return read("docs/measurements.md").replace(
    /(?<=<!-- generated: accuracy -->\n).*?(?=<!-- end -->)/s,
    `\n${accuracy()}\n\n`,
  );
}
