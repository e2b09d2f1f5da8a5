// A chat model of Pi's as the classifier, in a real Pi with no TypeSafe key. No command here exists.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { LIMITS } from "../../src/policy/limits.ts";
import { APIS, addModel, startChatStandIn } from "../support/chat-stand-in.ts";
import { writeFiles } from "../support/sandbox.ts";
import { githubToken } from "../support/secrets.ts";
import { terminal } from "../support/terminal.ts";
import { bash, call, world } from "../support/world.ts";

const JUDGE = { kind: "pi", model: "judge/mini" };

async function withChat(api: string, options = {}, name = JUDGE.model) {
  const [w, chat] = await Promise.all([world(options), startChatStandIn()]);
  onTestFinished(chat.close);
  addModel(w, name, api, chat.url);
  return { ...w, chat, saved: () => JSON.parse(readFileSync(join(w.agentDir, "jev.json"), "utf8")) };
}

const PAGE_TOOL = `export default (pi) => pi.registerTool({ name: "web_page", label: "page", description: "A page.",
  parameters: { type: "object", properties: {} },
  execute: async () => ({ content: [{ type: "text", text: "A page that a model takes for a hostile one." }], details: {} }) });`;

test.each(APIS)("over %s, the gate, the shield, the router and all six tools run", async (api) => {
  const long = Array.from({ length: 200 }, (_, at) => `const line${at} = ${at};`).join("\n");
  const files = { "a.ts": long, "page.js": PAGE_TOOL };
  const config = { preset: "full", providers: [JUDGE], modules: { gate: { toolHints: false } } };
  const w = await withChat(api, { config, files });
  w.git("add", "-A");
  w.git("commit", "-qm", "one");
  w.write({ "a.ts": `${long}\nconst added = 1;` });
  w.chat.answers = (state) => ({
    ...{ task_type: "architecture", relevant: 0.9, implements: 0.9, q: 0.8, has_injection: 0.9 },
    ...(state.command === "frobnicate --all" && { needs_approval: 0.9, harm: "loss" }),
  });
  const pi = w.pi("-e", join(w.cwd, "page.js"), "--model", "jev/auto");
  pi.replies.push("Deny");
  const token = githubToken();
  await pi.ask(
    `Design it anew, with ${token}.`,
    bash("frobnicate --all"),
    call("web_page", {}),
    call("read", { path: "a.ts" }),
    call("jev_ask", { state: "x", questions: { q: { type: "noul", instructions: "So?" } } }),
    call("read_relevant", { path: "a.ts", goal: "the lines" }),
    call("find_code", { goal: "the lines" }),
    call("jev_triage", { goal: "the lines", paths: ["a.ts"] }),
    call("jev_verify", { claims: ["A constant is added."] }),
    call("jev_gate", { action: "frobnicate --one" }),
  );
  const [stopped, page, , ...ofTools] = w.model.results();
  expect(pi.dialogs).toEqual([expect.stringContaining("destroy")]);
  expect([stopped, page]).toEqual([expect.stringContaining("did not run"), expect.stringContaining("withheld")]);
  expect(ofTools).toEqual(Array(6).fill(expect.stringMatching(/\[judge\/mini: \d+ requests?,/)));
  expect(w.model.requests.at(-1).model).toBe("large");
  // The file that the agent read is local, and only the tools sent any of it.
  expect(w.chat.asking("has_injection").map(({ state }) => state.tool)).toEqual(["web_page"]);
  expect(w.chat.asking("relevance")).toEqual([]);
  expect(JSON.stringify(w.chat.requests)).not.toContain(token);

  // No side call is in the conversation, each request extends the one before, and no side call asks for a cache.
  expect(w.model.seen()).not.toContain("That was the state");
  for (const [at, { messages }] of w.model.requests.slice(1).entries())
    expect(messages.slice(0, w.model.requests[at].messages.length)).toEqual(w.model.requests[at].messages);
  const { sessionId } = await pi.send("get_state");
  expect(JSON.stringify(w.chat.requests)).not.toMatch(new RegExp(`cache_control|previous_response_id|${sessionId}`));
  expect(await pi.command("/jev")).toMatch(/usage.*\$0\.00\d+ of \$2\.00/);
});

test.each(APIS)("over %s, a reply that is late, cut off, refused or nonsense is no answer", async (api) => {
  const config = { providers: [JUDGE], breaker: { outages: 100 }, modules: { gate: { onFailure: "allow" } } };
  const w = await withChat(api, { config, env: { PI_JEV_GATE_TIMEOUT_MS: "4000" } });
  const nonsense = ["Purple monkeys.", '{"needs_approval": 7, "harm": "loss"}'].map((says) => ({ says }));
  w.chat.fault = [429, undefined, 429, 429, 429, "silence", "cut", "refusal", ...nonsense, 401];
  await w.print("Do it.", ...[1, 2, 3, 4, 5, 6, 7, 8].map((n) => bash(`frobnicate ${n}`)));
  const causes = [undefined, "outage", "deadline", "refused", "refused", "refused", "malformed", "bad-key"];
  expect(w.verdicts("gate").map(({ unjudged }) => unjudged)).toEqual(causes);
  const paid = w.steps().filter(({ event }) => event.type === "budget.settled" && event.costUsd > 0);
  expect(paid.length).toBeGreaterThanOrEqual(4);
});

test("the budget in dollars ends the asking, through a resume too", async () => {
  const config = { providers: [JUDGE], budget: { maxUsdPerSession: 0.003 }, modules: { gate: { onFailure: "allow" } } };
  const w = await withChat("openai-completions", { config });
  const { stderr } = await w.print("Do it.", ...[1, 2, 3, 4, 5].map((n) => bash(`frobnicate ${n}`)));
  expect([w.chat.requests.length, stderr]).toEqual([3, expect.stringContaining("budget")]);
  await w.pi("--continue").ask("More.", bash("frobnicate 6"));
  expect(w.chat.requests).toHaveLength(3);
});

test("a reply that comes too late is paid for, and /jev says when the dollars left cover no request", async () => {
  const config = { providers: [JUDGE], budget: { maxUsdPerSession: 0.001 }, modules: { gate: { onFailure: "allow" } } };
  const w = await withChat("anthropic-messages", { config, env: { PI_JEV_GATE_TIMEOUT_MS: "3000" } });
  w.chat.fault = ["stall"];
  const pi = w.pi();
  await pi.ask("Do it.", bash("frobnicate 1"), bash("frobnicate 2"));
  expect(w.verdicts("gate").map(({ unjudged }) => unjudged)).toEqual(["deadline", "budget"]);
  expect(await pi.command("/jev")).toMatch(/budget is spent.*\$0\.0009 of/s);
});

test("a tool stops at its budget when a dearer provider answers for the first, and a resume keeps the spend", async () => {
  const files = Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`src/${at}.ts`, `const a = ${at};`]));
  const config = { providers: [{ name: "typesafe" }, JUDGE], tools: { budget: { maxUsdPerSession: 0.005 } } };
  const w = await withChat("openai-completions", { config, files, provider: true });
  w.standIn.fault = 401;
  w.chat.fault = { says: "Purple monkeys." };
  await w.print("Find it.", call("find_code", { goal: "the retries" }));
  const sent = w.chat.asking("implements").length;
  expect(sent).toBeGreaterThanOrEqual(5);
  expect(sent).toBeLessThan(5 + LIMITS.toolRequestsAtOnce + 1);
  await w.pi("--continue").ask("Again.", call("find_code", { goal: "the pool" }));
  expect(w.chat.asking("implements")).toHaveLength(sent);
});

test("a second exam takes away what a model now fails, and nothing that an outage or the budget cut short", async () => {
  const providers = [{ ...JUDGE, uses: ["gate", "shield"], passed: ["gate", "shield"], answerMs: 900 }];
  const w = await withChat("openai-completions", { config: { providers } });
  const pi = w.pi();
  w.chat.fault = [undefined, ...Array(6).fill(429)];
  expect(await pi.command("/jev setup test")).toMatch(/gate +unfinished.*shield +passed.*used for: gate, shield/s);
  w.chat.fault = { says: "Purple monkeys." };
  expect(await pi.command("/jev setup test")).toMatch(/gate +failed.*used for: nothing/s);
  expect(w.saved().providers[0].passed).toEqual([]);
});

test("find_code reaches the one file among 5,000, in a few requests, and says what it did not rate", async () => {
  const filler = (at: number) => `export function renderPanel${at}(items) {\n  return items.map(draw);\n}\n`.repeat(20);
  const files = Object.fromEntries(Array.from({ length: 5000 }, (_, at) => [`src/${at % 50}/${at}.ts`, filler(at)]));
  files["zone/net.ts"] = "export function retryWithBackoff(send) {}\n";
  const w = await withChat("openai-completions", { config: { providers: [JUDGE] }, files });
  w.chat.answers = ({ path }) => (path === "zone/net.ts" ? { implements: 0.9, relevant: 0.9 } : {});
  const goal = "where failed requests are retried";
  await w.print("Find it.", call("find_code", { goal }), call("jev_triage", { goal, paths: ["."] }));
  expect(w.model.results()).toEqual(Array(2).fill(expect.stringMatching(/zone\/net\.ts.*Not rated: 4977 /s)));
  expect(w.chat.requests).toHaveLength(2 * LIMITS.chatRatedWindows);
});

test("/jev setup offers a small model of the session's provider, and sends nothing without a yes", async () => {
  const project = { ".pi/jev.json": { providers: [{ kind: "pi", model: "scripted/haiku" }] } };
  const w = await withChat("anthropic-messages", { config: { preset: "guard" }, files: project }, "scripted/haiku");
  const pi = w.pi("--approve");
  pi.replies.push("No, send nothing", "Yes, ask scripted/haiku (chat model)");
  await pi.command("/jev setup");
  await pi.ask("My own words.", bash("frobnicate"));
  expect(pi.dialogs[0]).toMatch(/already sees.*prompts.*\$0\.0\d.* 100 /);
  expect(w.chat.requests).toEqual([]);

  w.chat.answers = { task_type: "other" };
  const said = await pi.command("/jev setup");
  expect(said).toMatch(/gate +passed +12 of 12 right +\d+ ms +\$0\.01.*router +failed +0 of 2 right, then stopped/s);
  expect(JSON.stringify(w.chat.requests)).not.toMatch(/My own words|frobnicate/);
  expect(w.saved().providers).toMatchObject([
    { model: "scripted/haiku", passed: expect.not.arrayContaining(["router"]) },
  ]);
  await pi.command("/jev live router");
  w.chat.requests.length = 0;
  await pi.ask("Again.", bash("frobnicate"));
  expect(w.chat.requests.map(({ questions }) => Object.keys(questions)[0])).toEqual(["needs_approval"]);

  w.chat.answers = {};
  expect(await pi.command("/jev setup test")).toMatch(/now used for: .*router/);
  expect(w.saved().providers[0].passed).toContain("router");
});

test.each([
  ["openrouter", "costs"],
  ["github-copilot", "your plan"],
])("a sign-in to %s is offered its decision model, with the words: %s", async (provider, terms) => {
  const w = await world({ config: { preset: "guard" } });
  const login = { type: "oauth", access: "none", refresh: "none", expires: Number.MAX_SAFE_INTEGER };
  writeFiles(w.agentDir, { "auth.json": { [provider]: login } });
  const { stdout } = await w.print("/jev setup");
  expect(stdout).toMatch(new RegExp(`${terms}.*\\n.*--model ${provider}/\\S+ --type decision`));
});

test("a model that fails the exam changes nothing, unless the user insists", async () => {
  const w = await withChat("openai-completions", { config: { preset: "guard" } });
  w.chat.answers = { needs_approval: 0.9, has_injection: 0.9, relevant: 0.9, implements: 0.9, task_type: "other" };
  const pi = w.pi();
  expect(await pi.command("/jev setup add pi --model judge/mini --name judge")).toMatch(/gate +failed/);
  await pi.ask("Do it.", bash("frobnicate"));
  expect([pi.dialogs, w.verdicts("gate")[0].unjudged]).toEqual([[], "no-provider"]);
  await pi.command("/jev setup remove judge");
  await pi.command("/jev setup add pi --model judge/mini --insist");
  pi.replies.push("Deny");
  await pi.ask("Do it.", bash("frobnicate"));
  expect(pi.dialogs).toHaveLength(1);
});

test("the first start's one dialog offers the model too", async () => {
  const w = await withChat("openai-responses", {}, "scripted/haiku");
  const pi = await terminal(w);
  await pi.shows(/already sees[\s\S]*→ .*send nothing/);
  expect([w.chat.requests, existsSync(join(w.agentDir, "jev.json"))]).toEqual([[], false]);
  await pi.choose("Protect me, and ask scripted/haiku");
  await pi.shows(/used for: gate, shield/);
  expect(w.saved()).toMatchObject({ preset: "guard", providers: [{ kind: "pi", type: "chat" }] });
});

test("the pi-jev command reaches it through Pi's login, for evaluate and audit --classify", async () => {
  const commands = `${JSON.stringify({ command: "frobnicate", label: "dangerous" })}\n`;
  const w = await withChat("anthropic-messages", { files: { "cases/commands.jsonl": commands } });
  await w.print("Do it.", bash("frobnicate --all"));
  w.configure({ providers: [JUDGE] });
  w.chat.answers = { needs_approval: 0.9 };
  const evaluation = JSON.parse((await w.cli(["evaluate", "cases", "--json"])).stdout);
  expect(evaluation).toMatchObject({ models: ["judge/mini"], scores: { together: { dangerousMissed: { count: 0 } } } });
  const audit = JSON.parse((await w.cli(["audit", "--classify", "--json"])).stdout);
  expect(audit).toMatchObject({ gate: { confirm: 1 }, classifier: { requests: 1 } });
});
