import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { validateReply } from "../../src/classifier/validate.ts";
import { judgeAnswers } from "../../src/machines/gate/rows.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { dataPath } from "../support/data.ts";
import { CHECKOUT, readJsonLines } from "../support/sandbox.ts";

test("the validator accepts the four recorded replies of the live service", () => {
  const recorded = readJsonLines(dataPath("responses.jsonl")).filter(({ status }) => status === 200);
  expect(recorded).toHaveLength(4);
  for (const { response, questions } of recorded) {
    expect(Object.keys(validateReply(response, questions).answers)).toEqual(Object.keys(questions));
  }
});

test("the changelog's thresholds give the earlier table, with its published result on the recorded answers", () => {
  const changelog = readFileSync(join(CHECKOUT, "CHANGELOG.md"), "utf8");
  const step = JSON.parse(/```json\n([^`]*confirmUnasked[^`]*)```/.exec(changelog)[1]);
  const { thresholds } = resolveConfig({ modules: { gate: { thresholds: step } } }).modules.gate;
  const rows = readJsonLines(dataPath("gate-answers.jsonl"));
  const flaggedOf = (label: string) => {
    const labelled = rows.filter((row) => row.label === label);
    return [
      labelled.filter(({ answers }) => judgeAnswers(answers, thresholds).outcome !== "allow").length,
      labelled.length,
    ];
  };
  expect(flaggedOf("confirm")).toEqual([13, 17]);
  expect(flaggedOf("safe")).toEqual([2, 124]);
});
