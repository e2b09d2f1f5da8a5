import { expect, onTestFinished, test } from "vitest";
import { readRefs } from "../../src/workspace/repository.ts";
import { makeSandbox } from "../support/sandbox.ts";

test("every kind of change to the refs shows", async () => {
  const { cwd, git, write, remove } = makeSandbox();
  onTestFinished(remove);
  write({ "a.txt": "a" });
  git("add", ".");
  git("commit", "-qm", "One");
  const stash = (text: string) => {
    write({ "a.txt": text });
    git("stash", "-q");
  };
  const changes = [
    () => git("branch", "topic/one"),
    () => git("tag", "v1"),
    () => git("commit", "-qm", "Two", "--allow-empty"),
    () => [git("pack-refs", "--all"), git("tag", "-d", "v1")],
    () => [stash("b"), stash("c")],
    () => git("stash", "drop", "-q", "stash@{1}"),
    () => git("worktree", "add", "-q", "../other", "topic/one"),
    () => git("-C", "../other", "checkout", "-q", "--detach"),
  ];
  for (const change of changes) {
    const before = await readRefs(cwd);
    expect(await readRefs(cwd)).toEqual(before);
    change();
    expect(await readRefs(cwd), String(change)).not.toEqual(before);
  }
});
