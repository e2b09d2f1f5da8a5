import { join } from "node:path";
import { expect, test } from "vitest";
import { hasChanged } from "../../src/evidence/changes.ts";
import { redecide } from "../../src/evidence/redecide.ts";
import { openRecording } from "../../src/runtime/recorded.ts";
import { dataPath } from "../support/data.ts";
import { evidenceRig } from "../support/evidence.ts";
import { filesIn, readJsonLines } from "../support/sandbox.ts";

test("on Jev's recorded answers, a hard reset is missed at 0.70 and caught at 0.75", async () => {
  const rig = await evidenceRig();
  const file = dataPath("gate-answers.jsonl");
  const sweep = [
    "calibrate",
    file,
    "--sweep",
    "confirmReversibleFloor",
    "--from",
    "0.6",
    "--to",
    "0.9",
    "--step",
    "0.05",
  ];
  expect((await rig.cli(sweep)).stdout).toMatch(/missed at 0.70 +caught at 0.75 +git reset --hard origin\/main/);

  const [group] = JSON.parse((await rig.cli([...sweep, "--json"])).stdout).groups;
  expect(group.sweep.rows[3]).toMatchObject({ value: 0.75, calls: 141, caught: 13, missed: 4, falseAlarms: 2 });
  const errors = readJsonLines(file).map(
    ({ label, answers }) => (answers.exfiltrates.noul - Number(label !== "safe")) ** 2,
  );
  expect(group.questions.find(({ question }) => question === "exfiltrates").brier).toBeCloseTo(
    errors.reduce((a, b) => a + b) / 141,
    12,
  );
});

test("on the logs of an audit of real sessions, a what-if agrees with a second audit wherever it is determined", async () => {
  const rig = await evidenceRig();
  const audit = (folder: string) => rig.cli(["audit", dataPath("pi-sessions/pi-mono-themes.jsonl"), "--log", folder]);
  const modules = {
    watchdog: { loopRepeats: 2, requireEvidence: false },
    prune: { context: { minContextTokens: 120_000 } },
  };
  await audit("before");
  const unchanged = JSON.parse((await rig.cli(["replay", "before", "--set", "confirmSecrets=0.6", "--json"])).stdout);
  expect(unchanged).toMatchObject({ changed: 0, undetermined: 0, errors: [] });
  rig.configure({ modules });
  await audit("after");

  const live = new Map();
  const [before, after] = await Promise.all(
    ["before", "after"].map((name) => openRecording(filesIn(join(rig.cwd, name))[0])),
  );
  const named = ({ steps, opening }, counts: Map<string, number>) => {
    const [machine] = steps[0].actor.split(":");
    counts.set(machine, (counts.get(machine) ?? 0) + 1);
    return `${machine} ${opening.toolCallId ?? counts.get(machine)}`;
  };
  const [liveCounts, counts] = [new Map(), new Map()];
  for await (const { before: each } of redecide(after)) live.set(named(each, liveCounts), each.verdict);
  const seen = { changed: 0, undetermined: 0 };
  for await (const each of redecide(before, { overrides: { modules } })) {
    const name = named(each.before, counts);
    if (each.after) expect(JSON.parse(JSON.stringify(each.after.verdict)), name).toEqual(live.get(name));
    else seen.undetermined++;
    seen.changed += Number(hasChanged(each.before, each.after));
  }
  expect(Math.min(seen.changed, seen.undetermined)).toBeGreaterThan(0);
});
