import { globSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { treeOf } from "../support/trees.ts";
import { COMMITTED, guarded } from "../support/undoing.ts";

const MANY = "mkdir out; for n in $(seq 700); do echo $n > out/$n; done";
const TOPIC = "git switch -qc topic; echo t > data.raw; git add -f data.raw; git commit -qm t; git switch -q main";

test.each([
  ["a script empties out/", "mkdir out; seq 5000 > out/results.csv", "rm out/*; echo new > out/new", false],
  ["a script deletes a database in tmp/", "mkdir tmp; echo rows > tmp/development.sqlite3", "rm -r tmp", false],
  ["a script deletes many small files", MANY, "rm -r out", false],
  ["a command deletes many small files", MANY, "rm -rf out", true],
  ["a switch writes over an ignored file", `${TOPIC}; seq 450000 > data.raw`, "git switch -q topic", true],
])("ignored files come back when %s", async (_, setUp, command, isRead) => {
  const p = guarded(`${COMMITTED}; ${setUp}`, { undo: { timeoutMs: 100_000 } });
  const before = treeOf(p.cwd);
  await (isRead ? p.judgeAndRun(command) : p.script(command));
  expect(treeOf(p.cwd)).not.toEqual(before);
  expect(await p.takeBack()).toMatchObject({ code: 0 });
  expect(treeOf(p.cwd)).toEqual(before);
});

test("secrets, databases and changes go before a crowd of untracked files, and what is left out is named", async () => {
  const crowd = "mkdir crowd; cd crowd; seq 12000 | split -l 1 -a 4; cd ..";
  const precious = "seq 300 > .env; mkdir -p tmp/a; seq 300 > tmp/a/dev.db; seq 300 > b";
  const p = guarded(`${COMMITTED}; ${crowd}; ${precious}`, { undo: { maxCaptureMb: 0.01 } });
  await p.script("rm -r .env b tmp");
  expect(p.notices.join()).toMatch(/no copy of crowd\/.* and [\d,]+ more/);
  await p.takeBack();
  expect([".env", "b", "tmp/a/dev.db"].map(p.read)).toEqual(Array(3).fill(p.sh("seq 300")));
});

test("a vast ignored folder does not crowd out a small one, and its loss is named", async () => {
  const p = guarded(`${COMMITTED}; mkdir -p tmp/cache out; echo r > out/r; cd tmp/cache; seq 6000 | xargs touch`);
  await p.script("rm -r out tmp");
  const { code, text } = await p.takeBack();
  expect([code, p.read("out/r")]).toEqual([1, "r\n"]);
  expect(text).toContain("tmp/cache: not saved");
});

test.each([
  ["an ignored folder", "mkdir out; seq 9000 > out/results.csv", "rm -rf out", "out/results.csv"],
  ["one untracked file", "seq 9000 > data.csv", "rm data.csv", "data.csv"],
  ["what find finds", "mkdir -p out/a; seq 9000 > out/a/run.log", "find . -name '*.log' -delete", "out/a/run.log"],
  ["what a switch writes over", `${TOPIC}; seq 9000 > data.raw`, "git switch -q topic", "data.raw"],
])("a call that deletes what has no copy asks first: %s", async (_, setUp, command, path) => {
  const undo = { maxFileMb: 0.01 };
  const p = guarded(`${COMMITTED}; ${setUp}`, { undo, replies: ["deny", "allow"] });
  const before = p.read(path);
  expect(await p.judgeAndRun(command)).toContain("did not run");
  expect([p.read(path), p.dialogs]).toEqual([before, [expect.stringContaining(path)]]);
  expect(await p.judgeAndRun(command)).toBeUndefined();
  expect(p.dialogs).toHaveLength(2);

  const unattended = guarded(`${COMMITTED}; ${setUp}`, { undo });
  expect(await unattended.judgeAndRun(command)).toContain("approval");
});

test.each([
  ["what an installer makes again", "mkdir node_modules; seq 9000 > node_modules/m", "rm -rf node_modules", {}],
  [
    "a Python environment",
    "mkdir -p tmp/env/lib; touch tmp/env/pyvenv.cfg; seq 9000 > tmp/env/lib/m",
    "rm -rf tmp/env",
    {},
  ],
  ["a move", "mkdir out; seq 9000 > out/r", "mv out/r out/s", {}],
  ["a search that finds other files", "mkdir out; seq 9000 > out/r", "find . -name '*.pyc' -delete", {}],
  ["a switch that leaves it alone", "git branch topic; seq 9000 > data.raw", "git switch -q topic", {}],
  [
    "a call that the user's rule allows",
    "mkdir out; seq 9000 > out/r",
    "rm -rf out",
    { customRules: [{ outcome: "allow", pattern: "rm -rf out" }] },
  ],
  ["a gate in shadow", "mkdir out; seq 9000 > out/r", "rm -rf out", { shadow: true }],
])("there is no such question for %s", async (_, setUp, command, gate) => {
  const p = guarded(`${COMMITTED}; ${setUp}`, { undo: { maxFileMb: 0.01 }, gate, replies: [] });
  expect([await p.judgeAndRun(command), p.dialogs]).toEqual([undefined, []]);
});

const FULL = { undo: { maxTotalMb: 0.1 }, gate: { whenUndoable: "run" } };
const fill = async (p: ReturnType<typeof guarded>) => {
  for (let n = 0; n < 8; n++) await p.run(`seq ${n} 6000 > filler`);
};

test("a promised copy outlasts the later steps that fill the store, and no further promise is made that would not", async () => {
  const p = guarded(`${COMMITTED}; mkdir one two; seq 12000 > one/plan; seq 2 12000 > two/plan`, FULL);
  expect(await p.judgeAndRun("rm -rf one")).toBeUndefined();
  expect(await p.judgeAndRun("rm -rf two")).toContain("did not run");
  p.sh("rm -r two");
  await fill(p);
  await p.takeBack("--prompt");
  expect(p.read("one/plan")).toBe(p.sh("seq 12000"));
});

test("a copy that had to go is named, and the exit code says so", async () => {
  const p = guarded(`${COMMITTED}; seq 9000 > plan`, FULL);
  await p.script("rm plan");
  await fill(p);
  expect(await p.takeBack("--prompt")).toMatchObject({ code: 1, text: expect.stringMatching(/plan: .*maxTotalMb/) });
});

test("the copies of ignored files go before those of work", async () => {
  const p = guarded(`${COMMITTED}; seq 5000 > plan; mkdir out; seq 4000 > out/bundle`, FULL);
  await p.script("rm plan");
  for (let n = 2; n < 9; n++) await p.script(`seq ${n} 4000 > out/bundle`);
  expect(await p.takeBack("plan")).toMatchObject({ code: 0 });
});

test("a branch whose commits are past the cap is asked about", async () => {
  const topic =
    "git switch -qc topic; head -c 300000 /dev/urandom > big; git add big; git commit -qm t; git switch -q main";
  const p = guarded(`${COMMITTED}; ${topic}`, {
    undo: { maxCaptureMb: 0.1 },
    gate: { whenUndoable: "run" },
    replies: [],
  });
  expect(await p.judgeAndRun("git branch -D topic")).toContain("did not run");
  expect(p.dialogs.join()).toContain("No whole copy");
});

test("the call of a Pi that was killed is found, though another process has its id", async () => {
  const p = guarded(`${COMMITTED}; echo mine > notes`);
  await p.begin("frobnicate");
  p.sh("rm notes");
  for (const folder of globSync(join(p.folder, "held", `${process.pid}-*`)))
    renameSync(folder, folder.replace(`held/${process.pid}-`, `held/${process.ppid}-`));
  expect(await p.takeBack()).toMatchObject({ code: 0 });
  expect(p.read("notes")).toBe("mine\n");
});

test("the calls of a message wait for the new picture that undo's own question calls for", async () => {
  const setUp = "rm -rf .git; echo mine > notes; echo draft > draft; head -c 5000 /dev/zero > big";
  const p = guarded(setUp, { undo: { maxFileMb: 0.001 }, replies: ["allow"] });
  const calls = [await p.begin("mv draft notes"), await p.begin("rm big")];
  p.sh("mv draft notes; rm big");
  for (const { end } of calls) await end();
  expect(p.dialogs).toHaveLength(1);
  expect(p.notices.join()).toContain("cannot put back big");
  await p.takeBack();
  expect(p.sh("cat notes")).toBe("mine\n");
});
