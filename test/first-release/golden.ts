import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { CHECKOUT, filesIn, readJsonLines, type Sandbox, writeFiles } from "../support/sandbox.ts";
import { RECORDED_HOME } from "./usage.ts";

export const GOLDEN = join(CHECKOUT, "test/golden/first-release");

export const rowsOf = (name: string) => readJsonLines(join(GOLDEN, `${name}.jsonl`));

/** Puts what the first release stored into a sandbox, as if it had run there. */
export function inherit({ agentDir, home }: Pick<Sandbox, "agentDir" | "home">): void {
  const folder = join(GOLDEN, "agent");
  for (const file of filesIn(folder))
    writeFiles(agentDir, { [relative(folder, file)]: readFileSync(file, "utf8").replaceAll(RECORDED_HOME, home) });
}
