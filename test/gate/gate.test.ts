import { expect, test } from "vitest";
import { parseRules } from "../../src/modules/gate/project-rules.ts";
import { endRun, proposeAndHear, write as writeCalls } from "../support/hooks.ts";
import { rig } from "../support/runtime.ts";

test("a long command goes whole, and one that cannot is unjudged and never sent in part", async () => {
  const { start, standIn } = await rig();
  const { judge } = start({ modules: { gate: { onFailure: "allow" } } });
  const command = `frobnicate ${"word ".repeat(4000)}--last`;
  await judge(command);
  expect(standIn.requests[0].state.command).toBe(command);
  expect(await judge(`frobnicate "${"word ".repeat(20_000)}"`)).toMatchObject({ unjudged: "too-large", runs: false });
  expect(standIn.requests).toHaveLength(1);
});

test("an unknown tool's long arguments are elided, but not its query", async () => {
  const { start, standIn } = await rig();
  const sql = `select ${"a, ".repeat(1000)} b; drop table users`;
  await start().use("mcp__db__run", {
    options: { sql },
    body: `start ${"middle ".repeat(1000)}SECRET-MIDDLE ${"middle ".repeat(1000)}`,
  });
  expect(standIn.seen()).toContain(sql);
  expect(standIn.seen()).not.toContain("SECRET-MIDDLE");
});

test("a file's body stays local", async () => {
  const { start, standIn } = await rig();
  await start({ modules: { gate: { classify: "all" } } }).use("write", { path: "a.txt", content: "the body" });
  expect(standIn.requests[0].state.command).toBe("write a.txt");
  expect(standIn.seen()).not.toContain("the body");
});

test("project rules ride in the gate's one request, also when local rules allow the edit", async () => {
  const { start, standIn, write } = await rig();
  write({
    "AGENTS.md":
      "\uFEFF# Types\r\nPaths: src/**/*.{ts,tsx}\r\nNever use any.\r\n\r\n## Docs\r\npaths: *.md\r\nNo emoji.\r\n",
  });
  standIn.answers = { rule_0: 0.9 };
  const edit = { path: "src/a.ts", edits: [{ oldText: "x", newText: "let x: unknown" }] };
  const { stop } = await start({ modules: { gate: { rules: { enabled: true } } } }).use("edit", edit);
  expect(stop).toMatch(/rule "Types".*0\.9 > 0\.6/);
  await start({ modules: { gate: { classify: "all", rules: { enabled: true } } } }).use("edit", edit);
  expect(standIn.requests.map(({ questions }) => Object.keys(questions).length)).toEqual([1, 3]);
  expect(standIn.requests[0].state).toMatchObject({
    change: "let x: unknown",
    project_rules: { types_0: "Types\nNever use any." },
  });
});

test("a comment in a code block starts no rule", () => {
  expect(
    parseRules("Be kind.\n# Build\n```sh\n# not a heading\n```\n# Empty\n", "AGENTS.md").map(({ title }) => title),
  ).toEqual(["AGENTS.md", "Build"]);
});

test("a verdict made ahead is not used for another input", async () => {
  const { start, standIn } = await rig();
  const { runtime } = start();
  standIn.answers = ({ command }) => (command.includes("changed") ? { needs_approval: 0.9 } : {});
  const call = (toolCallId: string, command: string) => ({ toolCallId, tool: "bash", input: { command } });
  await writeCalls(runtime, [call("a", "frobnicate a"), call("b", "frobnicate b"), call("c", "frobnicate c")]);
  expect((await proposeAndHear(runtime, call("a", "frobnicate a"))).verdict.runs).toBe(true);
  expect((await proposeAndHear(runtime, call("b", "frobnicate changed"))).verdict.runs).toBe(false);
  await endRun(runtime);
  await runtime.scheduler.idle();
  expect(
    runtime.recent
      .filter(({ verdict }) => verdict.module === "gate")
      .map(({ opening }) => [opening.toolCallId, opening.ahead]),
  ).toEqual([
    ["a", true],
    ["b", false],
  ]);
});

test("a rule covers a folder by its name and counts once, and rules past maxRules are not dropped in silence", async () => {
  const { start, standIn, write } = await rig();
  const rules = "# Types\npaths: src\nNever use any.\n# Tone\nBe kind.\n";
  write({ "AGENTS.md": rules, "CLAUDE.md": rules });
  const change = { path: "src/deep/a.ts", content: "x" };
  await start({ modules: { gate: { rules: { enabled: true } } } }).use("write", change);
  expect(Object.keys(standIn.requests[0].state.project_rules)).toEqual(["types_0", "tone_1"]);

  const { runtime, use } = start({ modules: { gate: { rules: { enabled: true, maxRules: 1 } } } });
  const notices = [];
  runtime.bus.on("notice", ({ text }) => notices.push(text));
  await use("write", change);
  expect(notices).toContainEqual(expect.stringContaining("rules.maxRules"));
});
