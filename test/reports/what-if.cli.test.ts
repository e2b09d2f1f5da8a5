import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { configUnder, isUnseen } from "../../src/evidence/policy.ts";
import { redecide } from "../../src/evidence/redecide.ts";
import { merge } from "../../src/policy/layers.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { knownKeys, shapeAt, unwrapped } from "../../src/policy/shape.ts";
import { keyNamed, readOverrides } from "../../src/reports/what-if/overrides.ts";
import { askWhatIf } from "../../src/reports/what-if/report.ts";
import { openRecording } from "../../src/runtime/recorded.ts";
import { type Agent, asking, evidenceRig } from "../support/evidence.ts";
import { CHECKOUT, filesIn } from "../support/sandbox.ts";

const gate = (settings) => ({ modules: { gate: settings } });
const secrets = (p: number, name?: string) => asking({ touches_secrets: p }, name);
const replying = (choice) => ({ confirm: async () => ({ choice }) });
const plain = (value) => JSON.parse(JSON.stringify(value));

async function day(agent: Agent) {
  await agent.bash("ls", "git reset --hard", ...[0.1, 0.5, 0.6, 0.61, 0.75, 0.9].map((p) => secrets(p)));
  await agent.bash(asking({ unverified_code: 0.95 }), asking({ blast_radius: 1, reversible: 0.71, regenerable: 0.1 }));
  for (const p of [0.2, 0.6, 0.8]) await agent.result(`A page with enough text to be sent. has_injection=${p}`);
  await agent.result("An inner page with enough text. has_injection=0.8", { id: "outer/1", parentId: "outer" });
  await agent.result("ok", { tool: "codemode", id: "outer" });
  for (let turn = 0; turn < 5; turn++) await agent.turn(["one", "two", "red", "blue", "up"][turn], "frobnicate");
}

test("a what-if gives the verdicts of a live run under the same keys, and counts exactly those that differ", async () => {
  const rig = await evidenceRig();
  const base = { preset: "observe" } as const;
  const policies = [
    [base, {}, 0],
    [{}, gate({ thresholds: { confirmSecrets: 0.8 } }), 2],
    [{}, gate({ thresholds: { confirmSecrets: 0.3, confirmReversibleFloor: 0.7 } }), 3],
    [{}, gate({ withoutUi: "allow-with-log" }), 6],
    [{}, { modules: { shield: { injectionThreshold: 0.5 } } }, 1],
    [{}, { modules: { shield: { injectionThreshold: 0.9 } } }, 3],
    [{}, { modules: { watchdog: { loopRepeats: 4 } } }, 2],
    [base, { preset: "strict" }, 9],
    [{}, base, 10],
  ];
  const logs = new Map();
  for (const [from, overrides, changed] of policies) {
    if (!logs.has(from.preset)) logs.set(from.preset, (await rig.run(from, day)).log);
    const live = await rig.run(merge(from, overrides), day);
    const verdicts = [];
    for await (const { after } of redecide(await openRecording(logs.get(from.preset)), { overrides }))
      verdicts.push(after?.verdict);
    const byModule = (all) =>
      Object.groupBy(plain(all.filter((verdict) => !verdict?.dropped)), (verdict) => verdict?.module);
    expect(byModule(verdicts)).toEqual(byModule(live.decisions.map(({ verdict }) => verdict)));
    expect(await rig.whatIf(logs.get(from.preset), overrides), JSON.stringify(overrides)).toMatchObject({
      changed,
      undetermined: 0,
    });
  }
});

test("a case that needs what was never recorded is undetermined", async () => {
  const rig = await evidenceRig();
  const { log } = await rig.run({}, async (agent) => {
    await agent.bash("ls", secrets(0.1));
    await agent.result("short");
  });
  const because = async (overrides) => Object.entries((await rig.whatIf(log, overrides)).undeterminedBecause);
  const only = (reason: RegExp, cases: number) => [[expect.stringMatching(reason), cases]];
  expect(await because(gate({ classify: "all" }))).toEqual(only(/never recorded/, 1));
  expect(await because({ modules: { shield: { minChars: 1 } } })).toEqual(only(/never recorded/, 1));
  expect(await because({ model: "jev-1.13.0" })).toEqual(only(/\bmodel$/, 1));
  expect(await because(gate({ timeoutMs: 1 }))).toEqual(only(/modules\.gate\.timeoutMs/, 1));
  expect(await because(gate({ timeoutMs: 60_000 }))).toEqual([]);
  expect(await because(gate({ customRules: [{ outcome: "block", pattern: "ls" }] }))).toEqual(
    only(/modules\.gate\.customRules/, 2),
  );
});

test("a recorded failure follows the new failure policy, but a longer wait might have been answered", async () => {
  const rig = await evidenceRig();
  rig.standIn.fault = "silence";
  const { log } = await rig.run(gate({ timeoutMs: 200 }), (agent) => agent.bash(secrets(0.1)));
  expect(await rig.whatIf(log, {})).toMatchObject({ same: 1 });
  expect((await rig.whatIf(log, gate({ onFailure: "deny" }))).changes).toMatchObject([
    {
      before: { outcome: "confirm" },
      after: { outcome: "block", unjudged: expect.stringMatching(/^(deadline|busy)$/) },
    },
  ]);
  expect(await rig.whatIf(log, gate({ timeoutMs: 5000 }))).toMatchObject({ undetermined: 1 });
});

test("a dialog that never opened has no reply, and a waiver lasts only if its dialog still opens", async () => {
  const rig = await evidenceRig();
  const work = (agent: Agent) => agent.bash(secrets(0.5), secrets(0.7), secrets(0.7));
  const { log } = await rig.run({}, work, replying("allow-rule"));
  const { changes } = await rig.whatIf(log, gate({ thresholds: { confirmSecrets: 0.8 } }));
  expect(changes.map(({ subject, after }) => [subject, after.outcome, after.choice])).toEqual([
    [secrets(0.7), "allow", undefined],
  ]);

  // Now the first call opens a dialog. Nobody answered it, and the waiver that was given later still holds.
  const stricter = await rig.whatIf(log, gate({ thresholds: { confirmSecrets: 0.4 } }));
  expect(stricter.changes.map(({ subject, after }) => [subject, after.outcome, after.choice])).toEqual([
    [secrets(0.5), "confirm", undefined],
  ]);
});

test("a module that is switched off changes only the cases in which it did something", async () => {
  const rig = await evidenceRig();
  const work = (agent: Agent) => agent.bash("ls", secrets(0.9));
  const { log } = await rig.run({}, work);
  expect(await rig.whatIf(log, gate({ enabled: false }))).toMatchObject({
    same: 1,
    changes: [{ after: { row: "off" } }],
  });
  const off = await rig.run(gate({ enabled: false }), (agent) => agent.result("short"));
  expect((await rig.whatIf(off.log, gate({ enabled: true }))).notes.join()).toContain("the gate was off");
});

test("after an undetermined turn the watchdog's cases are undetermined until the next request", async () => {
  const rig = await evidenceRig();
  const { log } = await rig.run({}, async (agent) => {
    for (const word of ["one", "two", "red"]) await agent.turn(word, `frobnicate ${word}`);
    agent.runtime.conversation.noteRequest("next");
    await agent.turn("blue", "frobnicate");
  });
  expect(await rig.whatIf(log, { modules: { watchdog: { minTurns: 2 } } })).toMatchObject({ same: 2, undetermined: 2 });
});

test("a change of config in mid-run, even in mid-case, is no change in a what-if", async () => {
  const rig = await evidenceRig();
  const { log, decisions } = await rig.run(
    { modules: { watchdog: { minTurns: 0, everyNTurns: 1 } } },
    async (agent) => {
      const { engine } = agent.runtime;
      rig.standIn.answers = () => {
        engine.configure(resolveConfig(engine.config, { modules: { watchdog: { loopThreshold: 0.2 } } }));
        return { looping: 0.5 };
      };
      await agent.turn("one", "frobnicate");
    },
  );
  expect(decisions.find(({ verdict }) => verdict.module === "watchdog").verdict.outcome).toBe("advise");
  expect(await rig.whatIf(log, {})).toMatchObject({ same: 1, changed: 0 });
});

test("--reask sends logged states to the user's own provider, and a failure there is undetermined", async () => {
  const rig = await evidenceRig();
  const work = (agent: Agent) => agent.bash("ls", secrets(0.1));
  const { log } = await rig.run({ telemetry: { logStateContent: true } }, work);
  const bare = await rig.run({}, work);
  writeFileSync(log, readFileSync(log, "utf8").replace(rig.standIn.url, "http://127.0.0.1:9"));
  const reask = (path: string, setup = rig.setup()) =>
    askWhatIf({ paths: [path], overrides: { model: "jev-1.13.0" }, reask: true }, setup);
  rig.standIn.answers = { exfiltrates: 0.9 };
  expect(await reask(log)).toMatchObject({
    same: 1,
    reasked: { requests: 1 },
    changes: [{ after: { row: "exfiltrates" } }],
  });
  expect(rig.standIn.requests.at(-1)).toMatchObject({ model: "jev-1.13.0", state: rig.standIn.requests[0].state });
  expect(Object.keys((await reask(bare.log)).undeterminedBecause).join()).toContain("logStateContent");
  rig.standIn.fault = "non-JSON";
  expect(await reask(log)).toMatchObject({ changed: 0, undetermined: 1 });
  await expect(reask(log, rig.setup({}, {}))).rejects.toThrow("needs a provider");
});

test("the command lists what changes and why, for a log of another version too", async () => {
  const rig = await evidenceRig();
  const { log } = await rig.run({}, (agent) => agent.bash(secrets(0.7)));
  const old = join(rig.root, "old.jsonl");
  writeFileSync(old, readFileSync(log, "utf8").replace(/"machines":"\w+"/, '"machines":"0"'));
  rig.write({ "try.json": '\uFEFF{\r\n// looser\r\n"modules": {"gate": {"thresholds": {"confirmSecrets": 0.8,}}}}' });
  const { code, stdout } = await rig.cli(["replay", old, "--config", "try.json"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /confirm, stopped -> allow +no longer touches-secrets: touches_secrets 0.7 > 0.6 +frobnicate x/,
  );
  expect(stdout).toContain("another machine version");
  const json = await rig.cli(["replay", log, "--set", "confirmSecrets=0.65", "--json"]);
  expect(JSON.parse(json.stdout)).toMatchObject({ same: 1, changed: 0, undetermined: 0 });

  writeFileSync(old, readFileSync(old, "utf8").replace('"module":"gate"', '"module":"gale"'));
  for (const command of [["replay"], ["replay", "--set", "preset=guard"], ["stats"], ["calibrate"]])
    expect(await rig.cli([...command, old])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/old.jsonl:\d+: .*verdict.module/),
    });
});

test("a key may be abbreviated, and a bad key or value says what to write", () => {
  const read = (...set: string[]) => readOverrides({ set }, { cwd: "/", home: "/" }).overrides;
  expect(read("Gate.confirmSecrets= .5", "preset=Guard", "prune.shadow=FALSE", 'skipTools=["a"]')).toEqual({
    preset: "guard",
    modules: { gate: { thresholds: { confirmSecrets: 0.5 }, skipTools: ["a"] }, prune: { shadow: false } },
  });
  expect(keyNamed("enabled")).toEqual(["enabled"]);
  expect(() => read("confidenceFloor=0.1")).toThrow("modules.router.confidenceFloor or modules.gate.thresholds");
  expect(() => read("confirmSecret=0.1")).toThrow("modules.gate.thresholds.confirmSecrets");
  expect(() => read("confirmSecrets=0,5")).toThrow("must be a number");
  expect(() => read("confirmSecrets=")).toThrow("must be a number");
  expect(() => read("confirmSecrets=7")).toThrow("at most 1");
  expect(() => read("confirmSecrets")).toThrow("key=value");
});

test("another preset leaves alone the keys that the user set", () => {
  const logged = resolveConfig({ preset: "guard", modules: { gate: { onFailure: "allow" } } });
  expect(configUnder(logged, { preset: "strict" })).toEqual(
    resolveConfig({ preset: "strict" }, gate({ onFailure: "allow" })),
  );
});

test("every key of a module is read by a machine, or is known to be beyond a what-if", () => {
  const source = filesIn(join(CHECKOUT, "src/machines"))
    .map((file) => readFileSync(file, "utf8"))
    .join();
  const handled = /\.(enabled|shadow|timeoutMs|dialogTimeoutMs|diskCache)$/;
  const unaccounted = knownKeys()
    .filter((path) => path[0] === "modules" && !unwrapped(shapeAt(path)).entries)
    .map((path) => path.join("."))
    .filter((key) => !handled.test(key) && !isUnseen(key))
    .filter((key) => !new RegExp(`\\b${key.split(".").at(-1)}\\b`).test(source));
  expect(unaccounted).toEqual([]);
});
