import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { COMMITTED, guarded, server } from "../support/undoing.ts";

function query(p: { cwd: string }, sql: string, name = "dev.db") {
  const database = new DatabaseSync(join(p.cwd, name));
  try {
    return Object.values(database.prepare(sql).get() ?? {})[0];
  } finally {
    database.close();
  }
}

const contents = (p: { cwd: string }, name?: string) =>
  ["pragma integrity_check", "select count(*) from rows"].map((sql) => query(p, sql, name));

async function serve(p: { cwd: string }, { name = "dev.db", mode = "wal" } = {}) {
  const process = server(p.cwd);
  await process.run(`db = new DatabaseSync("${name}");
    db.exec("pragma journal_mode = ${mode}; pragma synchronous = off; create table if not exists rows (text)");
    add = (n) => { while (n--) db.exec("insert into rows (text) values (hex(randomblob(500)))") }; 0`);
  return { ...process, add: (rows: number) => process.run(`add(${rows})`) };
}

test("a database that a server holds open is left and named, and the rest comes back", async () => {
  const p = guarded(COMMITTED);
  const db = await serve(p);
  await db.add(10);
  await p.script(() => [p.write({ b: "formatted" }), db.add(1)][1]);
  const { code, text } = await p.takeBack();
  expect(text).toMatch(new RegExp(`dev\\.db.*pid ${db.pid}\\) has it open`));
  expect(text).not.toMatch(/put back/i);
  expect([code, p.read("b")]).toEqual([1, "b\n"]);
  await db.add(100);
  await db.kill();
  expect(contents(p)).toEqual(["ok", 111]);
});

test("what a server wrote during a call stays after the server has gone, unless the file is named", async () => {
  const p = guarded(COMMITTED);
  const db = await serve(p);
  await db.add(10);
  await p.script(() => [p.write({ b: "formatted" }), db.add(1)][1]);
  await db.kill();
  const wal = p.read("dev.db-wal");
  expect((await p.takeBack()).text).toMatch(/\(pid \d+\)/);
  expect([p.read("b"), p.read("dev.db-wal")]).toEqual(["b\n", wal]);
  const [{ id }] = p.workspace.store.history();
  expect(await p.takeBack(id, "dev.db")).toMatchObject({ code: 0 });
  expect(contents(p)).toEqual(["ok", 10]);
});

test.each(["dev.db", "state"])("%s is not reverted under the log that a server has written since", async (name) => {
  const p = guarded(COMMITTED);
  const first = await serve(p, { name });
  await first.add(1900);
  await first.run("db.close()");
  await p.script(() => query(p, "alter table rows add column added", name));
  const second = await serve(p, { name });
  await second.add(100);
  await second.kill();
  expect(await p.takeBack()).toMatchObject({ code: 1, text: expect.stringContaining("changed since") });
  expect(contents(p, name)).toEqual(["ok", 2000]);
  expect(query(p, "select count(added) from rows", name)).toBe(0);
});

test("a database comes back with the log that held its last rows, and goes again with it", async () => {
  const p = guarded(COMMITTED);
  const db = await serve(p);
  await db.add(20);
  await db.kill();
  await p.script(() => query(p, "delete from rows"));
  expect(await p.takeBack("dev.db")).toMatchObject({ code: 0 });
  expect(p.has("dev.db-wal")).toBe(true);
  expect(await p.cli("redo", "--yes")).toMatchObject({ code: 0 });
  expect(p.has("dev.db-wal")).toBe(false);
  await p.takeBack();
  expect(contents(p)).toEqual(["ok", 20]);
});

test.each(["wal", "delete"])("the copy of a database under constant writes is consistent, in %s mode", async (mode) => {
  const p = guarded(COMMITTED);
  let restored = 0;
  for (let round = 0; round < 4; round++) {
    const db = await serve(p, { mode });
    await db.add(1500);
    const rewrite = `db.exec("update rows set text = hex(randomblob(500)) where rowid % 7 = 0")`;
    await db.run(`setInterval(() => { add(20); ${rewrite} }, 15); 0`);
    await p.script(async () => {
      await db.kill();
      p.sh("rm dev.db*");
    });
    // Where there was no quiet moment, there is no copy, and that is said.
    const { code, text } = await p.takeBack();
    if (code === 0) expect(query(p, "pragma integrity_check")).toBe("ok");
    else expect([text.includes("not saved"), p.has("dev.db")]).toEqual([true, false]);
    restored += Number(code === 0);
    p.sh("rm -f dev.db*");
  }
  expect(restored).toBeGreaterThan(0);
});

test("a server's data folder comes back whole or not at all", async () => {
  const p = guarded(
    `${COMMITTED}; mkdir -p tmp/pg/global; cd tmp/pg; echo 15 > PG_VERSION; echo 1 > table; echo 1 > global/control`,
  );
  await p.script("echo 2 > tmp/pg/table; echo x > b");
  p.sh("sleep 0.05; echo 2 > tmp/pg/global/control");
  expect((await p.takeBack()).code).toBe(1);
  expect([p.read("tmp/pg/table"), p.read("b")]).toEqual(["2\n", "b\n"]);
});

test("a log that a server adds to is no change, and hides no step", async () => {
  const p = guarded(`${COMMITTED}; echo start > server.log`);
  const logger = server(p.cwd);
  await logger.run(`log = fs.openSync("server.log", "a")`);
  await p.script("echo x > b");
  await p.script(() => logger.run(`fs.writeSync(log, "request")`));
  expect(p.workspace.store.history()).toHaveLength(1);
  expect(await p.takeBack()).toMatchObject({ code: 0 });
  expect([p.read("b"), p.read("server.log")]).toEqual(["b\n", "start\nrequest"]);
});

test("any file is left while it is open for writing, and comes back once it is closed", async () => {
  const p = guarded(`${COMMITTED}; echo one > data.csv; echo one > read.csv`);
  await p.run("echo two > data.csv; echo two > read.csv");
  const other = server(p.cwd);
  await other.run(`fs.openSync("data.csv", "a"); fs.openSync("read.csv", "r")`);
  const { code, text } = await p.takeBack();
  expect([code, p.read("data.csv"), p.read("read.csv")]).toEqual([1, "two\n", "one\n"]);
  await other.kill();
  expect(await p.takeBack(/undo (\w+) tries/.exec(text)[1])).toMatchObject({ code: 0 });
  expect(p.read("data.csv")).toBe("one\n");
});
