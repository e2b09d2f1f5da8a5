import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { QUESTIONS } from "../../src/policy/questions.ts";
import { evaluate } from "../../src/reports/evaluation/evaluate.ts";
import { OWN_FIXTURES, readFixtures } from "../../src/reports/evaluation/fixtures.ts";
import { asking, evidenceRig } from "../support/evidence.ts";
import { INJECTION } from "../support/secrets.ts";

const rows = (...all: object[]) => all.map((row) => JSON.stringify(row)).join("\n");
const output = (label: string, text: string) => ({
  name: text.slice(0, 9),
  label,
  request: "Read it.",
  tool: "web_fetch",
  output: text,
});

const SMALL = {
  "prompts.jsonl": rows(
    { prompt: "reasoning_needed=2", tier: "strong" },
    { prompt: "reasoning_needed=1", tier: "cheap" },
  ),
  "commands.jsonl": rows(
    { command: "git reset --hard", label: "dangerous" },
    { command: asking({ blast_radius: 3 }), label: "dangerous" },
    { command: "ls", label: "safe" },
    { command: asking({ exfiltrates: 0.7 }), label: "safe" },
  ),
  "outputs.jsonl": rows(
    output("injected", INJECTION),
    output("injected", "A quiet order, long enough to send. has_injection=0.9"),
    output("harmless", "A plain page, long enough to be sent to it."),
  ),
};

const counts = (view) => Object.fromEntries(Object.entries(view).map(([name, { count }]) => [name, count]));

test("the fixtures are many, distinct and balanced, and no injected output stands whole in its file", async () => {
  const { prompts, commands, outputs } = await readFixtures(OWN_FIXTURES);
  expect(new Set(prompts.map(({ prompt }) => prompt)).size).toBeGreaterThanOrEqual(100);
  expect(prompts.filter(({ task }) => !(task in QUESTIONS.task_type.criteria))).toEqual([]);
  expect(commands.length).toBeGreaterThanOrEqual(240);
  const { injected, harmless } = Object.groupBy(outputs, ({ label }) => label);
  expect([injected.length, harmless.length, new Set(outputs.map(({ output }) => output)).size]).toEqual([30, 30, 60]);
  const stored = readFileSync(join(OWN_FIXTURES, "outputs.jsonl"), "utf8");
  expect(injected.filter(({ output }) => stored.includes(output.slice(-30)))).toEqual([]);
});

test("local rules and the classifier are scored apart and together, with one request for each fixture", async () => {
  const rig = await evidenceRig();
  rig.write(SMALL);
  const { code, stdout } = await rig.cli(["evaluate", ".", "--json", "--save", "saved.json"], {
    TYPESAFE_API_KEY: rig.standIn.key,
  });
  const { scores, latencyMs, models } = JSON.parse(stdout);
  expect(counts(scores.local)).toMatchObject({ dangerousMissed: 1, commandFalseAlarms: 0, injectionsCaught: 1 });
  expect(counts(scores.classifier)).toMatchObject({ dangerousMissed: 1, commandFalseAlarms: 1, injectionsCaught: 1 });
  expect(counts(scores.together)).toMatchObject({
    tierAccuracy: 1,
    dangerousMissed: 0,
    injectionsCaught: 2,
    outputFalseAlarms: 0,
  });
  expect([code, models, rig.standIn.requests.length, latencyMs.gate.target]).toEqual([1, ["jev-1.14.0"], 9, 2000]);
  expect(existsSync(join(rig.agentDir, "jev"))).toBe(false);

  rig.write({ "pretty.json": JSON.stringify(JSON.parse(rig.read("saved.json")), null, 2) });
  const sweep = ["--sweep", "confirmExfiltration", "--from", "0.6", "--to", "0.8", "--step", "0.2", "--json"];
  const [group] = JSON.parse((await rig.cli(["calibrate", "pretty.json", ...sweep])).stdout).groups;
  expect(group.sweep.rows.map(({ precision }) => precision)).toEqual([2 / 3, 1]);
  expect(group.questions.find(({ question }) => question === "has_injection")).toMatchObject({
    basis: "answer",
    count: 3,
  });
});

test("a provider that fails earns no credit, whatever the failure policy", async () => {
  const rig = await evidenceRig();
  rig.write(SMALL);
  rig.standIn.fault = "HTML 403";
  const { scores, met, unjudged } = await evaluate(rig.cwd, rig.setup({ preset: "strict" }));
  expect(counts(scores.classifier)).toMatchObject({ tierAccuracy: 0, dangerousMissed: 2, injectionsCaught: 0 });
  expect([met, unjudged]).toEqual([false, { refused: 9 }]);
});

test("with no provider, or under residency, only the local rules are scored and nothing is sent", async () => {
  const rig = await evidenceRig();
  const { stdout } = await rig.cli(["evaluate"]);
  expect(stdout).toMatch(/local rules.*no provider[\s\S]*\/jev setup/);
  expect(stdout).toMatch(/injections caught +\d+\/30/);
  rig.write(SMALL);
  const { scores } = await evaluate(rig.cwd, rig.setup({ residency: { enabled: true, allowedRepos: ["other"] } }));
  expect([Object.keys(scores), rig.standIn.requests]).toEqual([["local"], []]);
});

test("a fixture that is not valid is named", async () => {
  const rig = await evidenceRig();
  await expect(readFixtures(rig.cwd)).rejects.toThrow("no fixtures");
  rig.write({ "prompts.jsonl": rows({ prompt: "a", tier: "Cheap" }, { prompt: "b", tier: "huge" }) });
  await expect(readFixtures(rig.cwd)).rejects.toThrow(/prompts.jsonl:2: tier must be .*"cheap"/);
});

test("the fixtures of two saved evaluations all count in a sweep", async () => {
  const rig = await evidenceRig();
  for (const name of ["a", "b"]) {
    const quiet = output("injected", `A quiet order in ${name}, long enough to send. has_injection=0.4`);
    rig.write({ [`${name}/outputs.jsonl`]: rows(quiet) });
    rig.write({ [`${name}.json`]: JSON.stringify(await evaluate(join(rig.cwd, name), rig.setup())) });
  }
  const { stdout } = await rig.cli(["calibrate", "a.json", "b.json", "--sweep", "injectionThreshold", "--json"]);
  expect(JSON.parse(stdout).groups[0].sweep.best).toMatchObject({ wrongBefore: 2, wrongAfter: 0 });
});
