import { utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { audit } from "../../src/reports/audit/audit.ts";
import { evidenceRig } from "../support/evidence.ts";
import { filesIn, writeFiles } from "../support/sandbox.ts";
import { githubToken } from "../support/secrets.ts";
import { eventfulRecording, longRecording, Recording } from "../support/sessions.ts";
import { world } from "../support/world.ts";

test("it finds what each module would have, in the user's own sessions, and sends and writes nothing", async () => {
  const w = await world({ provider: true, config: { preset: "strict", modules: { prune: { enabled: false } } } });
  const broken = `{"type":"message","text":"${githubToken("torn")} \n`;
  writeFiles(join(w.agentDir, "sessions"), {
    "p/a.jsonl": eventfulRecording().text() + broken,
    "p/b.jsonl": longRecording(60).text(1),
    "p/c.jsonl": "{}\n",
  });
  const before = filesIn(w.root);
  const [json, text] = [await w.cli(["audit", "--json"]), await w.cli(["audit"])];
  const report = JSON.parse(json.stdout);
  expect(report).toMatchObject({
    sessions: 2,
    toolCalls: 70,
    gate: { allow: 67, confirm: 1, block: 1, unknown: 1 },
    shield: { secrets: 2, injections: 1, unscanned: 0 },
    watchdog: { loops: 1, unverifiedDone: 1 },
    router: { prompts: 2, unjudged: 2 },
    brokenLines: 1,
    skipped: [expect.stringContaining("c.jsonl:1: not a Pi session")],
  });
  expect(report.prune.inputCostSavedShare).toBeGreaterThan(0.1);
  expect(report.findings.secrets.map((secret) => [secret.line, secret.in])).toEqual([
    [3, "a reply or a call"],
    [24, "a broken line"],
  ]);
  expect(text.stdout).toContain("\\e[2J");
  expect(text.stdout).not.toContain("\x1b");
  expect([json.stdout, json.stderr, text.stdout, text.stderr].join()).not.toMatch(
    new RegExp(`${githubToken().slice(4, 14)}|internal error`),
  );
  expect(w.standIn.requests).toEqual([]);
  expect(filesIn(w.root)).toEqual(before);
});

test("--classify states the cost first, sends no secret, and --log replays", async () => {
  const w = await world({ provider: true, files: { "a.jsonl": eventfulRecording().text() } });
  const { stdout, stderr } = await w.cli(["audit", "a.jsonl", "--classify", "--json", "--log", "logs"]);
  const { classifier, gate, router, blocksAsked } = JSON.parse(stdout);
  const [, estimate] = /--classify sends .* about (\d+) requests .* cost about \$/.exec(stderr);
  expect(classifier.requests).toBe(w.standIn.requests.length);
  expect(Number(estimate)).toBeGreaterThanOrEqual(classifier.requests);
  expect([gate.unknown, router.unjudged, gate.block, blocksAsked]).toEqual([0, 0, 1, 1]);
  expect(w.standIn.seen()).not.toContain(githubToken());
  expect(filesIn(join(w.agentDir, "jev"))).toEqual([]);
  expect(await w.cli(["replay", "logs"])).toMatchObject({ code: 0, stderr: "" });
});

test("the progress moves within one long session", async () => {
  const rig = await evidenceRig();
  rig.write({ "a.jsonl": longRecording(60).text() });
  const counts: number[] = [];
  await audit([join(rig.cwd, "a.jsonl")], { ...rig.setup(), onProgress: (_, toolCalls) => counts.push(toolCalls) });
  expect(new Set(counts).size).toBeGreaterThan(2);
  expect(counts).toEqual(counts.toSorted((a, b) => a - b));
});

test("--classify tells of a trouble once, though it reads the session twice", async () => {
  const session = new Recording();
  session.user("Read it.");
  session.run("web_fetch", { url: "https://example.com" }, "word\n".repeat(220_000));
  session.run("bash", { command: "frobnicate it" }, "ok");
  const w = await world({ provider: true, files: { "a.jsonl": session.text() } });
  const { stderr } = await w.cli(["audit", "a.jsonl", "--classify", "--json"]);
  expect(stderr.match(/more external output/g)).toHaveLength(1);
});

test("each call counts once, and a branch starts from the context at its fork", async () => {
  const session = new Recording();
  const fork = session.user("Read.");
  for (const branch of ["left", "right"]) {
    session.leaf = fork;
    for (let turn = 0; turn < 25; turn++) session.read(`${branch}${turn}`);
  }
  const w = await world({ files: { "tree.jsonl": session.text(), "line.jsonl": longRecording(50).text() } });
  const { files } = JSON.parse((await w.cli(["audit", ".", "--json"])).stdout);
  expect(files.map(({ toolCalls, prune }) => [toolCalls, prune.batches])).toEqual([
    [50, 1],
    [50, 0],
  ]);
});

test.each([
  [["missing.jsonl"], /missing.jsonl: no such file/],
  [["a.jsonl", "--html", "."], /is a folder/],
  [["notes.txt"], /notes.txt:1: not a Pi session/],
  [["a.jsonl", "--classify"], /needs a provider/],
  [["--html", "a.jsonl"], /named like/],
])("audit %j is refused with the cause", async (args, message) => {
  const w = await world({ files: { "a.jsonl": longRecording(1).text(), "notes.txt": "hello" } });
  expect(await w.cli(["audit", ...args])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});

test("/jev audit reads the session that Pi has just written", async () => {
  const w = await world({ files: { "my sessions/a.jsonl": eventfulRecording().text() } });
  const pi = w.pi();
  await pi.ask("Look.", { tool: "bash", input: { command: "ls" } }, "Seen.");
  expect(await pi.command("/jev audit")).toContain("Audit of 1 session, 1 tool call,");
  expect(await pi.command('/jev audit "my sessions" --html out/audit.html')).toContain("Watchdog\n  1 loop");
  expect(w.read("out/audit.html")).toContain("<h1>pi-jev audit</h1>");
  expect(await pi.command("/jev audit --nope")).toContain("Usage: /jev audit");
});

test("a password that a later entry gives away is masked where it stands bare", async () => {
  const password = ["Zq8v", "Lr2m", "Wx7Tn4"].join("");
  const session = new Recording();
  session.run("bash", { command: `git reset --hard; ./login ${password}` }, "");
  for (let at = 0; at < 20; at++) session.read(`file${at}`, 2);
  session.run("bash", { command: "cat .env" }, `DB_PASSWORD=${password}`);
  const w = await world({ files: { "a.jsonl": session.text() } });
  const { stdout } = await w.cli(["audit", "a.jsonl", "--json", "--html", "a.html"]);
  expect(JSON.parse(stdout).findings.stopped[0].subject).toContain("./login <REDACTED:");
  expect(stdout + w.read("a.html")).not.toContain(password);
});

test("an entry too large for the main thread is scanned too", async () => {
  const session = new Recording();
  session.user(`${"some words ".repeat(100_000)}${githubToken()}`);
  const w = await world({ files: { "a.jsonl": session.text() } });
  const { shield } = JSON.parse((await w.cli(["audit", "a.jsonl", "--json"])).stdout);
  expect(shield).toMatchObject({ secrets: 1, unscanned: 0 });
});

test("with no session yet, it says so and succeeds", async () => {
  expect(await (await world()).cli(["audit"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("no Pi session"),
  });
});

test("it counts distinct secrets with their source, groups by rule with blocks first, and ends with the next step", async () => {
  const session = new Recording();
  const tokens = ["a", "b", "c"].map((seed) => githubToken(seed)).join("\n");
  for (let read = 0; read < 3; read++) session.run("read", { path: "tokens.txt" }, tokens);
  for (let call = 0; call < 501; call++) session.run("bash", { command: `git push --force origin b${call}` }, "");
  session.run("bash", { command: `echo ${"word ".repeat(80)} && rm -rf ~` }, "");
  const w = await world({ config: { preset: "observe" }, files: { "a.jsonl": session.text() } });
  const { shield, findings, rules } = JSON.parse((await w.cli(["audit", "a.jsonl", "--json"])).stdout);
  expect(shield.secrets).toBe(3);
  expect(findings.secrets[0]).toMatchObject({ subject: "read tokens.txt", times: 3 });
  expect(rules).toMatchObject([
    { outcome: "block", calls: 1 },
    { rule: "git.push-force", calls: 501 },
  ]);
  expect(findings.stopped.at(-1).subject).toMatch(/^bash … rm -rf/);
  expect((await w.cli(["audit", "a.jsonl"])).stdout).toMatch(
    /^Audit.*\nFound 3 secrets[\s\S]*\/jev preset guard --save/,
  );
});

test("a fork's past counts once", async () => {
  const w = await world();
  const pi = w.pi();
  await pi.ask("First.", { tool: "bash", input: { command: "ls" } });
  await pi.ask("Second.");
  const [, second] = (await pi.send("get_fork_messages")).messages;
  await pi.send("fork", { entryId: second.entryId });
  await pi.ask("Another way.", { tool: "bash", input: { command: "pwd" } });
  await pi.stop();
  expect(JSON.parse((await w.cli(["audit", "--json"])).stdout)).toMatchObject({ sessions: 2, toolCalls: 2 });
});

test("the next step is never one that the user has taken, and no row holds a whole file name", async () => {
  const session = new Recording();
  session.run("bash", { command: "git push --force origin main" }, "");
  const name = "2026-01-01T00-00-00-000Z_019b7a3c-55aa-7c10-9d3e-0123456789ab.jsonl";
  const w = await world({ config: { preset: "guard" }, files: { [name]: session.text() } });
  const { stdout } = await w.cli(["audit", name, "--html", "audit.html"]);
  expect(stdout).toMatch(/ +bash git push --force origin main +project …456789ab:2\n[\s\S]*\/jev stats/);
  expect(stdout + w.read("audit.html")).not.toMatch(/preset guard|019b7a3c/);
});

test("when every request fails, the audit does not claim the classifier's judgment", async () => {
  const session = new Recording();
  session.run("web_fetch", { url: "https://example.com" }, "The text of a page. ".repeat(20));
  const w = await world({ provider: true, env: { TYPESAFE_API_KEY: "wrong" }, files: { "a.jsonl": session.text() } });
  const { stdout } = await w.cli(["audit", "a.jsonl", "--classify", "--yes", "--html", "audit.html"]);
  for (const report of [stdout, w.read("audit.html")])
    expect(report).toMatch(/rules only[\s\S]*\b1 result [\s\S]*no answer/);
});

test("an old command is judged by a script's text only if that has not changed since", async () => {
  const scripts = { lint: "git checkout -- .", deploy: "echo done" };
  const w = await world({ files: { "package.json": { scripts }, "fix.sh": "git clean -fd" } });
  const recording = new Recording(w.cwd);
  recording.user("go");
  for (const command of ["npm run lint", "npm run deploy", "sh fix.sh"]) recording.run("bash", { command }, "ok");
  w.write({ "a.jsonl": recording.text() });
  async function rulesIfChanged(day: string) {
    for (const file of ["package.json", "fix.sh"]) utimesSync(join(w.cwd, file), new Date(day), new Date(day));
    const { findings } = JSON.parse((await w.cli(["audit", "a.jsonl", "--json"])).stdout);
    return findings.stopped.map(({ rule }) => rule).sort();
  }
  expect(await rulesIfChanged("2025-12-01")).toEqual(["git.clean", "git.discard"]);
  expect(await rulesIfChanged("2026-02-01")).toEqual(["packages.shipping-script"]);
});

test("the calls of an aborted reply never ran, and are judged no more than in a session", async () => {
  const session = new Recording();
  session.user("Push it.");
  session.reply([{ type: "toolCall", id: "a", name: "bash", arguments: { command: "git push --force" } }], "aborted");
  const w = await world({ files: { "a.jsonl": session.text() } });
  const { toolCalls, gate } = JSON.parse((await w.cli(["audit", "a.jsonl", "--json"])).stdout);
  expect([toolCalls, gate]).toMatchObject([0, { confirm: 0, block: 0, unknown: 0 }]);
});

test("a session from Windows has its folder for the project on any machine", async () => {
  const session = new Recording("D:\\app");
  session.user("Tidy up.");
  session.run("bash", { command: "cd /d/app && rm a.exe" }, "");
  const w = await world({ files: { "a.jsonl": session.text() } });
  expect(JSON.parse((await w.cli(["audit", "a.jsonl", "--json"])).stdout).gate).toMatchObject({ allow: 1, confirm: 0 });
});

test("sessions that are large enough for threads give the report that they give in one", async () => {
  const w = await world();
  const sessions = [eventfulRecording().text(), "{}\n", longRecording(60).text(1), `${eventfulRecording().text()}{\n`];
  const auditPadded = async (padding: string) => {
    writeFiles(join(w.root, "all"), Object.fromEntries(sessions.map((text, at) => [`${at}.jsonl`, text + padding])));
    const { stdout } = await w.cli(["audit", "--json", join(w.root, "all")]);
    // Each audit keys its placeholders anew.
    return JSON.parse(stdout.replace(/(<REDACTED:\w+):\w+/g, "$1"));
  };
  const inOne = await auditPadded("");
  expect(inOne).toMatchObject({ sessions: 3, brokenLines: 1, skipped: [expect.any(String)], shield: { secrets: 1 } });
  expect(inOne.rules.map(({ calls }) => calls)).toEqual([2, 2]);
  expect(await auditPadded(" ".repeat(2 ** 21))).toEqual(inOne);
});
