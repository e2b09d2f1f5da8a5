import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { bashCall } from "../../src/host/calls.ts";
import { Runtime } from "../../src/modules/runtime.ts";
import { offerFor, previewLines } from "../../src/modules/undo/offer.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { endCall, endRun, propose } from "../support/hooks.ts";
import { writeFiles } from "../support/sandbox.ts";
import { project, treeOf } from "../support/trees.ts";

function session(undo = {}) {
  const p = project();
  p.write({ "drafts/plan.md": "plan" });
  const host = { place: p.workspace.place, env: p.env, session: { id: "one" } };
  const runtime = new Runtime(host, resolveConfig({ preset: "guard", modules: { undo, gate: { enabled: false } } }));
  onTestFinished(() => runtime.close());
  const notices: string[] = [];
  runtime.bus.on("notice", ({ text }) => notices.push(text));
  /** Runs the test's own commands in its temp folder, each as a call. */
  async function run(...commands: string[]) {
    for (const command of commands) {
      await propose(runtime, bashCall(command, command));
      p.sh(command);
      await endCall(runtime, command);
    }
  }
  return { p, runtime, notices, run };
}

test.each([
  ["is past a cap", { maxFileMb: 0 }, {}, "no copy of drafts/plan.md"],
  ["cannot be written", {}, { "jev/undo": "a file in the folder's place" }, "could not save"],
])(
  "when a copy %s, the user is told, and only a call that was promised one is stopped",
  async (_, caps, files, notice) => {
    const { p, runtime, notices } = session(caps);
    writeFiles(p.agentDir, files);
    expect((await propose(runtime, bashCall("node build.js", "a"))).stop).toBeUndefined();
    await endCall(runtime, "a");
    expect(notices.join()).toContain(notice);
    const promised = [join(p.cwd, "drafts/plan.md")];
    const { stop } = await runtime.undo.use((recording) => recording.capture(bashCall("rm -rf drafts"), { promised }));
    expect(stop).toContain("did not run");
  },
);

test("calls that overlap make one step, from before the first to after the last", async () => {
  const { p, runtime } = session();
  await propose(runtime, bashCall("node slow.js", "a"));
  p.write({ "drafts/plan.md": "halfway" });
  await propose(runtime, { toolCallId: "b", tool: "write", input: { path: "drafts/plan.md" }, parentId: "script" });
  await endCall(runtime, "b");
  p.write({ "drafts/plan.md": "done" });
  await endCall(runtime, "a");
  expect(p.workspace.store.history()).toHaveLength(1);
  await p.undo();
  expect(p.read("drafts/plan.md")).toBe("plan");
});

test("a file with no copy is reported lost, also if an overlapping call names it after it has gone", async () => {
  const { p, runtime, notices } = session({ maxFileMb: 0 });
  await propose(runtime, { ...bashCall("rm drafts/plan.md", "a"), parentId: "script" });
  p.sh("rm drafts/plan.md");
  await propose(runtime, { toolCallId: "b", tool: "write", input: { path: "drafts/plan.md" }, parentId: "script" });
  await endCall(runtime, "a");
  await endCall(runtime, "b");
  await endRun(runtime);
  expect(notices.join()).toContain("cannot put back drafts/plan.md");
});

test("outside a repository, what a command names is saved, globs too", async () => {
  const { p, runtime } = session();
  p.sh("rm -r .git; echo a > a.txt; echo o > ../outside.txt");
  await propose(runtime, bashCall("sed -i s/a/b/ *.txt; rm ../outside.txt; mv drafts old", "a"));
  p.sh("echo b > a.txt; rm ../outside.txt; mv drafts old");
  await endCall(runtime, "a");
  await p.undo();
  expect([p.read("a.txt"), p.read("../outside.txt"), p.read("drafts/plan.md"), p.has("old")]).toEqual([
    "a\n",
    "o\n",
    "plan",
    false,
  ]);
});

const COMMITTED =
  "mkdir src; echo a > src/a.txt; echo b > b.txt; echo '*.raw' > .gitignore; git add -A; git commit -qm one";
const DIVERGED = `${COMMITTED}; git switch -qc topic; echo t > b.txt; echo t > t; git add -A; git commit -qm t
  git switch -q main; echo m > b.txt; git commit -qam m`;

test.each([
  "find src -name '*.txt' -exec sed -i s/a/z/ {} +",
  "for f in src/*.txt; do echo z > $f; done",
  "cd src && sed -i s/a/z/ *.txt",
  "rm ?.txt src/[a-c].txt",
  "cp src/*.txt old/",
  "rm app/[id]/page.txt",
])("outside a repository, undo puts back %s", async (command) => {
  const { p, run } = session();
  p.sh("rm -r .git");
  p.write({ "src/a.txt": "a", "b.txt": "b", "old/a.txt": "old", "app/[id]/page.txt": "page" });
  const before = treeOf(p.cwd);
  await run(command);
  expect(treeOf(p.cwd)).not.toEqual(before);
  await p.undo();
  expect(treeOf(p.cwd)).toEqual(before);
});

test.each([
  ["git clone -q . ../other", "git -C ../other reset -q --hard"],
  ["git clone -q . ../other", "cd ../other/src && git checkout -q .. && git clean -fdq .."],
  ["git worktree add -q ../other", "git worktree remove --force ../other"],
])("work in another repository comes back: %s, then %s", async (setUp, ruin) => {
  const { p, run } = session();
  p.sh(`${COMMITTED}; ${setUp}; echo work > ../other/b.txt; echo new > ../other/new`);
  const before = treeOf(join(p.home, "other"));
  await run(ruin);
  await p.undo();
  expect(treeOf(join(p.home, "other"))).toEqual(before);
});

test("a history that a call replaced with a new one comes back", async () => {
  const { p, run, notices } = session();
  p.sh(DIVERGED);
  const before = p.state();
  await run("rm -rf .git && git init -q && git add -A && git commit -qm anew");
  expect(notices.join()).not.toContain("could not be recorded");
  await p.undo();
  expect(p.state()).toEqual(before);
});

test.each([
  ["true", "git merge topic || true"],
  ["true", "git rebase topic || true"],
  ["true", "git cherry-pick topic || true"],
  ["git merge topic || echo resolved > b.txt; git add b.txt", "git merge --abort"],
  ["git rebase topic || echo resolved > b.txt", "git rebase --abort"],
])("a merge or a rebase is under way after an undo only if it was before: %s, then %s", async (setUp, command) => {
  const { p, run } = session();
  const state = () => [p.state(), p.sh("git status")];
  p.sh(`${DIVERGED}; ${setUp}`);
  const before = state();
  await run(command);
  const after = state();
  const preview = await previewLines(p.workspace, await offerFor(p.workspace, "undo", {}));
  expect(preview.filter((line) => /merge or rebase|\.git\//.test(line))).toHaveLength(1);
  expect((await p.undo()).left).toEqual([]);
  expect(state()).toEqual(before);
  await p.redo();
  expect(state()).toEqual(after);
});

test("an aborted rebase does not come back over later commits", async () => {
  const { p, run } = session();
  p.sh(`${DIVERGED}; git rebase topic || true`);
  await run("git rebase --abort");
  p.sh("git commit -q --allow-empty -m later");
  await p.undo();
  expect(p.sh("git status; git log -1 --format=%s")).toMatch(/^On branch main\n(?![\s\S]*rebas)[\s\S]*later/);
});

test.each([
  [["sh pack.sh"], "packed"],
  [["tar czf all.tgz scan.raw", "sh clear.sh"], "all.tgz"],
])("what may hold the only copy of an unsaved file is not removed: %s", async (commands, heir) => {
  const { p, run } = session({ maxFileMb: 0.1 });
  p.write({ "pack.sh": "gzip < scan.raw > packed; rm scan.raw", "clear.sh": "rm scan.raw" });
  p.sh(`${COMMITTED}; yes | head -c 900000 > scan.raw`);
  await run("touch other", ...commands);
  const { left } = await p.undo({ prompt: true });
  expect(left.map(({ why }) => why)).toContainEqual(expect.stringContaining("only copy"));
  expect([p.has(heir), p.has("other")]).toEqual([true, false]);
});
