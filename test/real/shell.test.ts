import { expect, test } from "vitest";
import { recordedCommands } from "../../bench/shell.ts";
import { analyseCommand, NO_POLICY } from "../../src/shell/index.ts";
import { isFlagged } from "../shell/judge.ts";
import { dataPath } from "../support/data.ts";

test("local rules settle the commands of real sessions, and seldom interrupt", () => {
  const verdicts = recordedCommands(dataPath("")).map(({ command, place }) =>
    analyseCommand(command, place, NO_POLICY),
  );
  expect(verdicts).toHaveLength(398);
  expect(verdicts.filter(({ outcome }) => outcome === "allow").length / verdicts.length).toBeGreaterThanOrEqual(0.9);
  expect(verdicts.filter(isFlagged).length).toBeLessThanOrEqual(5);
});
