import { expect, test } from "vitest";
import { bashCall } from "../../src/host/calls.ts";
import { weigh } from "../../src/modules/gate/stake/weigh.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { project } from "../support/trees.ts";

// The commands under test are only weighed. None runs.
const SET_UP = `mkdir clean work kept ../old ../old/work; seq 5 > clean/a.ts; seq 5 > work/a.ts; echo k > kept/k.ts
  printf '.env\\n*.db\\nnode_modules\\n' > .gitignore; git add -A; git commit -qm one; git commit -q --allow-empty -m two
  git branch merged HEAD~; git switch -qc topic; git commit -q --allow-empty -m t; git branch twin; git switch -q main
  mkdir clean/node_modules; echo m > clean/node_modules/m; echo rows > kept/app.db; echo KEY=1 > .env; echo old > ../old/work/a.ts`;
const DIRTY = "seq 8 > work/a.ts; seq 10 > work/new.ts";
const NOTHING = { files: 0, commits: 0, stashes: 0, pending: 0 };
const write = (path: string, content = "x") => ({ toolCallId: "w", tool: "write", input: { path, content } });

function weigher(script: string, layer = {}) {
  const p = project();
  p.sh(`${SET_UP}; ${script}`);
  const config = resolveConfig({ preset: "guard" }, layer);
  return async (call, ...siblings) =>
    (await weigh(typeof call === "string" ? bashCall(call) : call, siblings, p.workspace.place, config))?.fact;
}

test("what is committed and unchanged is no stake", async () => {
  const stakeOf = weigher("true");
  for (const command of [
    "rm -rf clean",
    "rm clean/*.ts",
    "cd clean && rm *.ts",
    "git reset --hard",
    "git checkout -- .",
    "git clean -fd",
    "git branch -D merged",
    "git branch -D topic",
    "rm -rf work && npm test",
    "rm -rf missing",
    "npm test; git checkout -- work",
    "git checkout work/a.ts 2>&1 | tail -1",
    "git checkout topic -- work/a.ts",
    "git switch main && git branch -D merged",
  ])
    expect(await stakeOf(command), command).toMatchObject(NOTHING);
});

test("uncommitted lines, ignored files, commits and stashes are counted", async () => {
  const stakeOf = weigher(`echo s > kept/k.ts; git stash -q; git branch -qD twin; ${DIRTY}`);
  expect(await stakeOf("rm -rf work")).toMatchObject({ files: 2, lines: 13, copy: true });
  expect(await stakeOf("rm -rf clean work/new.ts")).toMatchObject({ files: 1, lines: 10 });
  expect(await stakeOf("git reset --hard")).toMatchObject({ files: 1, lines: 3 });
  expect(await stakeOf("git clean -fdx")).toMatchObject({ files: 3 });
  expect(await stakeOf("rm -rf ../old")).toMatchObject({ files: 1 });
  expect(await stakeOf("rm -rf kept")).toMatchObject({ files: 1 });
  expect(await stakeOf("git branch -D topic")).toMatchObject({ commits: 1 });
  expect(await stakeOf("git stash drop")).toMatchObject({ stashes: 1 });
});

test("refs that go together hold nothing for each other, and a file that git does not watch counts", async () => {
  const stakeOf = weigher("git commit -q --allow-empty -m three; git update-index --assume-unchanged clean/a.ts");
  expect(await stakeOf("git branch -D topic && git branch -D twin")).toMatchObject({ commits: 1 });
  expect(await stakeOf("git reset --hard HEAD~")).toMatchObject({ commits: 1 });
  expect(await stakeOf("rm -rf clean")).toMatchObject({ files: 1 });
});

test("what cannot be measured has no stake, and so is asked about", async () => {
  const stakeOf = weigher(
    "ln -s work link; git init -q kept/inner; git worktree add -qd ../wt; git -C ../wt commit -q --allow-empty -m loose",
  );
  for (const command of [
    "rm -rf mis{1..3}s?ng/$(date +%s)",
    "ln -s work other && rm -rf other/",
    "git stash pop && rm -rf clean",
    "git add -A && git reset --hard",
    "git commit -am x && git branch -D topic",
    "rm -rf link/",
    "mv .env clean/ && rm -rf clean",
    "git -C ../old reset --hard",
    "cd ../old && git reset --hard",
    "cd kept/inner; git reset --hard",
    "ssh host git reset --hard",
    "GIT_DIR=x git reset --hard",
    "git checkout topic -- work",
    "git push --force",
    "git checkout topic; git reset --hard HEAD~",
    "git checkout --detach topic && git reset --hard HEAD~",
    "git checkout -f work",
    "name=clean; bash -c 'rm -rf ./$name'",
    "for n in 1 2; do git reset --hard HEAD~; done",
    "while true; do rm -rf clean; mv .env clean; done",
    "git submodule foreach git reset --hard",
    "find -L clean -name '*.ts' -delete",
    "find . -name 'ma*' -delete",
    "git worktree remove --force wt",
    "git worktree remove --force ../wt",
    "git diff | git apply -R",
  ])
    expect(await stakeOf(command), command).toBeUndefined();
});

test("another call of the message counts, and no copy is promised of what it has yet to write", async () => {
  const stakeOf = weigher("true");
  expect(await stakeOf("rm -rf clean", write("clean/b.ts"))).toMatchObject({ pending: 1, copy: false });
  expect(await stakeOf("rm -rf clean", bashCall("echo x > clean/b.ts"))).toMatchObject({ pending: 1 });
  expect(await stakeOf("rm -rf clean", write("work/b.ts"), bashCall("ls"))).toMatchObject(NOTHING);
  expect(await stakeOf("rm -rf clean", bashCall("git stash pop"))).toBeUndefined();
});

test("a branch that another is renamed or copied onto is a stake", async () => {
  const stakeOf = weigher("git branch -qD twin");
  for (const command of ["git branch -M topic", "git branch -M merged topic", "git branch -C main topic"])
    expect(await stakeOf(command), command).toMatchObject({ commits: 1 });
  expect(await stakeOf("git branch -M topic merged")).toMatchObject(NOTHING);
  for (const command of ["git branch -M main", "git branch -M topic fresh"])
    expect(await stakeOf(command), command).toBeUndefined();
});

test("replacing an ignored secrets file or copying over work is a stake, and adding to it is not", async () => {
  const stakeOf = weigher(DIRTY, { modules: { undo: { maxFileMb: 0 } } });
  for (const call of ["echo A=1 > .env", "cp clean/a.ts .env", "cat > .env <<EOF\nA=1\nEOF", write(".env")])
    expect(await stakeOf(call), JSON.stringify(call)).toMatchObject({ files: 1, copy: false });
  for (const call of ["cp -r ../old/. .", "cp -r ../old/work .", "rsync -a ../old/work/ work"])
    expect(await stakeOf(call), JSON.stringify(call)).toMatchObject({ files: 1, overwrites: true, copy: false });
  for (const call of ["echo A=1 >> .env", "cp .env .env.bak", "cp -n clean/a.ts .env", write(".env", "KEY=1\nB=2\n")])
    expect(await stakeOf(call), JSON.stringify(call)).toBeUndefined();
  expect(await stakeOf("cp -r ../old/work/. clean")).toMatchObject(NOTHING);
});

test("a repository's own files are never nothing, though git does not list them", async () => {
  const inner = (path: string) => `git init -q ${path}; git -C ${path} commit -q --allow-empty -m inner`;
  const stakeOf = weigher(
    `${inner("work")}; ${inner("vendor/lib")}; git add vendor 2>&1; git commit -qm lib; rm -r .env kept/app.db`,
  );
  for (const command of [
    "rm -rf vendor",
    "rm -rf vendor/*",
    "rm -rf work",
    "rm -rf .git/refs",
    "rm -rf clean .g*",
    "rm -rf ../project",
  ])
    expect.soft((await stakeOf(command))?.files, command).not.toBe(0);
});

test("git clean counts the ignored files once an earlier command has changed what is ignored", async () => {
  const stakeOf = weigher("git switch -qc bare; git rm -q .gitignore; git commit -qm bare; git switch -q main");
  for (const command of ["rm .gitignore && git clean -fd", "git reset --hard bare && git clean -fd"])
    expect.soft(await stakeOf(command), command).toMatchObject({ files: 2 });
  expect(await stakeOf("git reset --hard && git clean -fd")).toMatchObject(NOTHING);
});

test("every operand counts, however it is spelled, and so does what a copy deletes", async () => {
  const stakeOf = weigher(DIRTY);
  for (const command of [
    "rm -rf {clean,work}",
    "rm -rf clean work/n*",
    "rm -rf clean && rm work/n*",
    "rm -rf clean && rm work/ne[w].ts",
    "rm -rf clean w[o]rk",
    "rm -rf clean/../work",
    "rm -rf clean */new.ts",
    "rsync -a --delete ../old/work/ work/",
    "git checkout -- clean work",
    "git clean -fd clean work",
  ]) {
    const { files = 2 } = (await stakeOf(command)) ?? {};
    expect.soft(files, command).toBeGreaterThan(command.startsWith("rsync") ? 1 : 0);
  }
});
