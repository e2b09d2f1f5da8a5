// What the gate says of each case. `test/shell/runners.real.test.ts` runs the same cases with the real tools.
import { expect, onTestFinished, test } from "vitest";
import { analyseCommand, NO_POLICY } from "../../src/workspace/tasks/analyser.ts";
import { makeSandbox } from "../support/sandbox.ts";
import { RUNNER_CASES } from "../support/task-runners.ts";

const OUTCOMES = { read: "confirm", spared: "allow", unknown: "unknown" };

test.each(RUNNER_CASES)("$command is $is in $files", ({ command, files, is }) => {
  const { cwd, home, agentDir, write, remove } = makeSandbox();
  onTestFinished(remove);
  write(files);
  expect(analyseCommand(command, { cwd, root: cwd, home, agentDir }, NO_POLICY).outcome).toBe(OUTCOMES[is]);
});
