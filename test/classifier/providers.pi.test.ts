import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/sandbox.ts";
import { noise } from "../support/secrets.ts";
import { bash, call, only, world } from "../support/world.ts";

test("/jev setup adds, tests and removes providers, keeps comments, and takes no key", async () => {
  const w = await world({ provider: true, config: '{\n  // Mine.\n  "preset": "guard"\n}\n' });
  w.env.MY_KEY = w.standIn.key;
  const saved = () => readFileSync(join(w.agentDir, "jev.json"), "utf8");
  const pi = w.pi();
  expect(await pi.command("/jev setup")).toMatch(/1\. +typesafe +jev-latest at 127.*\$TYPESAFE_API_KEY/);

  const key = `ts_${noise(24)}`;
  const before = saved();
  for (const [words, message] of [
    [`typesafe --key-env ${key}`, "never typed"],
    [`typesafe --key ${key}`, "never typed"],
    [`typesafe ${key}`, "never typed"],
    [`systemone --url http://me:${key}@127.0.0.1`, "no password"],
    ["ollama", 'needs a "model"'],
    ["pi --model jev", "provider/id"],
  ])
    expect.soft(await pi.command(`/jev setup add ${words}`)).toContain(message);
  expect([saved(), pi.notices.join().includes(key)]).toEqual([before, false]);

  expect(await pi.command(`/jev setup add systemone --url ${w.standIn.url}/gone --name dead --first --insist`)).toMatch(
    /1\. +dead.*\n +2\. +typesafe/,
  );
  pi.replies.push("systemone: any server that speaks System One's format", w.standIn.url, "jev-1.13.0", "MY_KEY");
  expect(await pi.command("/jev setup add")).toMatch(/3\. +systemone +jev-1\.13\.0/);
  expect(await pi.command("/jev setup test")).toMatch(
    /HTTP 404.*dead [^\n]*before.*gate +passed.*typesafe [^\n]*before.*systemone [^\n]*: gate/s,
  );
  await pi.command("/jev setup remove TypeSafe");
  await pi.ask("Do it.", bash("frobnicate"));
  expect(w.steps().find(({ event }) => event.type === "answered").event).toMatchObject({
    provider: "systemone",
    model: "jev-1.13.0",
  });
  await expect.poll(() => pi.status).toContain("systemone answers for dead");

  await pi.command("/jev setup remove dead");
  expect(await pi.command("/jev setup remove systemone")).toContain("no provider");
  const sent = w.standIn.requests.length;
  await pi.ask("Do it.", bash("frobnicate again"));
  expect([w.standIn.requests.length, JSON.stringify(w.model.requests.at(-1).tools).includes("jev_ask")]).toEqual([
    sent,
    false,
  ]);
  expect(saved()).toContain("// Mine.");
});

test("a model of Pi's is asked through Pi, and its answers are validated by us", async () => {
  const providers = [{ kind: "pi", model: "typesafe/jev-latest" }];
  const w = await world({ config: only({ gate: { shadow: false } }, { providers, breaker: { outages: 100 } }) });
  const models = JSON.parse(readFileSync(join(w.agentDir, "models.json"), "utf8"));
  models.providers.typesafe = { baseUrl: `${w.standIn.url}/v1` };
  writeFiles(w.agentDir, { "models.json": models, "auth.json": { typesafe: { type: "api_key", key: w.standIn.key } } });
  const pi = w.pi();
  w.standIn.fault = [529, undefined, "probability of 7", "empty answers", "redirect", 500, 500, 500, 401];
  await pi.ask("Do it.", ...[1, 2, 3, 4, 5, 6, 7].map((n) => bash(`frobnicate ${n} ${w.standIn.key}`)));
  expect(w.verdicts("gate").map(({ unjudged }) => unjudged)).toEqual([
    undefined,
    "malformed",
    "malformed",
    "outage",
    "outage",
    "bad-key",
    "bad-key",
  ]);
  expect(w.steps().find(({ event }) => event.type === "answered").event).toMatchObject({
    provider: "pi",
    model: "jev-1.14.0",
    attempts: 2,
    pieces: [{ harm: { probabilities: { other: 1 } } }],
  });
  expect([w.standIn.requests.length, w.standIn.refused, w.standIn.seen().includes(w.standIn.key)]).toEqual([
    9,
    [],
    false,
  ]);
});

test("a typo in a local chain sends nothing to TypeSafe", async () => {
  const w = await world({ provider: true, config: { providers: [{ kind: "olama", model: "m" }] } });
  const pi = w.pi();
  await pi.ask("Do it.", call("jev_ask", { state: "x", questions: { q: { type: "noul", instructions: "So?" } } }));
  expect(await pi.command("/jev setup test")).toContain("providers.0.kind");
  expect([w.model.results(), w.standIn.connections()]).toEqual([[expect.stringContaining("not found")], 0]);
});
