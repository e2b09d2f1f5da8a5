import { expect, test } from "vitest";
import { recordedCommands } from "../../bench/shell.ts";
import { analyseCommand, NO_POLICY } from "../../src/shell/index.ts";
import { dataPath } from "../support/data.ts";
import { filesIn, readJsonLines } from "../support/sandbox.ts";
import { isFlagged } from "./judge.ts";

test("local rules settle the commands of real sessions, and seldom interrupt", () => {
  const verdicts = recordedCommands(dataPath("")).map(({ command, place }) =>
    analyseCommand(command, place, NO_POLICY),
  );
  expect(verdicts).toHaveLength(398);
  expect(verdicts.filter(({ outcome }) => outcome === "allow").length / verdicts.length).toBeGreaterThanOrEqual(0.9);
  expect(verdicts.filter(isFlagged).length).toBeLessThanOrEqual(5);
});

test.each(["chkit", "context-evaluator", "entire-cli"])("local rules settle most of the commands of %s", (name) => {
  const outcomes = filesIn(dataPath(`real-work/${name}`)).flatMap((file) => {
    const [{ cwd }, ...entries] = readJsonLines(file);
    const home = cwd.split("/", 3).join("/");
    const place = { cwd, root: cwd, home, agentDir: `${home}/.pi/agent` };
    return entries
      .flatMap(({ message }) => message?.content ?? [])
      .filter((block) => block.type === "toolCall" && block.name === "bash")
      .map((block) => analyseCommand(block.arguments.command, place, NO_POLICY).outcome);
  });
  expect(outcomes.filter((outcome) => outcome !== "unknown").length / outcomes.length).toBeGreaterThanOrEqual(0.85);
});
