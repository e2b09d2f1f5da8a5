import { expect, test } from "vitest";
import { COMMITTED, guarded } from "../support/undoing.ts";

const TOPIC = "git switch -qc topic; seq 9000 > b; git commit -qam mine; git switch -q main";
const SMALL = { undo: { maxFileMb: 0.01 } };

test("a stash stays while its work is not back", async () => {
  const p = guarded(`${COMMITTED}; echo day > b; echo more > src/a`);
  await p.run("git stash -q");
  p.write({ b: "again" });
  const { code, text } = await p.takeBack();
  expect(text).toMatch(/stashes: .*only copy of b/);
  expect([code, p.sh("git show stash:b"), p.read("b"), p.read("src/a")]).toEqual([1, "day\n", "again", "more\n"]);
});

test.each([
  ["a stash of a file with no copy", "seq 9000 > big", "git stash -qu", "true", "git show stash^3:big"],
  ["a commit of work that was replaced since", "seq 9000 > b", "git commit -qam x", "echo new > b", "git show HEAD:b"],
  [
    "a stash that was applied again",
    "seq 9000 > b",
    "git stash -q; git stash apply -q",
    "echo new > b",
    "git show stash:b",
  ],
  [
    "a branch that work was moved to",
    "seq 9000 > b",
    "git switch -qc wip; git commit -qam x; git switch -q main",
    "echo new > b",
    "git show wip:b",
  ],
  [
    "a backup branch",
    "seq 9000 > b; git commit -qam mine",
    "git branch backup",
    "git reset -q --hard HEAD~",
    "git show backup:b",
  ],
  [
    "a renamed branch",
    "git switch -qc old; seq 9000 > b; git commit -qam mine; git switch -q main",
    "git branch -m old new",
    "git branch old",
    "git show new:b",
  ],
  ["a copy of a file", "seq 9000 > notes", "cp notes notes.old", "rm notes", "cat notes.old"],
  [
    "a copy of an ignored file",
    "seq 9000 > data.raw",
    "cp data.raw data.backup.csv",
    "echo > data.raw",
    "cat data.backup.csv",
  ],
  [
    "a copy of a file outside",
    "seq 9000 > ../data.csv",
    "cp ../data.csv backup.csv",
    "rm ../data.csv",
    "cat backup.csv",
  ],
  ["what a stash gave", "seq 9000 > b; git stash -q", "git stash apply -q", "git stash drop -q", "cat b"],
  ["what a branch gave", TOPIC, "git checkout topic -- b", "git branch -qD topic", "cat b"],
  [
    "a picked commit",
    `${TOPIC}; git commit -q --allow-empty -m two`,
    "git cherry-pick topic",
    "git branch -qD topic",
    "git show HEAD:b",
  ],
  ["an archive", "seq 9000 > notes", "tar czf all.tgz notes", "rm notes", "tar xzOf all.tgz"],
])("%s outlasts the undo", async (name, setUp, command, later, reading) => {
  const p = guarded(`${COMMITTED}; ${setUp}`, name.includes("no copy") ? SMALL : {});
  await p.run(command);
  p.sh(later);
  expect(await p.takeBack()).toMatchObject({ code: 1, text: expect.stringMatching(/only copy|no other ref/) });
  expect(p.sh(reading)).toBe(p.sh("seq 9000"));
});

test.each([
  "cp notes notes.old",
  "tar czf all.tgz notes",
  "git branch backup",
  "git add -A; git commit -qm x",
  "git stash -qu",
])("while the original is there, the undo of `%s` is whole", async (command) => {
  const p = guarded(`${COMMITTED}; echo mine > notes; echo other > other`);
  const before = p.state();
  await p.run(command);
  expect(await p.takeBack()).toMatchObject({ code: 0, text: expect.stringContaining("Put back") });
  expect(p.state()).toEqual(before);
});

test("a commit is undone although a file that it did not take has changed since", async () => {
  const p = guarded(`${COMMITTED}; echo work > b; echo mine > notes`);
  await p.run("git commit -qam x");
  p.write({ notes: "more" });
  expect(await p.takeBack()).toMatchObject({ code: 0 });
  expect(p.sh("git log --format=%s")).toBe("one\n");
});

test("a backup that holds a file with no copy stays, though a later call lost the original", async () => {
  const p = guarded(`${COMMITTED}; seq 9000 > data.raw`, { undo: { maxCaptureMb: 0.01 } });
  await p.run("cp data.raw data.backup.csv");
  await p.script("echo > data.raw");
  expect((await p.takeBack("--prompt")).code).toBe(1);
  expect(p.read("data.backup.csv")).toBe(p.sh("seq 9000"));
});

test.each(["-b second", "--detach"])("a stash that was made meanwhile in another worktree stays: %s", async (how) => {
  const p = guarded(`${COMMITTED}; git worktree add -q ${how} ../second; echo theirs > ../second/b`);
  await p.script("echo x > b; git -C ../second stash -q");
  expect(await p.takeBack()).toMatchObject({ code: 0 });
  expect([p.read("b"), p.sh("git show stash:b")]).toEqual(["b\n", "theirs\n"]);
});

test("a file that came out of a stash is not reverted without it", async () => {
  const p = guarded(`${COMMITTED}; echo day > b; git stash -q`);
  await p.run("git stash pop -q");
  expect((await p.takeBack("b")).code).toBe(1);
  expect(p.read("b")).toBe("day\n");
});

test("a stash stays when writing its work back fails", async () => {
  const p = guarded(`${COMMITTED}; mkdir notes; echo day > notes/n`);
  await p.run("git stash -qu");
  p.write({ notes: "a file in the folder's place" });
  expect((await p.takeBack()).code).toBe(1);
  expect(p.sh("git show stash^3:notes/n")).toBe("day\n");
});

test.each(["first", "second"])(
  "what the user saved between two Pis' captures comes back, when the %s ends first",
  async (order) => {
    const p = guarded(`${COMMITTED}; echo v1 > notes`);
    const tests = await p.begin("frobnicate");
    p.sh("sleep 0.01; echo v2 > notes");
    const script = await p.agent("two").begin("frobnicate");
    p.sh("rm notes");
    for (const { end } of order === "first" ? [tests, script] : [script, tests]) await end();
    // The first Pi's own undo comes first.
    await p.undo();
    await p.takeBack();
    expect(p.read("notes")).toBe("v2\n");
  },
);

test.each(["git switch -q topic", "git stash -q; git switch -q topic"])(
  "after `%s` and a commit of the user's, the old branch's files are left, and that is said",
  async (command) => {
    const topic =
      "git switch -qc topic; echo t > b; echo t > t; git rm -q src/a; git add -A; git commit -qm t; git switch -q main";
    const p = guarded(`${COMMITTED}; ${topic}; ${command.includes("stash") ? "echo work > b" : "true"}`);
    await p.run(command);
    p.sh("echo mine > mine; git add mine; git commit -qm mine");
    const state = p.state();
    expect(await p.takeBack()).toMatchObject({
      code: 1,
      text: expect.stringMatching(/HEAD: changed since[\s\S]*b: .*HEAD/),
    });
    expect(p.state()).toEqual(state);
  },
);

test("uncommitted work comes back on its own branch, though HEAD has moved on", async () => {
  const p = guarded(`${COMMITTED}; echo 2 > b; git commit -qam two; echo work > b`);
  await p.run("git reset -q --hard HEAD~");
  p.sh("git commit -q --allow-empty -m mine");
  await p.takeBack();
  expect([p.read("b"), p.sh("git log -1 --format=%s")]).toEqual(["work\n", "mine\n"]);
});
