// What a call made stays once its source is gone, and ordinary work comes back whole.
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { COMMITTED, guarded, server } from "../support/undoing.ts";

const BRANCH = "git switch -qc f; echo work > n; echo work > b; git add -A; git commit -qm f; git switch -q main";
/** Files that are older than the call can be told from new ones. */
const aWhile = () => sleep(60);

test.each([
  ["a stash", "echo work > n; git stash -qu", "git stash apply -q", "git stash drop -q", "n"],
  ["a branch, by restore", BRANCH, "git restore --source=f b", "git branch -qD f", "b"],
  ["a branch, by show", BRANCH, "git show f:n > n", "git branch -qD f", "n"],
  ["a branch, as a bundle", BRANCH, "git bundle create -q f.bundle f", "git branch -qD f", "f.bundle"],
  [
    "a folder outside",
    "mkdir ../photos; echo work > ../photos/a",
    "cp -r ../photos photos",
    "rm -r ../photos",
    "photos/a",
  ],
  ["an archive", "echo work > n; tar czf in.tgz n; rm n", "tar xzf in.tgz", "rm in.tgz", "n"],
])("what came from %s stays once the user has deleted that", async (_, setUp, call, byUser, file) => {
  const p = guarded(`${COMMITTED}; ${setUp}`);
  await p.run(call);
  const content = p.read(file);
  p.sh(byUser);
  expect([(await p.takeBack()).code, p.read(file)]).toEqual([1, content]);
});

test("a file that a script moved over another stays", async () => {
  const p = guarded(`${COMMITTED}; echo old > data.csv; echo work > ../incoming.csv`);
  await aWhile();
  await p.script("mv ../incoming.csv data.csv");
  expect([(await p.takeBack()).code, p.read("data.csv")]).toEqual([1, "work\n"]);
});

test("a file that cannot come back by itself still comes back with its step", async () => {
  const p = guarded(`${COMMITTED}; echo work > n`);
  await aWhile();
  await p.run("mv b n");
  expect((await p.takeBack("n")).code).toBe(1);
  expect([(await p.takeBack()).code, p.read("n"), p.read("b")]).toEqual([0, "work\n", "b\n"]);
});

test.each([
  ["is deleted by a later call", ["head big.raw > derived", "rm big.raw"]],
  ["is cut short", ["head big.raw > derived; : > big.raw"]],
])("what was made from a file with no copy stays if that %s", async (_, calls) => {
  const p = guarded(`${COMMITTED}; seq 9000 > big.raw`, { undo: { maxFileMb: 0.01 } });
  for (const call of calls) await p.script(call);
  expect([(await p.takeBack("--prompt")).code, p.read("derived")]).toEqual([1, expect.stringContaining("10")]);
});

test("a plain folder with a Python environment in it is still saved", async () => {
  const p = guarded("rm -rf .git; touch pyvenv.cfg; mkdir -p lib/site-packages; echo work > main.py");
  await p.script("rm main.py");
  expect([(await p.takeBack()).code, p.read("main.py")]).toEqual([0, "work\n"]);
});

test("a database is saved in an ignored folder that has too many files", async () => {
  const p = guarded(`${COMMITTED}; mkdir tmp; (cd tmp; seq 3100 | xargs touch; echo rows > dev.sqlite3)`);
  await p.script("echo junk > tmp/dev.sqlite3");
  expect([(await p.takeBack()).code, p.read("tmp/dev.sqlite3")]).toEqual([0, "rows\n"]);
});

test.each([
  ["a file is untracked and ignored", "ln b ../second", ["git rm -q --cached b && echo b >> .gitignore"]],
  [
    "a new folder gains a cache",
    ":",
    ["mkdir pkg; echo a > pkg/a.py", "mkdir pkg/__pycache__; touch pkg/__pycache__/a"],
  ],
  ["a folder with a cache is deleted", "mkdir src/__pycache__; touch src/__pycache__/a", ["rm -rf src"]],
  ["a bisection begins", ":", ["git bisect start"]],
])("all comes back after %s", async (_, setUp, calls) => {
  const p = guarded(`${COMMITTED}; echo __pycache__ >> .git/info/exclude; ${setUp}`);
  const state = () => p.sh("git status; git ls-files -s; ls . src; cat b");
  const before = state().replace("__pycache__\n", "");
  await aWhile();
  for (const call of calls) await p.run(call);
  const { code, text } = await p.takeBack("--prompt");
  expect([code, state()], text).toEqual([0, before]);
});

test("a repository that the call made stays, and is named", async () => {
  const p = guarded(COMMITTED);
  await aWhile();
  await p.run("git clone -q . lib");
  expect(await p.takeBack()).toMatchObject({ code: 1, text: expect.stringContaining("lib") });
  expect(p.read("lib/b")).toBe("b\n");
});

async function serve(cwd: string) {
  const process = server(cwd);
  await process.run(`db = new DatabaseSync("dev.db");
    db.exec("pragma journal_mode = wal; pragma synchronous = off; create table if not exists rows (text)");
    add = (n) => { while (n--) db.exec("insert into rows values (hex(randomblob(500)))") }; 0`);
  return process;
}

function query(cwd: string, sql: string) {
  using database = new DatabaseSync(join(cwd, "dev.db"));
  return Object.values(database.prepare(sql).get() ?? {})[0];
}

test("an earlier database is never put under a later log", async () => {
  const p = guarded(COMMITTED);
  await (await serve(p.cwd)).run("add(1900); db.close()");
  await p.script(() => query(p.cwd, "create table extra as select text from rows limit 300"));
  const crashing = await serve(p.cwd);
  await crashing.run("add(100)");
  await crashing.kill();
  await p.script(() => query(p.cwd, "select 1 from rows"));
  expect((await p.takeBack("--prompt")).code).toBe(1);
  expect(["pragma integrity_check", "select count(*) from rows"].map((sql) => query(p.cwd, sql))).toEqual(["ok", 2000]);
});

test("a server that ends during a call keeps its rows", async () => {
  const p = guarded(COMMITTED);
  const running = await serve(p.cwd);
  await running.run("add(10)");
  await p.script(async () => {
    p.write({ b: "formatted" });
    await running.run("add(5); db.close()");
    await running.kill();
  });
  expect([(await p.takeBack()).code, p.read("b"), query(p.cwd, "select count(*) from rows")]).toEqual([1, "b\n", 15]);
});

test("a server's folder that was saved only in part stays whole", async () => {
  const layout =
    "mkdir -p tmp/pg/global tmp/pg/base; cd tmp/pg; echo 1 | tee PG_VERSION global/control; cd base; seq 3100 | xargs touch";
  const p = guarded(`${COMMITTED}; (${layout})`);
  await aWhile();
  await p.script("sleep 0.05; echo 2 | tee tmp/pg/global/control tmp/pg/base/7");
  const { code, text } = await p.takeBack();
  expect([code, p.read("tmp/pg/global/control")], text + p.notices).toEqual([1, "2\n"]);
});
