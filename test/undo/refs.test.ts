import { expect, onTestFinished, test, vi } from "vitest";
import { readRefs } from "../../src/workspace/refs.ts";
import { makeSandbox } from "../support/sandbox.ts";

test("refs are kept while git's files are unchanged, and every kind of change shows", async () => {
  const { cwd, git, write, remove } = makeSandbox();
  onTestFinished(remove);
  write({ "a.txt": "a" });
  git("add", ".");
  git("commit", "-qm", "One");
  // Files count as settled, so only their stamps tell.
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 3_600_000);
  onTestFinished(() => clock.mockRestore());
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
    expect(await readRefs(cwd)).toBe(before);
    change();
    expect(await readRefs(cwd), String(change)).not.toEqual(before);
  }
});
