import { delimiter, dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { installed, type Server } from "../../scripts/servers.ts";
import { COMMITTED, guarded } from "../support/undoing.ts";

const DIVERGED = `${COMMITTED}; git switch -qc topic; echo t > b; git commit -qam t; git switch -q main; echo m > b; git commit -qam m`;
const REFTABLE = "rm -rf .git; git init -q -b main --ref-format=reftable";

function use(git: Server) {
  vi.stubEnv("PATH", `${dirname(installed(git))}${delimiter}${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
}

describe.each(["oldest-git", "newest-git"] as const)("with the %s", { timeout: 600_000 }, (git) => {
  test("files, the index, a branch and a stash come back, and no filter or hook runs", async () => {
    use(git);
    const p = guarded(`echo '*.bin filter=mark' > .gitattributes; echo x > x.bin; ${DIVERGED}
      echo s > b; git stash -q; echo staged > b; git add b; echo work > b; echo n > n; git add -N n`);
    const before = p.state();
    const ruin = "git reset -q --hard HEAD~; git branch -qD topic; git stash drop -q";
    const ran = join(p.home, "ran");
    const arm = `git config filter.mark.clean 'touch ${ran}; cat'; git config hook.mark.command 'touch ${ran} #'
      for event in reference-transaction post-index-change; do git config --add hook.mark.event $event; done; touch x.bin`;
    const disarm = "git config --remove-section filter.mark; git config --remove-section hook.mark";
    p.sh(arm);
    await p.script(`${disarm}; ${ruin}; ${arm}`);
    expect(await p.takeBack()).toMatchObject({ code: 0 });
    p.sh(disarm);
    expect([p.has("../ran"), p.state()]).toEqual([false, before]);
  });

  test("a worktree comes back", async () => {
    use(git);
    const p = guarded(`${COMMITTED}; git worktree add -q tmp/wt; echo work > tmp/wt/b`);
    const before = p.state(join(p.cwd, "tmp/wt"));
    await p.script("git worktree remove --force tmp/wt");
    expect(await p.takeBack()).toMatchObject({ code: 0 });
    expect(p.state(join(p.cwd, "tmp/wt"))).toEqual(before);
  });
});

test.each([
  ["true", "git cherry-pick topic || true"],
  ["git cherry-pick topic || true", "git cherry-pick --abort"],
  ["echo work > src/a", "git merge --autostash topic || true"],
  ["echo work > src/a; git merge --autostash topic || true", "git merge --abort"],
  ["true", "git rebase topic || true"],
])(
  "under reftable, an operation is under way after an undo only if it was before: %s, then %s",
  { timeout: 600_000 },
  async (setUp, command) => {
    use("newest-git");
    const p = guarded(`${REFTABLE}; ${DIVERGED}; ${setUp}`);
    const state = () => [p.state(), p.sh("git status; git rev-parse -q --verify MERGE_AUTOSTASH || true")];
    const before = state();
    await p.run(command);
    const after = state();
    expect(await p.takeBack()).toMatchObject({ code: 0 });
    expect(state()).toEqual(before);
    await p.cli("redo", "--yes");
    expect(state()).toEqual(after);
  },
);

test.each([REFTABLE, "true"])(
  "an autostash stays while its work is not back, after %s",
  { timeout: 600_000 },
  async (format) => {
    use("newest-git");
    const p = guarded(`${format}; ${DIVERGED}; echo work > src/a`);
    await p.run("git merge --autostash topic || true");
    p.write({ "src/a": "again" });
    expect((await p.takeBack()).code).toBe(1);
    expect(p.sh("git show MERGE_AUTOSTASH:src/a")).toBe("work\n");
  },
);
