// What users stored with a release opens whole in every later one. The files under golden/ are never regenerated.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { effectiveConfig, loadConfig } from "../src/policy/load.ts";
import { replayLogs } from "../src/reports/replay.ts";
import { openRecording } from "../src/runtime/recorded.ts";
import { replay } from "../src/runtime/replay.ts";
import { runCommand } from "./support/processes.ts";
import { CHECKOUT, makeSandbox, readJsonLines, writeFiles } from "./support/sandbox.ts";

const golden = (name: string) => join(CHECKOUT, "test/golden", name);
const LOG = golden("log-format-1.jsonl");
const [header, ...steps] = readJsonLines(LOG);
/** The second has undo, placeholders and the session's memory, and calls with a stake, an origin or a stored choice. */
const LOGS = ["log-format-1.jsonl", "log-format-1-undo.jsonl"];

/** What the first log's one event of a type that is no longer written is read as. */
const RESTORED = {
  type: "action.taken",
  action: "rewrite-input",
  by: "placeholders",
  toolCallId: "call_7",
  detail: "1 restored",
};

function sandbox() {
  const made = makeSandbox();
  onTestFinished(made.remove);
  return made;
}

test.each(LOGS)("%s opens with every field of every event", async (name) => {
  const [header, ...steps] = readJsonLines(golden(name));
  const recording = await openRecording(golden(name));
  expect(recording.config).toMatchObject(header.config);
  const asRead = (step) => (step.event.type === "placeholders.checked" ? { ...step, event: RESTORED } : step);
  expect(await Array.fromAsync(recording.steps)).toMatchObject(steps.map(asRead));
});

async function divergencesIn(file: string) {
  const replayed = await Array.fromAsync(replay(await openRecording(file)));
  expect(replayed).toHaveLength(steps.length);
  return replayed.filter(({ diverged }) => diverged).map(({ step, diverged }) => ({ seq: step.seq, diverged }));
}

test("the first replays exactly on today's machines, and would not with one state changed", async () => {
  // Its one follow-up now names the file too.
  const about = [{ verdict: { row: "done-unchecked", about: ["a7d9342b63a36974"] } }];
  expect(await divergencesIn(LOG)).toMatchObject([{ seq: 159, diverged: { effects: about } }]);
  const { write, cwd } = sandbox();
  write({ "log.jsonl": readFileSync(LOG, "utf8").replace('"state":"classifying"', '"state":"idle"') });
  expect(await divergencesIn(join(cwd, "log.jsonl"))).toHaveLength(2);
});

test.each(LOGS)("today's machines decide the cases of %s as they were decided", async (name) => {
  const [header, ...steps] = readJsonLines(golden(name));
  const verdicts = steps.flatMap(({ effects }) => effects.filter(({ type }) => type === "verdict"));
  const { write, cwd } = sandbox();
  write({ "log.jsonl": readFileSync(golden(name), "utf8").replace(header.machines, "another") });
  expect(await replayLogs([join(cwd, "log.jsonl")])).toMatchObject({
    same: verdicts.length,
    changed: 0,
    undetermined: 0,
  });
});

test("labels of format 1 are counted", async () => {
  const w = sandbox();
  writeFiles(w.agentDir, { "jev/labels.jsonl": readFileSync(golden("labels-format-1.jsonl")) });
  const { code, stdout, stderr } = await runCommand(["calibrate", "--json"], w);
  expect([code, stderr]).toEqual([0, ""]);
  expect(stdout).toContain("jev-1.14.0");
});

test("a config that spells out every key of the earliest release still sets each", () => {
  const { write, cwd, home } = sandbox();
  write({ "jev.json": header.config });
  const loaded = loadConfig({ userFile: join(cwd, "jev.json"), env: {}, home });
  expect([loaded.errors, loaded.warnings]).toEqual([[], []]);
  expect(effectiveConfig(loaded)).toMatchObject(header.config);
});
