import { expect, test } from "vitest";
import { cacheTermsOf } from "../../src/policy/cost.ts";
import { savingRows } from "../../src/reports/savings.ts";
import { entryOf } from "../../src/store/session-entries.ts";
import { rig } from "../support/runtime.ts";
import { Recording, sourceOf } from "../support/sessions.ts";

const context = { minContextTokens: 0, minFreedTokens: 1, keepTurns: 3, workingTurns: 6 };

/** A live runtime with no provider, which is given the session's new entries before each step. */
async function following(session: Recording, more = {}) {
  const { runtime } = (await rig()).start({ modules: { prune: { context: { ...context, ...more } } } }, { env: {} });
  const events = [];
  runtime.bus.on("step", ({ event }) => events.push(event));
  let given = 0;
  const catchUp = () => {
    const fresh = session.entries.slice(given).map(entryOf);
    given += fresh.length;
    runtime.context.follow(() => fresh);
    return runtime.scheduler.idle();
  };
  const request = async (upcoming = {}) => {
    await catchUp();
    return (await runtime.context.beforeRequest({ at: session.now, ...upcoming })).map(({ entryId }) => entryId);
  };
  const afterPause = () => {
    session.pause();
    return request();
  };
  const logged = async (type: string) => {
    await catchUp();
    return events.filter((event) => event.type === type);
  };
  return { runtime, request, afterPause, logged };
}

test("a file being worked on stays until it is left alone, but for the reads that a later one covers", async () => {
  const session = new Recording();
  const part = (offset: number, limit: number) =>
    session.run("read", { path: "a.ts", offset, limit }, sourceOf("a", limit));
  const [inside, overlapping, covering] = [part(20, 20), part(50, 30), part(10, 50)];
  session.edit("a", "a_1 ");
  session.potter(4);
  const { afterPause } = await following(session);
  expect(await afterPause()).toEqual([inside]);
  session.potter(2);
  expect(await afterPause()).toEqual([overlapping, covering]);
});

test("a skill stays, and so does a failure, piped or not, until its command has run again", async () => {
  const session = new Recording();
  session.run("read", { path: "skills/deploy/SKILL.md" }, sourceOf("skill"));
  const failed = session.run("bash", { command: "make" }, sourceOf("make"), { isError: true });
  session.run("bash", { command: "npm test | tail -200" }, `${sourceOf("test")}\nTests: 2 failed, 8 passed`);
  session.potter(4);
  const { afterPause } = await following(session);
  expect(await afterPause()).toEqual([]);
  session.run("bash", { command: "make" }, "ok");
  expect(await afterPause()).toEqual([failed]);
});

test.each([
  ["ask_user", { question: "Which?" }],
  ["mcp__desk__AskUserQuestion", {}],
  ["request_user_input", {}],
  ["ExitPlanMode", {}],
  ["submit_plan", {}],
  ["read", { path: ".github/instructions/python.instructions.md" }],
  ["bash", { command: "cat .pi/APPEND_SYSTEM.md" }],
  ["bash", { command: "pulumi preview" }],
  ["mcp__infra__plan", {}],
  ["sync_bucket", { dryRun: true }],
  ["Skill", { skill: "deploy" }],
  ["read", { path: ".pi/skills/deploy/references/steps.md" }],
  ["bash", { command: "cat docs/AGENTS.md" }],
  ["bash", { command: "cd docs && sed -n 1,200p CLAUDE.md" }],
])("a preview, and what the user or a skill said, stays: %s %j", async (tool, input) => {
  const session = new Recording();
  session.run(tool, input, sourceOf("said"));
  const other = session.run("task_list", {}, sourceOf("other"));
  session.potter(4);
  expect(await (await following(session)).afterPause()).toEqual([other]);
});

test("a file's text stays longer than other output, however it was read", async () => {
  const session = new Recording();
  const files = [session.read("a"), session.run("bash", { command: "cat b.ts" }, sourceOf("b"))];
  const search = session.run("bash", { command: "grep -n x c.ts" }, sourceOf("c"));
  session.potter(4);
  const { afterPause } = await following(session, { readTurns: 10 });
  expect(await afterPause()).toEqual([search]);
  session.potter(6);
  expect((await afterPause()).sort()).toEqual(files.sort());
});

test("a cache that Pi kept warm is not cold, and a compaction leaves only what it kept to prune", async () => {
  const session = new Recording();
  session.read("dropped", 20);
  const firstKeptEntryId = session.user("x".repeat(100_000));
  const kept = session.read("kept", 20);
  session.potter(4);
  session.pause();
  session.add({ type: "usage", kind: "cache_warm" });
  const { request } = await following(session);
  expect(await request()).toEqual([]);
  session.add({ type: "compaction", summary: "So far.", firstKeptEntryId });
  expect(await request()).toEqual([kept]);
});

test("an output that another extension has edited is left alone", async () => {
  const session = new Recording();
  session.add({ type: "context_edit", targetId: session.read("a"), replacement: { content: sourceOf("theirs") } });
  session.potter(4);
  expect(await (await following(session)).afterPause()).toEqual([]);
});

test("going back is a miss, charged once, unless a change made it necessary", async () => {
  const session = new Recording();
  for (const name of ["a", "b"]) session.read(name);
  session.potter(4);
  const { afterPause, logged } = await following(session);
  expect(await afterPause()).toHaveLength(2);
  session.edit("a", 'const a_1 = compute("a", 1);');
  session.edit("a", 'const a_2 = compute("a", 2);');
  session.read("a");
  session.edit("a", 'const a_3 = compute("a", 3);');
  session.read("b");
  const misses = await logged("output.missed");
  expect(misses.map(({ how, cost }) => [how, cost > 0])).toEqual([
    ["edit", true],
    ["edit", false],
    ["repeat", true],
  ]);
});

test("a trim saves its rewrite once and its read on every later request, less the miss", async () => {
  const session = new Recording();
  const { runtime, logged } = await following(session);
  const kept = "[saved in /saved/1.txt]";
  runtime.bus.publish("trimmed", {
    toolCallId: "call_0",
    live: true,
    whole: kept + "x".repeat(400_000),
    kept,
    path: "/saved/1.txt",
  });
  session.run("bash", { command: "make" }, kept);
  session.potter(1);
  session.run("bash", { command: "grep x /saved/1.txt" }, "x");
  const saved = (await logged("request.priced")).map(({ whole, sent }) => Number((whole - sent).toFixed(3)));
  expect(saved).toEqual([0, 0.375, 0.03]);
  expect(await logged("output.missed")).toMatchObject([{ cut: "trim", how: "saved-copy" }]);
  expect(savingRows(runtime)).toEqual([["saved", expect.stringMatching(/^\$0\.03\D+\$0\.4[01]\D+\$0\.38\D+1\b/)]]);
});

test("files that are named, or read ahead of the changes, stay until the request is over", async () => {
  const session = new Recording();
  session.user("Rename the option in src/named.ts.");
  const [named, ahead] = [session.read("named"), session.read("ahead")];
  const log = session.run("bash", { command: "make" }, sourceOf("make"));
  session.edit("other", "x");
  session.potter(4);
  const { afterPause } = await following(session);
  expect(await afterPause()).toEqual([log]);
  session.user("Go on.");
  expect(await afterPause()).toEqual([ahead]);
  session.user("Now something else.");
  expect(await afterPause()).toEqual([named]);
});

test("a file that the agent went back for is not stubbed a second time", async () => {
  const session = new Recording();
  session.read("a");
  session.potter(4);
  const { afterPause } = await following(session);
  expect(await afterPause()).toHaveLength(1);
  session.read("a");
  const other = session.read("b");
  session.potter(9);
  expect(await afterPause()).toEqual([other]);
});

/** One small old output in a large context: worth a stub only if the cache is lost anyway. */
function mostlyPrompt() {
  const session = new Recording();
  session.user("x".repeat(200_000));
  session.read("a", 20);
  session.potter(4);
  return session;
}

test.each([
  ["a change of thinking level", { id: "m" }, 0, 1],
  ["one that the model takes in its stride", { id: "m", compat: { supportsMidConvoEffort: true } }, 0, 0],
  ["ten minutes", { id: "gpt-5.5" }, 600_000, 1],
  ["ten minutes of thirty", { id: "gpt-5.6" }, 600_000, 0],
])("whether the cache is cold after %s", async (_, model, idleMs, stubs) => {
  const session = mostlyPrompt();
  if (idleMs === 0) session.add({ type: "thinking_level_change", thinkingLevel: "high" });
  session.now += idleMs;
  expect(await (await following(session)).request({ termsOf: () => cacheTermsOf(model) })).toHaveLength(stubs);
});

test("a cache that has outlived one pause is not taken for cold after the next", async () => {
  const session = mostlyPrompt();
  session.now += 600_000;
  session.reply("Still here.");
  const { usage } = session.entries.at(-1).message;
  [usage.cacheRead, usage.cacheWrite] = [usage.cacheWrite, 1];
  session.now += 600_000;
  expect(await (await following(session)).request()).toEqual([]);
});

test("a batch counts on the fixed prompt staying cached, until the provider shows that it does not", async () => {
  const session = new Recording();
  session.read("a");
  session.potter(4);
  const { afterPause, request, logged } = await following(session);
  expect(await afterPause()).toHaveLength(1);
  session.potter(1);
  session.read("b");
  session.potter(4);
  await request();
  session.add({ type: "compaction", summary: "So far.", firstKeptEntryId: session.leaf });
  session.read("c");
  session.potter(4);
  await request();
  expect((await logged("request.due")).map(({ fixedTokens }) => fixedTokens)).toEqual([1001, 1001, 1]);
});
