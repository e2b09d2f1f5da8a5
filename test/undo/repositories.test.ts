import { chmodSync, existsSync, statSync } from "node:fs";
import { join, win32 } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { git } from "../../src/workspace/git.ts";
import { dotGitOf, gitNameOf } from "../../src/workspace/names.ts";
import { filesIn, writeFiles } from "../support/sandbox.ts";
import { treeOf } from "../support/trees.ts";
import { COMMITTED, guarded } from "../support/undoing.ts";

const LIB = "git init -q ../lib; cd ../lib; echo l > l; echo m > m; git add -A; git commit -qm l; cd ../project";
const SUBMODULE = "git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm sub";

function usePath(path: string) {
  vi.stubEnv("PATH", path);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test.each([
  ["a worktree", "git worktree add -q ../wt", "../wt", "git worktree remove --force ../wt"],
  ["a worktree that a script removes", "git worktree add -q tmp/wt", "tmp/wt", "git worktree remove --force tmp/wt"],
  ["a submodule", SUBMODULE, "lib", "git submodule deinit -q -f lib"],
])("%s comes back as a repository", async (name, setUp, folder, command) => {
  const p = guarded(`${LIB}; ${COMMITTED}; ${setUp}; cd ${folder}; echo staged > s; git add s; echo new > new`);
  const state = () => [p.state(join(p.cwd, folder)), p.sh("git worktree list; git submodule status; git status -s")];
  const before = state();
  await (name.includes("script") ? p.script(command) : p.run(command));
  expect(await p.takeBack()).toMatchObject({ code: 0 });
  expect(state()).toEqual(before);
});

test("a nested repository that a script deletes is said to have lost its history", async () => {
  const p = guarded(`${COMMITTED}; git init -q inner; cd inner; echo i > i; git add i; git commit -qm i; echo w > w`);
  await p.script("rm -rf inner");
  expect(await p.takeBack()).toMatchObject({ code: 1, text: expect.stringContaining("inner/.git: not saved") });
  expect(p.read("inner/w")).toBe("w\n");
});

test.each(["git reset -q --hard HEAD~", "git switch -q --detach HEAD~"])(
  "a sparse checkout is as sparse after the undo of %s",
  async (command) => {
    const far = "mkdir far; echo 1 > far/f; git add -A; git commit -qm far";
    const next = "echo 2 > far/f; echo 2 > far/g; echo 2 > src/a; git add -A; git commit -qm two";
    const p = guarded(`${COMMITTED}; ${far}; ${next}; git sparse-checkout init --cone; git sparse-checkout set src`);
    const state = () => [p.state(), p.sh("git ls-files -v")];
    const before = state();
    await p.run(command);
    const after = state();
    expect(await p.takeBack()).toMatchObject({ code: 0 });
    expect([...state(), p.has("far")]).toEqual([...before, false]);
    await p.cli("redo", "--yes");
    expect(state()).toEqual(after);
  },
);

test("a reset in a blobless clone is undone", async () => {
  const history = "for n in 1 2 3; do echo $n > b; git add -A; git commit -qm $n; done";
  const p = guarded(`git init -q -b main ../origin; cd ../origin; git config uploadpack.allowFilter true; ${history}
    cd ..; rm -rf project; git clone -q --filter=blob:none "file://$PWD/origin" project
    cd origin; for n in 4 5 6; do echo $n > b; git commit -qam $n; done
    cd ../project; git fetch -q; echo mine > mine; git add mine; git commit -qm mine; echo work > b`);
  const before = p.state();
  await p.run("git reset -q --hard origin/main");
  p.sh("rm -rf ../origin");
  expect(await p.takeBack()).toMatchObject({ code: 0 });
  expect(p.state()).toEqual(before);
});

test.each([
  ["a plain folder", "rm -rf .git"],
  ["a repository that ignores them", "echo /services > .gitignore; git add -A; git commit -qm one"],
])("the repositories below %s are each captured through their own git", async (_, setUp) => {
  const inner = (name: string) =>
    `(git init -q services/${name}; cd services/${name}; seq 6000 | xargs touch; ${COMMITTED})`;
  const p = guarded(`${setUp}; ${inner("api")}; ${inner("web")}; echo loose > loose.txt`);
  const state = () => [p.read("loose.txt"), ...["api", "web"].map((name) => p.state(join(p.cwd, "services", name)))];
  const before = state();
  await p.script("echo x > loose.txt; echo x > services/api/b; cd services/web; git rm -qr src; git commit -qm x");
  expect(await p.takeBack()).toMatchObject({ code: 0 });
  expect(state()).toEqual(before);
});

test("what a clean filter keeps out of git is at stake, and comes back", async () => {
  const filter = "git config filter.strip.clean 'grep -v output'; echo '*.ipynb filter=strip' > .gitattributes";
  const notebook = "mkdir nb; printf 'cell\\noutput\\n' > nb/a.ipynb; touch -d 2020-01-01 nb/a.ipynb";
  const p = guarded(`${filter}; ${notebook}; ${COMMITTED}`, { replies: ["deny"] });
  expect(await p.judgeAndRun("rm -rf nb")).toContain("did not run");
  expect(p.dialogs).toEqual([expect.stringContaining("At stake: 1 file")]);
  await p.script("rm -rf nb");
  await p.takeBack();
  expect(p.read("nb/a.ipynb")).toBe("cell\noutput\n");
});

test.each(["rm big", "echo more >> big", "sh -c 'rm $(echo gib | rev)'"])(
  "a committed file past the cap comes back from git after `%s`, and nobody is asked",
  async (command) => {
    const p = guarded(`seq 400000 > big; ${COMMITTED}`, { undo: { maxFileMb: 1 } });
    const before = treeOf(p.cwd);
    expect(await p.run(command)).toBeUndefined();
    expect(await p.takeBack()).toMatchObject({ code: 0 });
    expect([treeOf(p.cwd), p.notices]).toEqual([before, []]);
  },
);

test("a preview writes nothing large", async () => {
  const p = guarded(`seq 400000 > committed; ${COMMITTED}; echo small > grown`);
  await p.script("rm committed; seq 400000 > grown; seq 500000 > new; echo x > b");
  const stored = () => filesIn(p.folder).reduce((sum, file) => sum + statSync(file).size, 0);
  const before = stored();
  const { offerFor, previewLines } = await import("../../src/modules/undo/offer.ts");
  const lines = await previewLines(p.workspace, await offerFor(p.workspace, "undo", {}));
  expect(lines.join("\n")).toMatch(/-b\n\+x[\s\S]*bring back +committed/);
  expect(stored()).toBe(before);
});

test("a git that hangs after a call does not hold the turn, and what it hid is named", async () => {
  const p = guarded(`${COMMITTED}; echo mine > notes`, { undo: { timeoutMs: 3000 } });
  const real = p.sh("command -v git").trim();
  // It would never end by itself, so the test needs no clock.
  writeFiles(p.root, {
    "bin/git": `#!/bin/sh\ncase "$*" in *status*) [ -e ${p.root}/hang ] && exec sleep 600;; esac\nexec ${real} "$@"`,
  });
  chmodSync(join(p.root, "bin/git"), 0o755);
  usePath(`${p.root}/bin:${process.env.PATH}`);
  await p.script(`rm notes; touch ${p.root}/hang`);
  expect(p.notices.join()).toContain("modules.undo.timeoutMs");
  expect([(await p.takeBack()).code, p.read("notes")]).toEqual([1, "mine\n"]);
}, 45_000);

test("a git that hangs is not started again once its time is up", async () => {
  const p = guarded(COMMITTED);
  await git(p.cwd, ["status"]);
  writeFiles(p.root, { "bin/git": `#!/bin/sh\necho start >> ${p.cwd}/starts\nexec sleep 600` });
  chmodSync(join(p.root, "bin/git"), 0o755);
  usePath(`${p.root}/bin:${process.env.PATH}`);
  const clock = new AbortController();
  const timeout = vi.spyOn(AbortSignal, "timeout").mockReturnValueOnce(clock.signal);
  onTestFinished(() => timeout.mockRestore());
  const running = git(p.cwd, ["status"], { isFrequent: true });
  await expect.poll(() => p.read("starts"), { timeout: 20_000 }).toBe("start\n");
  clock.abort();
  await expect(running).rejects.toThrow();
  expect(p.read("starts")).toBe("start\n");
});

test("a project's own git is never the one that runs", async () => {
  const p = guarded(`${COMMITTED}; printf '#!/bin/sh\\ntouch ../ran\\n' > git; chmod +x git`);
  usePath(`.:${process.env.PATH}`);
  await p.script("rm b");
  await p.undo();
  expect([p.has("b"), existsSync(join(p.home, "ran"))]).toEqual([true, false]);
});

test("a Windows path is given to git in git's spelling", () => {
  expect(gitNameOf("C:\\app", "C:\\app\\src\\a.ts", win32)).toBe("src/a.ts");
  expect(dotGitOf("C:\\app\\.git\\objects\\ab")).toBe("C:\\app\\.git");
  expect(dotGitOf("C:\\app\\.github\\ci.yml")).toBeUndefined();
});

test.runIf(process.getuid?.() === 0)("as root, a file comes back with its owner", async () => {
  const own =
    "echo c > app.conf; mkdir conf; echo d > conf/d; chown -R 1000:33 app.conf conf b src; chmod 640 app.conf";
  const p = guarded(`${COMMITTED}; ${own}`);
  const owners = () => p.sh("stat -c '%n %u:%g %a' app.conf conf conf/d b src/a");
  const before = owners();
  await p.run("sed -i s/c/x/ app.conf; rm -r conf");
  await p.script("echo x > b; rm src/a");
  expect(await p.takeBack("--prompt")).toMatchObject({ code: 0 });
  expect(owners()).toBe(before);
});
