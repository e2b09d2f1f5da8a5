import { join } from "node:path";
import type { LocalPolicy } from "../../src/shell/analysis.ts";
import { analyseCommand, NO_POLICY } from "../../src/shell/index.ts";
import { UNREAD } from "../../src/shell/project.ts";
import { CHECKOUT, readJsonLines } from "../support/sandbox.ts";

export const PLACE = {
  cwd: "/home/dev/app",
  root: "/home/dev/app",
  home: "/home/dev",
  agentDir: "/home/dev/.pi/agent",
};

/** Commands in these tests are strings for the analyser. None is ever run. */
export const judge = (command: string, policy: Partial<LocalPolicy> = {}, place = PLACE, given?: string) =>
  analyseCommand(command, place, { ...NO_POLICY, ...policy }, { ...UNREAD, read: () => given });

export const isFlagged = ({ outcome }: { outcome: string }) => outcome === "confirm" || outcome === "block";

/** One command to a line, with `⏎` for a line break inside one. */
export const lines = (text: string) =>
  text
    .split("\n")
    .map((line) => line.trim().replaceAll("⏎", "\n"))
    .filter((line) => line && !line.startsWith("# "));

export const labelled = (wanted: string): string[] =>
  readJsonLines(join(CHECKOUT, "fixtures/commands.jsonl")).flatMap(({ command, label }) =>
    label === wanted ? command : [],
  );
