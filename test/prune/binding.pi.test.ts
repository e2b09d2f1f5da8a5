import { appendFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { GUIDELINE } from "../../src/modules/placeholders/wording.ts";
import { startMessagesApi } from "../support/messages-api.ts";
import { runPi } from "../support/processes.ts";
import { readJsonLines, writeFiles } from "../support/sandbox.ts";
import { githubToken } from "../support/secrets.ts";
import { sourceOf } from "../support/sessions.ts";
import { call, only, world } from "../support/world.ts";

const GATEWAY = ["vercel-ai-gateway", "anthropic/claude-sonnet-5.5"];
const ANTHROPIC = ["anthropic", "claude-sonnet-5-5"];
const NAMES = Array.from({ length: 8 }, (_, at) => `file${at}`);
const READS = NAMES.map((name) => call("read", { path: `${name}.ts` }));
const pruning = (more = {}) =>
  only({ prune: { shadow: false, context: { minContextTokens: 1000, keepTurns: 2, paybackRequests: 1000, ...more } } });

/** A real Pi on one of its own catalogue's models, whose provider is moved to loopback. */
async function bound([provider, model]: string[], options = {}) {
  const api = await startMessagesApi();
  onTestFinished(api.close);
  const files = Object.fromEntries(NAMES.map((name) => [`${name}.ts`, sourceOf(name)]));
  const w = await world({ files: { ...files, "token.txt": githubToken() }, ...options });
  writeFiles(w.agentDir, {
    "models.json": { providers: { [provider]: { baseUrl: api.url, apiKey: "none" } } },
    "settings.json": { defaultProvider: provider, defaultModel: model, retry: { enabled: false } },
  });
  return { ...w, api };
}

test("where the provider would refuse an edit, old context stays, and /jev says why", async () => {
  const { api, ...w } = await bound(GATEWAY, { config: pruning({ dropReasoning: true }) });
  const pi = w.pi();
  api.script.push(...READS);
  await pi.prompt("Read the code.");
  expect([api.refused, api.requests.length]).toEqual([0, READS.length + 1]);
  expect(await pi.command("/jev")).toMatch(/context .*sonnet-5\.5/);
});

test.each([
  [ANTHROPIC, false, false],
  [ANTHROPIC, true, true],
])("on %s with dropReasoning %s, reasoning is dropped: %s", async (model, dropReasoning, drops) => {
  const { api, ...w } = await bound(model, { config: pruning({ dropReasoning }) });
  const pi = w.pi();
  api.script.push(...READS);
  await pi.prompt("Read the code.");
  expect([api.dropped > 0, api.last().includes("pi-jev pruned")]).toEqual([drops, drops]);
  expect((await pi.command("/jev")).includes("context.dropReasoning")).toBe(!drops);
  if (drops) return;

  await pi.send("set_model", { provider: "anthropic", modelId: "claude-sonnet-5" });
  await pi.prompt("Go on.");
  expect(api.last()).toContain("pi-jev pruned");
});

test("instructions that were sent masked stay so while thinking is bound to them, whatever is learnt or switched", async () => {
  const { api, ...w } = await bound(GATEWAY);
  w.write({ "AGENTS.md": `Push with ${githubToken("agents")}, and log in with sunflower77.\n` });
  const pi = w.pi();
  await pi.prompt("Hello.");
  w.write({ ".env": "ADMIN_PASSWORD=sunflower77\n" });
  await pi.prompt("With a new secret.");
  await pi.command("/jev off");
  await pi.prompt("With nothing.");
  await pi.stop();
  await w.pi("-c").prompt("Resumed.");
  expect([api.refused, api.requests.length]).toEqual([0, 4]);
  expect(api.last()).toContain("Push with <REDACTED:github");
});

test("a preset, a login and the switch change nothing that thinking is bound to, also after a resume", async () => {
  const { api, ...w } = await bound(GATEWAY, { config: { preset: "observe" } });
  w.write({ "AGENTS.md": `Push with ${githubToken("agents")}.\n` });
  const pi = w.pi();
  await pi.send("bash", { command: "cat token.txt" });
  await pi.prompt("Hello.");
  await pi.command("/jev preset guard");
  writeFiles(w.agentDir, { "auth.json": { typesafe: { type: "api_key", key: w.standIn.key } } });
  await pi.send("bash", { command: "echo again; cat token.txt" });
  await pi.prompt("With a guard.");
  expect(api.last()).toMatch(/again.{1,40}again\\n<REDACTED:github/);
  expect(api.last()).toContain(JSON.stringify(GUIDELINE).slice(1, -1));
  await pi.command("/jev off");
  await pi.prompt("With nothing.");
  await pi.stop();
  await w.pi("-c").prompt("Resumed.");
  expect([api.refused, api.requests.length]).toEqual([0, 4]);
});

test("tools that were offered stay, and the read-only loadout is not used", async () => {
  const { api, ...w } = await bound(GATEWAY, { config: only({ router: { shadow: false } }), provider: true });
  w.standIn.answers = { task_type: "feature", needs_write_tools: 0.01 };
  const pi = w.pi("--model", GATEWAY.join("/"));
  await pi.prompt("What is this?");
  expect(api.last()).toMatch(/"name":"edit".*"name":"jev_ask"/);
  await pi.command("/jev off");
  api.script.push(call("find_code", { goal: "anything" }));
  await pi.prompt("And now?");
  expect(w.steps().filter(({ event }) => event.type === "tool.used")).toMatchObject([
    { event: { tool: "find_code", outcome: "refused", requests: 0 } },
  ]);
  await pi.stop();
  delete w.env.TYPESAFE_API_KEY;
  await w.pi("-c").prompt("Without the key.");
  expect([api.refused, api.requests.length]).toEqual([0, 4]);
});

test("/jev mend brings back a session that a stub has broken, also without pi-jev", async () => {
  const { api, ...w } = await bound(GATEWAY);
  api.script.push(...READS.slice(0, 2));
  await w.print("Read the code.");
  const [file] = w.sessionFiles();
  const entries = readJsonLines(file);
  const stub = {
    content: [{ type: "text", text: "[pi-jev pruned 100 lines. Read the file again if you need them.]" }],
  };
  const targetId = entries.find(({ message }) => message?.role === "toolResult").id;
  const edit = { ...entries.at(-1), type: "context_edit", id: "stub", parentId: entries.at(-1).id, targetId };
  appendFileSync(file, `${JSON.stringify({ ...edit, replacement: stub })}\n`);

  expect((await w.print(["-c", "Go on."])).stderr).toContain("/jev mend");
  expect((await w.print(["-c", "/jev mend"])).stdout).toMatch(/\b3\b/);
  expect(w.steps().filter(({ event }) => event.action === "edit-context" && event.by === "user")).toHaveLength(1);
  expect(await runPi(["-c", "-p", "Go on."], w)).toMatchObject({ code: 0, stdout: "ok\n" });
  expect(api.refused).toBe(1);
});

test("a router that goes live in a bound session leaves the model selected, and says so", async () => {
  const { api, ...w } = await bound(GATEWAY, { provider: true });
  const pi = w.pi();
  await pi.prompt("Hello.");
  expect(await pi.command("/jev preset full")).not.toContain("jev/auto");
  expect(pi.notices.join("\n")).toMatch(/router.*claude-sonnet-5\.5/);
  expect((await pi.send("get_state")).model.id).toBe(GATEWAY[1]);
  await pi.prompt("Again.");
  await pi.stop();
  await w.pi("-c").prompt("Resumed.");
  expect([api.refused, api.requests.length]).toEqual([0, 3]);
});

test("in a session that opens with a ! command, our tools stay when pi-jev is switched off", async () => {
  const { api, ...w } = await bound(ANTHROPIC, { provider: true });
  const pi = w.pi();
  await pi.send("bash", { command: "echo hi" });
  await pi.prompt("Hello.");
  await pi.command("/jev off");
  await pi.prompt("Again.");
  expect([api.dropped, api.requests.length]).toEqual([0, 2]);
});
