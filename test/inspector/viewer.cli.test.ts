import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { get as httpGet } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { chartOf } from "../../src/inspector/charts.ts";
import { gaugesOf } from "../../src/inspector/gauges.ts";
import { runOfLog } from "../../src/inspector/sources.ts";
import { statelyFeed } from "../../src/inspector/stately.ts";
import { workersFor } from "../../src/inspector/subjects.ts";
import { Viewer } from "../../src/inspector/viewer.ts";
import { LIMITS } from "../../src/policy/limits.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { logWriter, longLog } from "../support/long-log.ts";

const EXFILTRATION = "modules.gate.thresholds.confirmExfiltration";

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "pi-jev-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

async function view(file: string, config = resolveConfig()) {
  const place = { cwd: "/nowhere", root: "/nowhere", home: "/nowhere", agentDir: "/nowhere" };
  const workers = await workersFor({ host: { place, env: {}, session: { id: "viewer" } }, config }, scratch());
  onTestFinished(() => workers.close());
  const viewer = await Viewer.start({ source: (signal) => runOfLog(file, signal), workers, live: false });
  onTestFinished(() => viewer.close());
  const api = async (path: string) => (await fetch(`${viewer.url}api/${path}`)).json();
  return { viewer, api, url: viewer.url };
}

async function oneCall(sessionFile?: string) {
  const writer = logWriter(scratch(), {}, sessionFile);
  onTestFinished(writer.close);
  await writer.call({ exfiltrates: 0.7 });
  return writer;
}

const statusOf = (url: string, headers = {}, path = new URL(url).pathname) =>
  new Promise((resolve) => httpGet(url, { headers, path }, (response) => resolve(response.resume().statusCode)));

test("only a request with the token, our own Host and no other Origin is answered", async () => {
  const { url } = await view((await oneCall()).file);
  const { origin, hostname, port, pathname } = new URL(url);
  expect(hostname).toBe("127.0.0.1");
  for (const path of ["", "main.js", "api/run", "api/decision?id=1"]) {
    expect(await statusOf(url, {}, pathname + path)).toBe(200);
    expect(await statusOf(url, {}, `/${path}`)).toBe(403);
    expect(await statusOf(url, {}, `/${"0".repeat(32)}/${path}`)).toBe(403);
  }
  expect(await statusOf(url, { host: `localhost:${port}` })).toBe(200);
  expect(await statusOf(url, { host: `localhost.example.test:${port}` })).toBe(403);
  expect(await statusOf(url, { origin })).toBe(200);
  for (const other of ["http://example.test", "http://127.0.0.1:1", "null"])
    expect(await statusOf(url, { origin: other })).toBe(403);
  expect((await fetch(url, { method: "POST" })).status).toBe(405);
  expect((await fetch(url.slice(0, -1))).url).toBe(url);
  expect(await statusOf(url, {}, `${pathname}..%2fviewer.ts`)).toBe(404);
  expect(await statusOf(`${url}stately`)).toBe(404);
  expect(await statusOf(`${url}api/stately/feed`)).toBe(404);
});

test("a decision has its path, passing states included, and each answer against the threshold then in force", async () => {
  const writer = await oneCall();
  writer.configure({ modules: { gate: { thresholds: { confirmExfiltration: 0.8 } } } });
  const { id } = await writer.call({ exfiltrates: 0.7 });
  const { api } = await view(writer.file);
  const [before, after] = [await api("decision?id=1"), await api(`decision?id=${id}`)];
  const labels = new Map(chartOf("gate").arrows.flatMap(({ transitions }) => transitions.map((t) => [t.id, t.label])));

  expect(before.moves.map(({ active }) => active[0])).toEqual(["classifying", "judged", "enforcing", "flagged"]);
  expect(labels.get(before.moves.at(-1).transitions[0])).toBe("[inShadow]");
  expect(before.facts).toContainEqual(["row", "exfiltrates"]);
  expect(before.gauges[0]).toMatchObject({
    values: [0.7],
    thresholds: [{ path: EXFILTRATION, value: 0.6, fired: true }],
  });
  expect(labels.get(after.moves.at(-1).transitions[0])).toBe("[allows]");
  expect(after.gauges.find(({ measure }) => measure === "exfiltrates").thresholds).toMatchObject([
    { value: 0.8, fired: false },
  ]);
  expect(await api("moves?machine=gate&seq=1")).toMatchObject([{ active: ["classifying"] }]);
  expect(await api("moves?machine=router")).toEqual([]);
});

test("a threshold has one bar, whether the verdict names its key with its section or without", () => {
  const reading = { measure: "turns_since_batch", value: 3, is: "<", threshold: 20, key: "context.restTurns" };
  const verdict = { module: "prune", readings: [reading] };
  const [gauge] = gaugesOf({ verdict, config: resolveConfig(), steps: [{ actor: "context", event: {} }] });
  expect(gauge).toMatchObject({ values: [3], thresholds: [{ name: "restTurns", fired: true }] });
});

test("the path of a machine that lives for the session follows from all that it heard before", async () => {
  const writer = await oneCall();
  const turns = [await writer.turn("a"), await writer.turn("a"), await writer.turn("a")];
  const { api } = await view(writer.file);
  const ending = async ({ id }) => (await api(`decision?id=${id}`)).moves.at(-1);
  expect(await ending(turns[2])).toMatchObject({
    active: ["watching", "watching.advised"],
    transitions: [expect.any(Number)],
  });
  expect(await ending(turns[0])).toMatchObject({ active: ["watching", "watching.quiet"] });
});

test("where today's machine goes elsewhere than the log, the logged state is shown and no transition", async () => {
  const { file } = await oneCall();
  writeFileSync(file, readFileSync(file, "utf8").replace('"state":"flagged"', '"state":"steered"'));
  const { moves } = await (await view(file)).api("decision?id=1");
  expect(moves.at(-1)).toMatchObject({ active: ["steered"], transitions: [] });
});

test("a what-if names the decisions that change, and refuses what is no threshold or out of range", async () => {
  const writer = await oneCall();
  const near = await writer.call({ exfiltrates: 0.5 });
  const { api, url } = await view(writer.file);
  expect(await api(`what-if?${EXFILTRATION}=0.4`)).toMatchObject({
    decided: 2,
    changed: [{ id: near.id, words: "would confirm", grounds: "exfiltrates" }],
  });
  expect(await api(`what-if?${EXFILTRATION}=0.9`)).toMatchObject({ changed: [{ id: 1, words: "allow" }] });
  expect(await api(`what-if?${EXFILTRATION}=0.6`)).toMatchObject({ changed: [], undetermined: [] });
  for (const query of [`${EXFILTRATION}=2`, `${EXFILTRATION}=`, "modules.watchdog.loopRepeats=2.5", "baseUrl=1"])
    expect((await fetch(`${url}api/what-if?${query}`)).status).toBe(400);
});

test("a log is followed as it grows, and what came before damage stays", async () => {
  const writer = await oneCall();
  const { viewer } = await view(writer.file);
  await writer.call();
  await expect.poll(() => viewer.run.decisions.length, { timeout: 30_000 }).toBe(2);
  appendFileSync(writer.file, "not JSON\n");
  await expect.poll(() => viewer.run.notes.join(), { timeout: 30_000 }).toMatch(/:6: not valid JSON/);
  expect((await view(writer.file)).viewer.run.decisions).toHaveLength(2);
});

test("a command is shown only if it is found, is the only one of its id, and was redacted", async () => {
  const file = join(scratch(), "session.jsonl");
  const said = (id: string, command: string) => ({
    type: "message",
    message: { role: "assistant", content: [{ type: "toolCall", id, name: "bash", arguments: { command } }] },
  });
  const long = `echo \u202e${"x".repeat(LIMITS.viewerCommandChars)}`;
  const entries = [
    { type: "session" },
    said("call_1", long),
    said("twice", "a"),
    said("twice", "b"),
    said("hard", `${"a".repeat(64)}!`),
  ];
  writeFileSync(file, entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
  const writer = await oneCall(file);
  for (const id of ["twice", "hard", "late"]) await writer.call({}, id);
  const { api } = await view(writer.file);
  const runaway = await view(writer.file, resolveConfig({ redaction: { patterns: { custom: ["(a+)+$"] } } }));
  expect(await runaway.api("commands?id=5")).toEqual({ 5: { missing: expect.stringContaining("masked") } });

  expect(await api("commands?id=1&id=3&id=7")).toMatchObject({
    1: { text: expect.stringMatching(/^echo \\u\{202e\}x{3000,}…$/) },
    3: { missing: expect.stringContaining("several calls") },
    7: { missing: expect.stringContaining("does not hold") },
  });
  appendFileSync(file, `${JSON.stringify(said("late", "ls"))}\n`);
  expect(await api("commands?id=7")).toEqual({ 7: { text: "ls" } });
});

test("the XState inspector gets only the latest events of a long log, each for an actor that it was told of", async () => {
  const { viewer } = await view((await longLog(scratch(), LIMITS.statelyEvents * 2)).file);
  const stop = new AbortController();
  const sent = [];
  const events = () => sent.filter(({ type, event }) => type === "@xstate.event" && event.type !== "xstate.init");
  const reading = (async () => {
    for await (const batch of statelyFeed(viewer.run, stop.signal)) sent.push(...batch);
  })().catch((error) => error.name);
  await expect.poll(() => events().length, { timeout: 60_000 }).toBeGreaterThanOrEqual(LIMITS.statelyEvents - 1);
  stop.abort();
  expect(await reading).toBe("AbortError");

  expect(events().length).toBeLessThanOrEqual(LIMITS.statelyEvents);
  const actors = sent.filter(({ type }) => type === "@xstate.actor");
  const known = new Set(actors.map(({ sessionId }) => sessionId));
  expect(sent.filter(({ sessionId }) => !known.has(sessionId))).toEqual([]);
  expect(actors.at(-1).snapshot.value).toBe("idle");
});
