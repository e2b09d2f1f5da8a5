import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { project } from "../support/trees.ts";

// Git's listing shows a file as new or changed also when it has only come into view.
const COMMITTED = "mkdir src; echo a > src/a; echo b > b; echo '*.raw' > .gitignore; git add -A; git commit -qm one";
const INNER = "git init -q inner; cd inner; echo i > i; git add i; git commit -qm i; cd ..";

async function settled(setUp: string) {
  const p = project();
  p.sh(`${COMMITTED}; ${setUp}`);
  await sleep(100);
  return p;
}

test.each([
  ["untracked", INNER, "rm -rf inner/.git; echo c > b"],
  [
    "committed as a pointer",
    `${INNER}; git add inner 2>&1; git commit -qm inner`,
    "git rm -q --cached inner; rm -rf inner/.git; git add inner; echo c > b",
  ],
])("the files of a nested repository, %s, outlast the undo of its becoming a plain folder", async (_, setUp, ruin) => {
  const p = await settled(setUp);
  await p.call(ruin);
  await p.undo();
  expect([p.read("inner/i"), p.read("b")]).toEqual(["i\n", "b\n"]);
});

test.each([
  ["outside the project", "echo only > ../notes", "mv ../notes kept", "kept"],
  ["among installed packages", "mkdir node_modules; echo only > node_modules/x", "mv node_modules/x kept", "kept"],
  ["a folder that was not entered", "mkdir ../in; echo only > ../in/x", "mv ../in kept", "kept/x"],
])("a file that was moved from %s is not removed", async (_, setUp, ruin, path) => {
  const p = await settled(setUp);
  await p.call(ruin);
  expect((await p.undo()).left.map(({ why }) => why)).toContainEqual(expect.stringContaining("only copy"));
  expect(p.has(path)).toBe(true);
});

test("a moved file is removed only if it comes back at its old place", async () => {
  const p = await settled("echo u > u; ln -s b link");
  const before = p.state();
  await p.call("mv src lib; mv u v; mv link other");
  await p.call("mv v w");
  expect((await p.undo({ prompt: true })).left).toEqual([]);
  expect(p.state()).toEqual(before);

  await sleep(100);
  await p.call("mv u v");
  p.sh("echo mine > u");
  await p.undo();
  expect([p.read("u"), p.read("v")]).toEqual(["mine\n", "u\n"]);
});

test.each(["skip-worktree", "assume-unchanged"])("edits that %s hid are not the call's", async (flag) => {
  const p = await settled(`git update-index --${flag} src/a; echo mine > src/a`);
  await p.call(`git update-index --no-${flag} src/a; echo c > b`);
  await p.undo();
  expect([p.read("src/a"), p.read("b")]).toEqual(["mine\n", "b\n"]);
});

test("a repository that a call made keeps its history once it has been worked in", async () => {
  const p = await settled("true");
  await p.call("git clone -q --no-local . ../copy", { paths: [`${p.home}/copy`] });
  p.sh("cd ../copy; echo mine > mine; git add mine; git commit -qm mine");
  await p.undo();
  expect(p.sh("cd ../copy; git show HEAD:mine HEAD:b; git fsck --no-dangling")).toBe("mine\nb\n");
});

test.each([
  ["to a new name", "kept"],
  ["over another file", "b"],
])("a file that was moved %s stays there if its old place is taken", async (_, target) => {
  const p = await settled("true");
  p.write({ notes: "only" });
  await p.call(`mv notes ${target}`);
  p.write({ notes: "the user's new notes" });
  const { left } = await p.undo();
  expect([p.read(target), p.read("notes")]).toEqual(["only", "the user's new notes"]);
  expect(left.map(({ why }) => why)).toContainEqual(expect.stringContaining("only copy"));
});
