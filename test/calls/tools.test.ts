// Other extensions' tools, and PowerShell. Every command is a string for the analyser.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { analyse } from "../../src/modules/gate/subject.ts";
import { factsOf } from "../../src/modules/result/facts.ts";
import { reachOf } from "../../src/modules/undo/reach.ts";
import { StepReader } from "../../src/modules/watchdog/steps.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { PLACE } from "../shell/judge.ts";
import { rig } from "../support/runtime.ts";
import { guarded } from "../support/undoing.ts";

const callOf = (tool: string, input: Record<string, unknown>) => ({ toolCallId: "1", tool, input });
const patch = (...lines: string[]) => ({ input: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });
const ruleFor = (tool: string, input: Record<string, unknown>, gate: object = {}) =>
  analyse(callOf(tool, input), { place: PLACE }, resolveConfig({ modules: { gate } }).modules.gate, []).rule;
const stepOf = (tool: string, input: Record<string, unknown>, output = "", isError = false) =>
  new StepReader(PLACE, String).read({ call: callOf(tool, input), output, isError }, "");

describe("the gate", () => {
  test.each([
    ["exec_command", { cmd: "git push --force" }, "git.push-force"],
    ["shell", { command: ["bash", "-lc", "git push --force"] }, "git.push-force"],
    ["ssh_exec", { host: "a", command: "git push --force" }, "git.push-force"],
    ["powershell", { command: "git push `\r\n --force" }, "git.push-force"],
    ["powershell", { command: "Remove-Item -Recurse -Force src\\old" }, "files.delete-tree"],
    ["exec_command", { cmd: "rm -rf build", workdir: "src" }, "files.delete-tree"],
    ["apply_patch", patch("*** Add File: .pi/jev.json", "+{}"), "settings.agent"],
    ["apply_patch", patch("*** Update File: a", "*** Move to: .git/hooks/pre-commit"), "settings.hooks"],
    ["write_file", { file_path: "~/.bashrc", content: "a" }, "settings.startup"],
  ])("judges %s %j", (tool, input, rule) => expect(ruleFor(tool, input)).toBe(rule));

  test.each([
    ["exec_command", { cmd: "ls" }],
    ["powershell", { command: "rm -r dist\\js" }],
    ["apply_patch", patch("*** Add File: src/a.ts", "+a")],
    ["browser", { command: "click" }],
    ["debugger", { command: "halt" }],
    ["memory", { command: "create", path: "/memories/a.md", file_text: "a" }],
    ["http", { path: "/dev/api", content: "a" }],
    ["review_diff", { diff: "--- a/.pi/jev.json\n+++ b/.pi/jev.json" }],
    ["powershell", { command: "rm old\\a -ErrorAction SilentlyContinue" }],
    ["powershell", { command: "Set-Location dist; rm -r *" }],
  ])("takes no guess for an all-clear: %s %j", (tool, input) => expect(ruleFor(tool, input)).toBe("unknown-tool"));

  test.each(["exec_command", "powershell"])("holds %s to the user's rules", (tool) => {
    const customRules = [{ id: "mine", outcome: "block", pattern: "npm publish" }];
    expect(ruleFor(tool, { command: "npm publish" }, { customRules })).toBe("mine");
  });

  test.each([
    ["powershell", "Get-Content src\\legacy\\a.ts", "unknown-tool"],
    ["powershell", "Set-Content src\\legacy\\a.ts a", "orders.protected"],
    ["bash", "git apply --stat --apply fix.patch", "orders.protected"],
    ["bash", "docker compose run app black src/legacy", "orders.protected"],
  ])("with a protected path, %s %s meets %s", (tool, command, rule) => {
    const p = guarded("mkdir -p src/legacy; touch src/legacy/a.ts");
    const policy = resolveConfig({ modules: { gate: { protectedPaths: ["src/legacy"] } } }).modules.gate;
    expect(analyse(callOf(tool, { command }), p.workspace, policy, []).rule).toBe(rule);
  });

  test("reads a declared tool's command in the folder that the call names", () => {
    const declaredTools = [{ tool: "exec_command", command: "cmd" }];
    expect(ruleFor("exec_command", { cmd: "rm -rf build" }, { declaredTools })).toBe("routine");
    expect(ruleFor("exec_command", { cmd: "rm -rf build", workdir: "src" }, { declaredTools })).toBe(
      "files.delete-tree",
    );
  });
});

test("the watchdog sees a patch's edits and red tests", () => {
  expect(stepOf("apply_patch", patch("*** Update File: src/a.ts", "-a", "+b")).wrote).toEqual([
    join(PLACE.root, "src/a.ts"),
  ]);
  expect(
    stepOf("apply_patch", patch("*** Update File: a.test.ts", '-it("a", f);', '+it.skip("a", f);')).testChanges,
  ).toMatchObject([{ skips: 1 }]);
  expect(
    stepOf("exec_command", { cmd: "npx vitest run" }, " Tests  1 failed | 2 passed (3)", true).checks,
  ).toMatchObject([{ kind: "test", outcome: "failed" }]);
});

test.each([
  ["exec_command", { cmd: "cat a.ts" }, false],
  ["exec_command", { cmd: "curl example.com" }, true],
  ["exec_command", { cmd: "cat a.ts", host: "other" }, true],
  ["mcp__box__exec", { command: "cat a.ts" }, true],
  ["browser", { command: "ls" }, true],
  ["browser_run", { command: "snapshot" }, true],
  ["ssh_exec", { command: "cat a.log" }, true],
])("to the shield, the output of %s %j is external: %s", (tool, input, external) => {
  expect(factsOf({ call: callOf(tool, input), texts: [], isError: false }, "", false, PLACE, []).external).toBe(
    external,
  );
});

test("undo saves what a guess names, and looks at the whole project even if it names nothing", () => {
  expect(reachOf(callOf("exec_command", { cmd: "rm ../a", workdir: "src" }), PLACE).deletes).toEqual([
    join(PLACE.root, "a"),
  ]);
  expect(reachOf(callOf("exec_command", { cmd: "ls" }), PLACE)).toMatchObject({ isWide: true });
});

test("the user is told once which tools cannot be read", async () => {
  const { start } = await rig();
  const tools = [
    { tool: "bash", parameters: ["command"] },
    { tool: "exec_command", parameters: ["cmd", "workdir"] },
    { tool: "apply_patch", parameters: ["input"] },
    { tool: "deploy", parameters: ["stage"] },
  ];
  const sessions = [start(), start()];
  for (const { runtime } of sessions) await runtime.stream.publish({ type: "tools.offered", tools });
  expect(sessions.map(({ notices }) => notices)).toEqual([[expect.stringContaining("tools do: deploy.")], []]);
});
