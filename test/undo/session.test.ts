import { expect, test } from "vitest";
import { COMMITTED, guarded } from "../support/undoing.ts";

const SET_UP = `${COMMITTED}; seq 30 > src/long; git add -A; git commit -qm two; echo PORT=1 > .env; echo one > notes.raw`;

/** The agent and the user both edit `src/long`, and the agent commits in between. */
async function session() {
  const p = guarded(`${SET_UP}; echo before >> b`);
  await p.agent("earlier").run("echo old > old.txt");
  await p.run("sed -i s/^2$/agent-2/ src/long");
  await p.run("git switch -qc topic && git commit -qm two src/long");
  await p.run("sed -i s/^4$/agent-4/ src/long; echo two >> notes.raw; echo A=1 >> .env");
  p.sh("sed -i s/^15$/user-15/ src/long; echo mine > draft.md");
  await p.run("sed -i s/^28$/agent-28/ src/long; echo x > scratch.txt; echo n > new.txt; rm src/a");
  await p.run("rm scratch.txt");
  p.sh("sed -i s/^20$/user-20/ src/long");
  return p;
}

test("diff shows the agent's changes in this session, ignored files too, and none of the user's", async () => {
  const p = await session();
  const { text } = await p.cli("diff");
  expect(text.match(/^\+.*/gm)).toEqual(["+n", "+two", "+agent-2", "+agent-4", "+agent-28"]);
  expect(text).toMatch(
    /5 files in the latest session:\n +changed +\.env\n[\s\S]*deleted +\+0 -1 +src\/a\n[\s\S]*branch topic/,
  );
  expect(text).not.toMatch(/A=1|draft|scratch|old\.txt/);

  const { id } = p.workspace.store.history().at(-3);
  const { files } = JSON.parse((await p.cli("diff", id, "src/long", "--json")).text);
  expect(files).toMatchObject([{ name: "src/long", change: "changed", added: 1, removed: 1 }]);
  expect(await p.cli("diff", "nothing")).toMatchObject({ code: 2 });
});

test("undo --session takes all of it back, around the user's edits, and redo returns it", async () => {
  const p = await session();
  const changed = p.state();
  expect(await p.takeBack("--session")).toMatchObject({ code: 0 });
  expect(p.sh("git diff -U0").match(/^\+\w.*/gm)).toEqual(["+before", "+user-15", "+user-20"]);
  expect(p.sh("git branch; git ls-files -o --exclude-standard; cat .env notes.raw")).toBe(
    "* main\ndraft.md\nold.txt\nPORT=1\none\n",
  );
  expect((await p.cli("diff")).text).toContain("changed nothing");
  await p.cli("redo", "--yes");
  expect(p.state()).toEqual(changed);
});

test("it leaves a line that both changed, and a file that the user saved during a call", async () => {
  const p = guarded(SET_UP);
  await p.run("sed -i s/^2$/agent/ src/long");
  p.sh("sed -i s/agent/user/ src/long");
  const { end } = await p.begin("echo n > new.txt");
  p.sh("echo n > new.txt; echo mine > draft.md");
  await end();
  expect((await p.cli("diff", "--stat")).text).not.toContain("draft.md");
  const { code, text } = await p.takeBack("--session");
  expect([code, text]).toEqual([1, expect.stringMatching(/draft\.md: you may have[\s\S]*src\/long: changed since/)]);
  expect([p.has("new.txt"), p.has("draft.md"), p.read("src/long")]).toEqual([
    false,
    true,
    expect.stringContaining("user"),
  ]);
});

test("the list shows prompts and file names in 80 columns", async () => {
  const p = guarded(COMMITTED);
  await p.runtime.stream.publish({ type: "prompt", text: `Make the\nfiles ${"漢字".repeat(60)}` });
  await p.run(`for n in $(seq 30); do echo x > src/a-rather-long-name-$n.ts; done # ${"and so on ".repeat(9)}`);
  await p.runtime.stream.publish({ type: "prompt", text: "Tidy \x1b[2J up" });
  await p.run("rm b");
  await p.takeBack();
  const { text } = await p.cli("undo", "--list");
  expect(text).toMatch(
    /"Make the files 漢.*…"\n +\w{8} +bash for n.*…\n +src\/a-rather.* and 29 more\n.*"Tidy \\e\[2J up"\n.*rm b \(undone\)\n +b\n/,
  );
  expect(text.split("\n").filter((line) => line.replace(/[漢字]/g, "xx").length > 78)).toEqual([]);
});

test("diff leaves out a worktree and a folder's output that came and went, and not the user's files in them", async () => {
  const p = guarded(COMMITTED);
  await p.run("git worktree add -qd ../wt; mkdir spike; echo x > spike/a");
  await p.script("mkdir spike/out; echo built > spike/out/a");
  p.sh("echo mine >> ../wt/b; echo mine > spike/notes.md");
  await p.run("git worktree remove --force ../wt; rm -rf spike");
  const { files } = JSON.parse((await p.cli("diff", "--json")).text);
  expect(files.map(({ name }) => name)).toEqual(["spike/notes.md", expect.stringMatching(/wt\/b$/)]);
});

test.each(["../wt", "wt", "tmp/wt"])(
  "undo --session does not bring back a worktree that came and went: %s",
  async (folder) => {
    const p = guarded(COMMITTED);
    const before = p.state();
    await p.run(`git worktree add -qd ${folder}`);
    await p.run(`cd ${folder} && echo x >> b && echo n > new && git add new`);
    await p.run(`git worktree remove --force ${folder}; echo n > kept`);
    expect(await p.takeBack("--session")).toMatchObject({ code: 0 });
    expect([p.state(), p.has(folder), p.has(".git/worktrees/wt")]).toEqual([before, false, false]);
  },
);

test.each([
  ["made", "git worktree add -qd ../wt", "true", "true"],
  ["worked in", "true", "git worktree add -qd ../wt", "echo mine >> ../wt/b"],
])("it does bring back one that the user %s", async (_, first, agents, then) => {
  const p = guarded(`${COMMITTED}; ${first}`);
  await p.run(`${agents}; echo n > new`);
  const content = p.sh(`${then}; cat ../wt/b`);
  await p.run("git worktree remove --force ../wt");
  await p.takeBack("--session");
  expect(p.sh("cd ../wt; git cat-file -e HEAD; cat b")).toBe(content);
});

test("a file of the user's that went with such a folder comes back there, if its own place is taken", async () => {
  const p = guarded(`${COMMITTED}; echo mine > draft.md`);
  await p.run("mkdir scratch && mv draft.md scratch/");
  p.sh("echo another > draft.md");
  await p.run("rm -rf scratch");
  await p.takeBack("--session");
  expect([p.read("draft.md"), p.read("scratch/draft.md")]).toEqual(["another\n", "mine\n"]);
});

test("a worktree of the user's that the agent moved and then removed is a repository again", async () => {
  const p = guarded(`${COMMITTED}; git worktree add -qd ../old`);
  await p.run("mv ../old ../wt");
  await p.run("rm -rf ../wt; git worktree prune");
  await p.takeBack("--session");
  expect(p.sh("cd ../old; git cat-file -e HEAD; cat b")).toBe("b\n");
});
