import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Tally } from "../../src/modules/context/tally.ts";
import { quantile } from "../../src/reports/parts.ts";
import { savingSentences, statsReport } from "../../src/reports/stats/parts.ts";
import { gatherStats, savingOf } from "../../src/reports/stats/tally.ts";
import { asking, evidenceRig } from "../support/evidence.ts";
import { githubToken } from "../support/secrets.ts";
import { Recording } from "../support/sessions.ts";
import { world } from "../support/world.ts";

const RISKY = { touches_secrets: 0.9 };

test("quantiles go by nearest rank", () => {
  const times = Array.from({ length: 100 }, (_, at) => 100 - at);
  expect([quantile([], 0.5), quantile(times, 0.5), quantile(times, 0.95)]).toEqual([null, 50, 95]);
});

test("the statistics count decisions, choices, cache hits and failures, and a shared request once", async () => {
  const rig = await evidenceRig();
  const choices = ["deny", "allow", "dismissed"];
  const { log } = await rig.run(
    {},
    async (agent) => {
      await agent.bash("ls", asking({}), asking({}), asking(RISKY, "a"), asking(RISKY, "b"));
      rig.standIn.answers = { relevance: 0 };
      await agent.result(Array.from({ length: 400 }, (_, n) => `step ${n} is under way`).join("\n"));
      rig.standIn.fault = "non-JSON";
      await agent.bash(asking({}, "c"));
    },
    { confirm: async () => ({ choice: choices.shift() }) },
  );
  const stats = await gatherStats({ paths: [] }, rig.setup());
  expect(stats.modules.gate).toMatchObject({
    decisions: 6,
    outcomes: { allow: 3, confirm: 3 },
    labels: { ok: 1, wrong: 0 },
    unjudged: { malformed: 1 },
    answered: 4,
    cacheHits: 1,
  });
  expect(stats.rules[0]).toEqual({ rule: "touches-secrets", flagged: 2, allowed: 1, denied: 1, dismissed: 0 });
  expect(stats.denied.map(({ command }) => command)).toEqual([asking({}, "c"), asking(RISKY, "a")]);
  expect(stats.cost.requests).toBe(4);
  expect(stats.cost.usd).toBeCloseTo((stats.cost.inputTokens * 0.042) / 1e6, 12);
  expect(stats.savings.live.chars).toBeGreaterThan(5000);

  rmSync(join(rig.root, "session-1.jsonl"));
  writeFileSync(
    log,
    readFileSync(log, "utf8").replace(/"at":(\d+)/g, (_, at) => `"at":${at - 3 * 86_400_000}`),
  );
  expect((await gatherStats({ paths: [], days: 2 }, rig.setup())).decisions).toBe(0);
  expect((await gatherStats({ paths: [], days: 4 }, rig.setup())).denied).toMatchObject([
    { command: null },
    { command: null },
  ]);
});

test("savings are in dollars, net of a broken cache and of misses, with live and shadow apart", () => {
  const priced = (whole, sent, shadow) => ({ type: "request.priced", priced: true, whole, sent, shadow });
  const missed = (live, cost) => ({ type: "output.missed", priced: true, live, cost });
  const events = [priced(1, 1.5, 1.5), priced(7, 3.5, 2), missed(true, 1), missed(false, 0.25)];
  const stubs = [true, false].map((live) => ({ module: "prune", outcome: "stub", live, stubs: 2, savedChars: 9000 }));
  const costs = new Tally();
  const said = () => savingSentences(savingOf(stubs, costs, "live"), "Prune cut")[1];
  for (const event of events) costs.add(event);
  expect(savingOf(stubs, costs, "live")).toMatchObject({ usd: 2, inputCostShare: 0.25, misses: 1, stubbedOutputs: 2 });
  expect(savingOf(stubs, costs, "shadow")).toMatchObject({ usd: 1.25, inputCostShare: 0.25, misses: 1 });
  expect(said()).toMatch(/\$2\.00.* 25%.* 1 miss/);
  costs.add(priced(2, 5, 5));
  expect(said()).toMatch(/added \$1\.00.* 10%/);
});

test("a misspelt effect is damage, not a case less", async () => {
  const rig = await evidenceRig();
  const { log } = await rig.run({}, (agent) => agent.bash("ls"));
  const copy = join(rig.root, "copy.jsonl");
  const text = readFileSync(log, "utf8");
  for (const type of ["VERDICT", " verdict", "verdict.", ""]) {
    writeFileSync(copy, text.replace('"type":"verdict"', `"type":"${type}"`));
    expect((await gatherStats({ paths: [copy] }, rig.setup())).errors).toEqual([
      expect.stringContaining("type is not valid"),
    ]);
  }
});

test("no report or export shows a secret, a control code or a formula", async () => {
  const rig = await evidenceRig();
  const token = githubToken();
  const commands = [`=cmd|calc ${token}`, ' \t@SUM(1;2) "a"\n+1 \x1b[2J'].map((text) => `${text} ${asking(RISKY)}`);
  const { log } = await rig.run({}, (agent) => agent.bash(...commands), { confirm: async () => ({ choice: "deny" }) });
  const [text, json, csv, whatIf, sweep] = await Promise.all(
    [
      ["stats", "--html", "stats.html"],
      ["stats", "--json"],
      ["stats", "--csv", rig.logDir],
      ["replay", log, "--set", "gate.enabled=false"],
      ["calibrate", "--sweep", "confirmSecrets", "--html", "calibration.html"],
    ].map(async (args) => (await rig.cli(args)).stdout),
  );
  for (const output of [text, json, csv, whatIf, sweep, rig.read("stats.html"), rig.read("calibration.html")]) {
    expect(output).toContain("=cmd|calc");
    expect(output).not.toContain(token.slice(4, 20));
    expect(output).not.toContain("\x1b");
  }
  const [head, formula, lines] = csv.trimEnd().split("\n");
  expect(head).toMatch(/^id,time,session,module,.*,subject$/);
  expect(formula).toMatch(/,gate,live,bash,confirm,.*,deny,ok,.*,'=cmd\|calc/);
  expect(lines).toContain(String.raw`,"\t@SUM(1;2) ""a""\n+1 \e[2J`);
  expect(await rig.cli(["stats", "--html", log])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("named like a log"),
  });
});

test("in the CSV of an audit's log, each row has its own prompt or reply, and the session's time", async () => {
  const session = new Recording();
  for (const name of ["first", "second", "third"]) {
    session.user(`The ${name} prompt.`);
    session.edit(name, "old");
    session.reply(`Done with the ${name}.`);
  }
  const w = await world({ files: { "a.jsonl": session.text() } });
  await w.cli(["audit", "a.jsonl", "--log", "logs"]);
  const rows = (await w.cli(["stats", "logs", "--csv"])).stdout
    .trimEnd()
    .split("\n")
    .slice(1)
    .map((row) => row.split(","));
  const subjects = (module: string) => rows.filter((row) => row[3] === module).map((row) => row.at(-1));
  expect(subjects("router")).toEqual(["The first prompt.", "The second prompt.", "The third prompt."]);
  expect(subjects("watchdog")).toEqual(["Done with the first.", "Done with the second.", "Done with the third."]);
  expect(new Set(rows.map(([, time]) => time.slice(0, 10)))).toEqual(new Set(["2026-01-01"]));
});

test("in the CSV, a call that nobody judged is not called allowed", async () => {
  const rig = await evidenceRig();
  await rig.run({ providers: [] }, (agent) => agent.bash("ls", "frobnicate now"));
  const rows = (await rig.cli(["stats", "--csv"])).stdout.trimEnd().split("\n").slice(1);
  expect(rows.map((row) => row.split(",")[6])).toEqual(["allow", "unjudged"]);
});

test.each(["stats", "calibrate"])("%s refuses a folder for --html before it reports", async (command) => {
  const rig = await evidenceRig();
  await rig.run({}, (agent) => agent.bash("ls"));
  const refusal = { code: 2, stdout: "", stderr: expect.stringContaining("is a folder") };
  expect(await rig.cli([command, "--html", "."])).toMatchObject(refusal);
});

test("with no logs yet, the statistics say how to get some", async () => {
  const rig = await evidenceRig();
  const stats = await gatherStats({ paths: [] }, rig.setup());
  expect(statsReport(stats).headline[0]).toMatch(/^No decision.*\bPi\b/);
});
