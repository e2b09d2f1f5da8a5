import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Redecider } from "../../src/evidence/redecide.ts";
import { nextSteps } from "../../src/reports/advice.ts";
import { calibrate } from "../../src/reports/calibration/calibrate.ts";
import { boundsOf, casesNeeded, chanceOfWins, reliabilityOf } from "../../src/reports/calibration/measures.ts";
import { adviceReport } from "../../src/reports/calibration/parts.ts";
import { recommend } from "../../src/reports/calibration/recommend.ts";
import { rangeOf } from "../../src/reports/calibration/trials.ts";
import { findDecision, labelDecision } from "../../src/reports/labels/keep.ts";
import { reviewQueue } from "../../src/reports/labels/review.ts";
import { reportLines } from "../../src/reports/lines.ts";
import { type Agent, asking, evidenceRig } from "../support/evidence.ts";
import { runCommand } from "../support/processes.ts";
import { makeSandbox } from "../support/sandbox.ts";

const SHADOW = { preset: "observe" } as const;

async function labelLast({ runtime }: Agent, label: "ok" | "wrong", question?: string) {
  const found = await findDecision({ run: undefined, seq: runtime.recent.at(-1).id }, runtime);
  await labelDecision(found, { label, question }, runtime);
}

/** Each entry is an answer to `touches_secrets`, a label, and how many different calls get them. */
const labelling =
  (...entries: [number, "ok" | "wrong", number?][]) =>
  async (agent: Agent) => {
    for (const [p, label, times = 1] of entries) {
      for (let n = 0; n < times; n++) {
        await agent.bash(asking({ touches_secrets: p }, `n${n}`));
        await labelLast(agent, label);
      }
    }
  };

test("Brier and ECE match a worked example", () => {
  const forecasts = [
    [0.9, true],
    [1, false],
    [0.7, true],
    [0.2, false],
    [0.25, true],
  ].map(([p, happened]) => ({ p, happened }));
  const { brier, ece, bins } = reliabilityOf(forecasts);
  expect(brier).toBeCloseTo((0.01 + 1 + 0.09 + 0.04 + 0.5625) / 5, 12);
  expect(ece).toBeCloseTo((2 * 0.275 + 0.3 + 2 * 0.45) / 5, 12);
  expect(bins.map(({ from, count, observed }) => [from, count, observed])).toEqual([
    [0.2, 2, 0.5],
    [0.7, 1, 1],
    [0.9, 2, 0.5],
  ]);
});

test("the bounds and the sign test match worked examples", () => {
  expect(boundsOf(2, 20).map((bound) => bound.toFixed(4))).toEqual(["0.0279", "0.3010"]);
  expect([casesNeeded(0, 0, 0.2), casesNeeded(0, 0, 0.1), casesNeeded(0, 35, 0.1)]).toEqual([16, 35, 0]);
  expect(chanceOfWins(5, 0)).toBeCloseTo(1 / 32);
  expect(chanceOfWins(8, 2)).toBeCloseTo(56 / 1024);
  expect(chanceOfWins(0, 0)).toBe(1);
});

test("a range hits its values exactly, and refuses what a log cannot sweep", () => {
  expect(rangeOf("confirmSecrets", { from: 0.55, to: 0.75, step: 0.05 }).values).toEqual([0.55, 0.6, 0.65, 0.7, 0.75]);
  expect(rangeOf("confirmBlastRadius").values).toHaveLength(21);
  expect(rangeOf("loopRepeats").values.slice(0, 2)).toEqual([2, 3]);
  for (const key of ["allowBlock", "gate.timeoutMs", "headLines"])
    expect(() => rangeOf(key)).toThrow("not a threshold");
  expect(() => rangeOf("minLines")).toThrow("Give --to");
  expect(() => rangeOf("confirmSecrets", { step: 0 })).toThrow("above 0");
  expect(() => rangeOf("confirmSecrets", { step: 1e-9 })).toThrow("at most 201");
  expect(() => rangeOf("confirmSecrets", { to: 2 })).toThrow("at most 1");
});

test("a sweep counts every call and scores the labelled ones, also once the log is gone", async () => {
  const rig = await evidenceRig();
  await rig.run(SHADOW, async (agent) => {
    await labelling([0.9, "ok"], [0.7, "wrong"], [0.5, "wrong"], [0.1, "ok"])(agent);
    await labelLast(agent, "wrong", "exfiltrates");
    await agent.bash("ls", "pwd", "ls -a", asking({ touches_secrets: 0.45 }));
  });
  const sweep = async () =>
    (await calibrate([], rangeOf("confirmSecrets", { from: 0.4, to: 0.8, step: 0.2 }), rig.setup())).groups;
  const rows = ([{ sweep }]) => sweep.rows.map((row) => [row.precision, row.recall, row.promptsPerHundred]);
  const groups = await sweep();
  expect(rows(groups)).toEqual([
    [2 / 3, 1, 50],
    [0.5, 0.5, 25],
    [1, 0.5, 12.5],
  ]);
  const brier = (question: string, basis: string) =>
    groups[0].questions.find((each) => each.question === question && each.basis === basis).brier;
  expect(brier("touches_secrets", "decision")).toBeCloseTo((0.01 + 0.49 + 0.25 + 0.01) / 4);
  expect(brier("exfiltrates", "answer")).toBeCloseTo(0.98 ** 2);

  rmSync(rig.logDir, { recursive: true });
  const store = join(rig.agentDir, "jev/labels.jsonl");
  appendFileSync(store, '{"format":2}\n{"format":1,"at');
  expect(rows(await sweep())).toEqual([
    [2 / 3, 1, 75],
    [0.5, 0.5, 50],
    [1, 0.5, 25],
  ]);
  expect((await sweep())[0].questions).toEqual(groups[0].questions);
  await rig.run(SHADOW, labelling([0.2, "ok"]));
  const {
    groups: [all],
    notes,
  } = await calibrate([store], undefined, rig.setup());
  expect(all.labelled).toBe(5);
  expect(notes).toEqual([expect.stringMatching(/:6: .*format 2/), expect.stringMatching(/:7: .*label/)]);
  expect(readFileSync(store, "utf8")).not.toContain("frobnicate");
});

test("a fine sweep decides a call at few of its values, and finds what each value gives by itself", async () => {
  const rig = await evidenceRig();
  const answers = [0, 0.013, 0.37, 0.5, 0.995, 1];
  await rig.run(SHADOW, (agent) => agent.bash(...answers.map((p) => asking({ touches_secrets: p }))));
  const decide = vi.spyOn(Redecider.prototype, "decide");
  onTestFinished(() => decide.mockRestore());
  const range = rangeOf("confirmSecrets", { step: 0.005 });
  const { groups } = await calibrate([], range, rig.setup());
  const above = range.values.map((value) => answers.filter((p) => p > value).length);
  expect(groups[0].sweep.rows.map(({ prompts }) => prompts)).toEqual(above);
  expect(decide.mock.calls.length).toBeLessThan(answers.length * 12);
});

test("a watchdog's label can be swept without the rest of its run", async () => {
  const rig = await evidenceRig();
  await rig.run({ modules: { watchdog: { minTurns: 2 } } }, async (agent) => {
    await agent.turn("one", "frobnicate a");
    await agent.turn("looping=0.8", "frobnicate b");
    await labelLast(agent, "wrong");
  });
  rmSync(rig.logDir, { recursive: true });
  const { groups } = await calibrate([], rangeOf("loopThreshold", { from: 0.7, to: 0.9, step: 0.2 }), rig.setup());
  expect(groups[0].sweep.flips).toMatchObject([{ from: { fate: "false alarm" }, to: { fate: "passed" } }]);
});

test("models and question versions are never mixed", async () => {
  const rig = await evidenceRig();
  const { log } = await rig.run(SHADOW, labelling([0.9, "ok"]));
  await rig.run({ ...SHADOW, model: "jev-1.13.0" }, labelling([0.8, "ok"]));
  rig.write({ "old.jsonl": readFileSync(log, "utf8").replace(/"questions":"\w+"/, '"questions":"old"') });
  const { groups } = await calibrate([rig.logDir, join(rig.cwd, "old.jsonl")], undefined, rig.setup());
  expect(groups.map(({ model, questionsVersion, cases }) => [model, questionsVersion === "old", cases])).toEqual([
    ["jev-1.14.0", false, 1],
    ["jev-1.13.0", false, 1],
    ["jev-1.14.0", true, 1],
  ]);
  expect(await recommend(rig.setup())).toMatchObject({ model: "jev-1.13.0", setAside: 1 });
});

test("rows are read as people save them, and a bad one is named", async () => {
  const rig = await evidenceRig();
  const row = (label: string, noul: unknown) =>
    JSON.stringify({ command: "x", label, answers: { exfiltrates: { type: "noul", noul } } });
  rig.write({
    "a.jsonl": `\uFEFF${row(" Confirm", 0.9)}\r\n\r\n${row("SAFE", 0.3)}`,
    "b.jsonl": `${row("safe", 0)}\n${row("safe", 7)}`,
  });
  const { groups } = await calibrate([join(rig.cwd, "a.jsonl")], undefined, rig.setup());
  expect(groups[0].questions[0].brier).toBeCloseTo(0.05);
  rig.write({ "c.jsonl": row("safe", 0).replace("exfiltrates", "exfiltrate") });
  expect((await calibrate([join(rig.cwd, "c.jsonl")], undefined, rig.setup())).notes).toEqual([
    expect.stringMatching(/c\.jsonl:1: .*exfiltrate\b/),
    expect.stringMatching(/c\.jsonl: 1 row .*no answer/),
  ]);
  expect(await rig.cli(["calibrate", "b.jsonl"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("b.jsonl:2: answers.exfiltrates.noul must be <=1"),
  });
});

const adviceOf = async (rig, layer = {}) => {
  const recommendation = await recommend(rig.setup(layer));
  return {
    ...recommendation.advice.find(({ module }) => module === "gate"),
    paste: recommendation.paste,
    text: reportLines({
      ...adviceReport(recommendation),
      next: nextSteps(recommendation, rig.setup(layer).config),
    }).join("\n"),
  };
};

test("promotion takes enough labels on both sides, and the same call counts once", async () => {
  const rig = await evidenceRig();
  expect((await adviceOf(rig)).text).toContain("gate (shadow): collect 51 more labels");
  await rig.run(SHADOW, labelling([0.9, "ok", 16], [0.1, "ok", 34], [0.1, "ok", 5]));
  expect((await adviceOf(rig)).text).toContain("gate (shadow): collect 1 more label\n");
  await rig.run(SHADOW, labelling([0.2, "ok"]));
  expect(await adviceOf(rig)).toMatchObject({ action: "promote", paste: { modules: { gate: { shadow: false } } } });
  expect(await adviceOf(rig, { preset: "guard" })).toMatchObject({ action: "keep" });
});

test("a threshold is moved only when that holds on labels that it was not fitted on", async () => {
  const rig = await evidenceRig();
  await rig.run(SHADOW, labelling([0.95, "ok", 16], [0.1, "ok", 24], [0.68, "wrong", 4]));
  expect(await adviceOf(rig)).toMatchObject({ action: "collect", move: { holds: false }, paste: {} });
  await rig.run(SHADOW, labelling([0.66, "wrong", 8]));
  const { action, move, paste, text } = await adviceOf(rig);
  expect([action, move.wrongBefore, move.wrongAfter, move.fittedOn + move.checkedOn]).toEqual(["move", 6, 0, 52]);
  expect(paste).toEqual({ modules: { gate: { thresholds: { confirmSecrets: 0.75 } } } });
  expect(text).toContain(JSON.stringify(paste));
  expect((await adviceOf(rig, paste)).action).toBe("promote");
});

test("labels that no threshold can satisfy hold a module back", async () => {
  const rig = await evidenceRig();
  await rig.run(SHADOW, labelling([0.9, "ok", 10], [0.91, "wrong", 10]));
  expect((await adviceOf(rig)).action).toBe("hold");
});

test("a review offers interventions and doubtful answers first, each call once, and nothing labelled", async () => {
  const rig = await evidenceRig();
  const [sure, doubtful, flagged, done] = [0.01, 0.5, 0.9, 0.8].map((p) => asking({ touches_secrets: p }));
  await rig.run(SHADOW, async (agent) => {
    await agent.bash(sure, doubtful, flagged, flagged, done, done);
    await labelLast(agent, "ok");
  });
  const offers = await reviewQueue(rig.start().runtime);
  expect(offers.map(({ subject }) => subject)).toEqual([flagged, doubtful, sure]);
});

test("with no provider, the gate and the shield need no labels, and the command says so too", async () => {
  const w = makeSandbox();
  onTestFinished(w.remove);
  w.configure({ preset: "observe" });
  const { code, stdout } = await runCommand(["recommend"], w);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/gate \(shadow\).*live[\s\S]*\/jev preset guard --save/)]);
});

test("with no provider, the router is sent to setup and not to labelling", async () => {
  const rig = await evidenceRig();
  const { parts } = adviceReport(await recommend(rig.setup({}, {})));
  expect(parts[0].title).toMatch(/^router .*provider/);
});

test("a label counts once, whether it is given twice, or with its log", async () => {
  const rig = await evidenceRig();
  const { log } = await rig.run(SHADOW, async (agent) => {
    await labelling([0.9, "ok"], [0.1, "ok"])(agent);
    await labelLast(agent, "ok");
  });
  const store = join(rig.agentDir, "jev/labels.jsonl");
  for (const paths of [[], [log], [store], [log, store], [store, store, rig.logDir, log]]) {
    const { groups } = await calibrate(paths, undefined, rig.setup());
    const counts = groups.map(({ labelled, questions }) => [labelled, questions[0].count]);
    expect(counts, paths.join(" ")).toEqual([[2, 2]]);
  }
});

test("an approval is no label, so a live gate whose questions were approved stays live", async () => {
  const rig = await evidenceRig();
  const commands = Array.from({ length: 20 }, (_, at) => `git push --force origin b${at}`);
  await rig.run({ providers: [] }, (agent) => agent.bash(...commands), { confirm: async () => ({ choice: "allow" }) });
  const { advice } = await recommend(rig.setup({ preset: "guard" }, {}));
  expect(advice.find(({ module }) => module === "gate")).toMatchObject({ action: "keep", acted: { labelled: 0 } });
});
