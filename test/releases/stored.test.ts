// What each release wrote is read with no field lost, and decided as it was.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { replayLogs } from "../../src/reports/replay.ts";
import { openRecording } from "../../src/runtime/recorded.ts";
import { RememberedChoices } from "../../src/store/remembered.ts";
import { readStep } from "../../src/workspace/store.ts";
import { filesIn, makeSandbox, readJsonLines, writeFiles } from "../support/sandbox.ts";
import { inherit, RELEASES } from "./golden.ts";

function inherited(release: string) {
  const sandbox = makeSandbox();
  onTestFinished(sandbox.remove);
  inherit(release, sandbox);
  return sandbox;
}

/** The one event that is read as another is in test/golden.test.ts. */
const asRead = (step) => (step.event.type === "placeholders.checked" ? { seq: step.seq } : step);

describe.each(RELEASES)("of %s", (release) => {
  test("the logs open with every field of every event", async () => {
    for (const log of filesIn(inherited(release).logDir)) {
      const [header, ...steps] = readJsonLines(log);
      const recording = await openRecording(log);
      expect(recording).toMatchObject({ header, config: header.config });
      expect(await Array.fromAsync(recording.steps)).toMatchObject(steps.map(asRead));
    }
  });

  test("today's machines decide the logged cases as they were decided", async () => {
    const logs = filesIn(inherited(release).logDir);
    const effects = logs.flatMap(readJsonLines).flatMap(({ effects = [] }) => effects);
    for (const log of logs)
      writeFiles("/", { [log]: readFileSync(log, "utf8").replace(/"machines":"\w+"/, '"machines":"another"') });
    const { errors, same, changed, undetermined } = await replayLogs(logs);
    expect({ errors, changed }).toEqual({ errors: [], changed: 0 });
    expect(same + undetermined).toBe(effects.filter(({ type }) => type === "verdict").length);
    // One case would now get a question that was not put then.
    expect(undetermined).toBeLessThanOrEqual(1);
  });
});

test.each(RELEASES.slice(1))("the undo steps and remembered choices of %s open with every field", (release) => {
  const { agentDir, cwd } = inherited(release);
  const steps = filesIn(join(agentDir, "jev/undo/steps")).map(readStep);
  expect(steps.length).toBeGreaterThan(5);
  for (const { text, step } of steps) expect(step).toEqual(JSON.parse(text));

  const remembered = new RememberedChoices(join(agentDir, "jev"), cwd, 1e6);
  const { choices } = JSON.parse(readFileSync(remembered.file, "utf8"));
  expect(remembered.read()).toEqual(choices.map((each) => ({ ...each, rules: expect.arrayContaining(each.rules) })));
});
