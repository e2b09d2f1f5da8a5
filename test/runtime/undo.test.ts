import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { bashCall } from "../../src/host/calls.ts";
import { Runtime } from "../../src/modules/runtime.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { writeFiles } from "../support/sandbox.ts";
import { project } from "../support/trees.ts";

function session(undo = {}) {
  const p = project();
  p.write({ "drafts/plan.md": "plan" });
  const host = { place: p.workspace.place, env: p.env, session: { id: "one" } };
  const runtime = new Runtime(host, resolveConfig({ preset: "guard", modules: { undo } }));
  onTestFinished(() => runtime.close());
  const notices: string[] = [];
  runtime.bus.on("notice", ({ text }) => notices.push(text));
  return { p, undo: runtime.undo, notices };
}

test.each([
  ["is past a cap", { maxFileMb: 0 }, {}, "undo has no copy of drafts/plan.md"],
  ["cannot be written", {}, { "jev/undo": "a file in the folder's place" }, "undo could not save anything"],
])(
  "when a copy %s, the user is told, and only a call that was promised one is stopped",
  async (_, caps, files, notice) => {
    const { p, undo, notices } = session(caps);
    writeFiles(p.agentDir, files);
    expect(await undo.before(bashCall("node build.js", "a"))).toBeUndefined();
    await undo.after("a");
    expect(notices.join()).toContain(notice);
    undo.clear("b", { promised: [join(p.cwd, "drafts/plan.md")] });
    expect(await undo.before(bashCall("rm -rf drafts", "b"))).toContain("did not run");
  },
);

test("calls that overlap make one step, from before the first to after the last", async () => {
  const { p, undo } = session();
  await undo.before(bashCall("node slow.js", "a"));
  p.write({ "drafts/plan.md": "halfway" });
  await undo.before({ toolCallId: "b", tool: "write", input: { path: "drafts/plan.md" }, parentId: "script" });
  await undo.after("b");
  p.write({ "drafts/plan.md": "done" });
  await undo.after("a");
  expect(p.workspace.store.history()).toHaveLength(1);
  await p.undo();
  expect(p.read("drafts/plan.md")).toBe("plan");
});

test("outside a repository, what a command names is saved, globs too", async () => {
  const { p, undo } = session();
  p.sh("rm -r .git; echo a > a.txt; echo o > ../outside.txt");
  await undo.before(bashCall("sed -i s/a/b/ *.txt; rm ../outside.txt; mv drafts old", "a"));
  p.sh("echo b > a.txt; rm ../outside.txt; mv drafts old");
  await undo.after("a");
  await p.undo();
  expect([p.read("a.txt"), p.read("../outside.txt"), p.read("drafts/plan.md"), p.has("old")]).toEqual([
    "a\n",
    "o\n",
    "plan",
    false,
  ]);
});
