import { describe, expect, test, vi } from "vitest";
import { COMMITTED, guarded } from "../support/undoing.ts";

const SET_UP = `${COMMITTED}; seq 20 | sed 's/^/line /' > src/long; git add -A; git commit -qm two`;
const DRAFT = "printf 'my plan for the launch\\nask legal about the name\\n' > draft.md";
const ON_MINE = "git switch -qc mine; echo mine >> b; git commit -qam mine; git switch -q main";

/** The user does `before`, and the agent makes `calls`. One that starts with `!` is the user's. Every dialog is denied. */
async function after(before: string, calls: string[], options = {}) {
  const p = guarded(`${SET_UP}; ${before}`, { replies: [], ...options });
  for (const call of calls) await (call.startsWith("!") ? p.sh(call.slice(1)) : p.judgeAndRun(call));
  return p;
}

// biome-ignore format: one story, one line
const OWN: string[][] = [
  ["mkdir scratch && echo x > scratch/a.js", "rm -rf scratch"],
  ["mkdir scratch && echo x > scratch/a.js", "echo y > scratch/run.log", "sh scratch/a.js || true; rm -rf scratch gone"],
  ["echo debug >> src/a", "git checkout -- src/a"],
  ["sed -i s/a/debug/ src/a", "echo more >> src/a && git add src/a", "git reset -q --hard"],
  ["echo x > one.txt; echo y > two.txt; echo z > three.txt", "rm one.txt two.txt three.txt"],
  ["echo x > notes.txt", "mv notes.txt kept.txt", "echo y > kept.txt", "git clean -fdq"],
  ["echo rows > test.db", "rm test.db"],
  ["rm src/a", "git checkout src/a"],
  ["git switch -qc try", "echo t >> b && git commit -qam try", "git switch -q main && git branch -D try"],
  ["echo t >> b", "git commit -qam try", "git commit -q --amend -m again", "git reset -q --hard HEAD~"],
  ["echo t >> b", "git commit -qam try", "git reset -q HEAD~", "git checkout -- b"],
  ["echo t >> b; echo n > new", "git stash -qu", "git stash drop"],
  ["echo t >> b", "git stash -q", "git stash pop -q", "git checkout -- ."],
  ["echo t >> b", "git commit -qam one", "!echo mine >> b; git commit -qam mine", "echo debug >> b", "git restore b"],
  ["mkdir bench; for n in a b; do echo x > bench/$n.csv; done", "for f in bench/*.csv; do rm \"$f\"; done"],
  ["mkdir one two; echo x > one/a; echo x > two/a", "for d in one two; do rm -rf $d; done"],
  ["echo x > src/try_1.py", "(cd src && rm -f try_*.py)"],
  [`!${DRAFT}`, "echo x > src/try_1.py", "find . -name 'try_*.py' -delete"],
  ["echo x > src/try_1.py", "find src -name 'try_*' | xargs rm"],
  ["echo x > src/try_1.py", "find src -name 'try_*' -exec rm {} +"],
  ["!echo mine >> b", "echo debug >> src/a", "git diff src > my.patch", "git apply -R my.patch"],
  ["git worktree add -q tmp/wt", "echo x > tmp/wt/probe.py", "git worktree remove --force tmp/wt"],
  ["git worktree add -q ../wt", "cd ../wt && echo x >> b && mkdir out && echo x > out/o", "git worktree remove -f ../wt && git branch -D wt"],
  ["!echo mine >> b", "sed -i.bak s/b/debug/ b", "rm b.bak"],
  ["!echo mine >> b", "cp b b.old", "echo more >> b", "rm b.old"],
  ["mkdir temp && echo x > temp/a.md", "rm -rf temp"],
  ["!mkdir tmp; echo output > tmp/result.json", "rm tmp/result.json"],
  ["!mkdir dist; echo built > dist/a.js", "mv dist build", "rm -rf build"],
  ["!echo rows > dev.db", "echo 'alter table a add b;' > 002.sql", "rm 002.sql"],
  ["git worktree add -q ../wt", "cd ../wt && mkdir dist && cp b dist/b", "cd ../wt && rm -rf dist"],
  ["echo debug >> b", "git checkout -qf"],
  ["git switch -qc try", "echo debug >> b", "git checkout -qf main"],
  ["git switch -qc try", "echo t >> b && git commit -qam try", "git switch -q main", "git branch -f try main"],
  ["git switch -qc try", "echo t >> b && git commit -qam try", "git switch -q main && git checkout -qB try"],
  ["!echo mine >> b; git commit -qam mine", "git checkout -qB main", "git switch -qC new"],
  ["echo t >> b && git commit -qam try", "!git switch -qc mine HEAD~; git commit -q --allow-empty -m mine", "git checkout -q main && git reset -q --hard HEAD~"],
  ["!echo mine >> b; git stash -q", "echo debug >> b", "git stash -q && git switch -qc other && git stash drop -q"],
  ["mkdir scratch && echo x > scratch/a.js", "bash -c 'rm -rf scratch'"],
  ["!echo mine >> b; echo mine > src/draft.md", "echo debug >> src/a; echo x > src/a.orig", "git checkout -- 's*a'", "git clean -fq '*.orig'"],
];

test.each(OWN)("the agent discards its own work with no dialog and no notice: %s; %s; %s", async (...calls) => {
  const p = await after("true", calls);
  expect([p.dialogs, p.notices.filter((text) => !text.includes("committed and unchanged"))]).toEqual([[], []]);
});

test("what the agent discards of its own is saved first, and asked about if it cannot be, or under strict's rule", async () => {
  const calls = ["mkdir scratch && seq 900 > scratch/a", "rm -rf scratch"];
  const saved = await after("true", calls);
  await saved.undo();
  expect(saved.has("scratch/a")).toBe(true);
  expect((await after("true", calls, { undo: { maxFileMb: 0.001 } })).has("scratch/a")).toBe(true);
  const strict = await after("true", calls, { gate: { whenNothingAtStake: "ask" } });
  expect(strict.dialogs).toEqual([expect.stringContaining("agent's own")]);
});

// biome-ignore format: one story, one line
const USERS: string[][] = [
  [DRAFT, "rm draft.md"],
  [DRAFT, "echo other > draft.md"],
  [DRAFT, "cp b draft.md"],
  [DRAFT, "mv draft.md x.md && rm x.md"],
  [DRAFT, "echo more >> draft.md", "rm -f draft.md"],
  [DRAFT, "mkdir scratch && mv draft.md scratch/", "rm -rf scratch"],
  [DRAFT, "cat draft.md b > copy.md", "!rm draft.md", "rm copy.md"],
  [DRAFT, "git switch -qc try && git add -A && git commit -qm all", "git switch -q main", "git branch -D try"],
  [DRAFT, "git stash -qu", "git stash drop"],
  [`${DRAFT}; git stash -qu`, "git stash pop -q", "rm draft.md"],
  ["echo mine >> b; git stash -q", "git stash apply -q", "!git stash drop -q", "git checkout -- b"],
  ["echo mine >> b", "echo debug >> b", "git checkout -- b"],
  ["echo mine >> b; git add b; git show HEAD:b > b", "echo debug >> b", "git reset --hard"],
  ["echo mine >> b; git commit -qam mine", "echo debug >> b", "git reset -q HEAD~", "git checkout -- b"],
  ["echo mine >> b; git commit -qam mine", "git commit -q --amend -m reworded", "git reset --hard HEAD~"],
  ["true", "echo x > notes.txt", "!echo mine >> notes.txt", "rm notes.txt"],
  ["true", "echo x > notes.txt", "!echo mine >> notes.txt", "echo y >> notes.txt", "git clean -f"],
  ["true", "git switch -qc try", "!echo mine >> b; git commit -qam mine", "git switch -q main && git branch -D try"],
  ["echo mine > notes.raw", "rm notes.raw"],
  ["mkdir reports; echo mine > reports/q1.csv", "rm -rf reports"],
  ["echo mine > notes.bak", "rm notes.bak"],
  ["mkdir temp; echo mine > temp/plan.md", "rm -rf temp"],
  ["mkdir temp; echo mine > temp/plan.md", "rm -rf src temp"],
  ["mkdir tmp; echo mine > tmp/plan.md; touch -t 196912300000 tmp/plan.md", "rm tmp/plan.md"],
  [DRAFT, "mkdir tmp && mv draft.md tmp/", "rm -rf tmp"],
  [DRAFT, "mkdir build && mv draft.md build/", "rm -rf build"],
  [DRAFT, "mv draft.md ../../away.md", "rm ../../away.md"],
  [DRAFT, "cp draft.md draft.bak && rm draft.md", "rm draft.bak"],
  [DRAFT, "cp draft.md copy.md", "rm copy.md draft.md"],
  [DRAFT, "git mv -f b draft.md"],
  ["echo mine >> b", "git checkout -f"],
  [`git switch -qc old; echo x > draft.md; git add -A; git commit -qm x; git switch -q main; ${DRAFT}`, "git switch -f old"],
  ["echo rows > dev.db", "echo 'create table a (b); insert into a values (1);' > all.sql", "!rm dev.db", "rm all.sql"],
  [ON_MINE, "git checkout -B mine"],
  [ON_MINE, "git switch -C mine"],
  [ON_MINE, "git branch -f mine main"],
  [ON_MINE, "git checkout mine && git reset --hard HEAD~"],
  [`${ON_MINE}; git switch -q mine`, "git checkout main && git checkout -B mine"],
  [ON_MINE, "git branch -f copy mine && git branch -D mine && git branch -f copy main"],
  ["echo mine >> b; git commit -qam mine", "echo t >> b && git commit -qam try", "git reset --hard HEAD~ && git reset --hard HEAD~"],
  ["echo mine >> b", "git stash && git stash drop"],
  [DRAFT, "git stash -u && git stash drop"],
  ["echo mine >> b; git stash -q", "git stash && git stash drop"],
  ["mkdir reports; echo mine > reports/q1.csv", "bash -c 'rm -rf reports'"],
  ["echo mine >> src/long", "git checkout -- '*ong'"],
  ["echo mine >> src/long", "git restore s*c"],
  ["echo mine > src/draft.md", "git clean -f '*.md'"],
  [DRAFT, "for f in *.md; do rm $f; done"],
  ["mkdir out; echo mine > out/q1.csv", "find . -name '*.csv' -delete"],
  ["echo mine >> b; git diff > my.patch", "git apply -R my.patch"],
  ["true", "git worktree add -q tmp/wt", "!echo mine >> tmp/wt/b", "git worktree remove --force tmp/wt"],
  ["true", "git worktree add -q ../wt", "!echo KEY=1 > ../wt/.env", "git worktree remove --force ../wt"],
];

test.each(USERS)("the user's work is asked about: %s; %s; %s", async (before, ...calls) => {
  const p = await after(before, calls);
  expect(p.dialogs).toEqual([expect.stringMatching(/your work/i)]);
});

test.each(["mv", "cp"])(
  "a file of the user's with no copy stays theirs after %s and a larger one in its place",
  async (how) => {
    const p = await after("seq 900 > data.txt", [], { undo: { maxFileMb: 0.001 } });
    await p.run(`${how} data.txt old.txt && seq 1000 2000 > data.txt`);
    await p.judgeAndRun("rm old.txt");
    expect(p.dialogs).toEqual([expect.stringMatching(/your work/i)]);
  },
);

test.each([
  "echo more >> draft.md",
  "sed -i s/launch/release/ draft.md",
  "mv draft.md plan.md",
  "cp draft.md plan.md && rm draft.md",
  "tr -d z < draft.md > next && mv next draft.md",
  "printf 'my plan for the release\\nask legal about the new name\\nbook a room\\n' > draft.md",
  "rm b",
  "echo other > b",
])("an edit or a move of the user's work, and the loss of what is committed, is not: %s", async (call) => {
  const p = await after(DRAFT, [call]);
  expect([p.dialogs, p.notices]).toEqual([[], []]);
});

test("a write asks only if it drops the user's own lines, however many of the agent's go", async () => {
  const p = await after("echo 'keep this note of mine' >> src/long", ["seq 100 | sed 's/^/try /' >> src/long"]);
  await p.judgeAndWrite("src/long", "all new\nkeep this note of mine\n");
  expect(p.dialogs).toEqual([]);
  expect(await p.judgeAndWrite("src/long", "all new\n")).toContain("removes-work");
});

test("the dialog tells the user's part from the agent's", async () => {
  const p = await after("true", [
    "mkdir work && echo x > work/a && echo y > work/b",
    "!echo mine > work/c",
    "rm -rf work",
  ]);
  expect(p.dialogs[0]).toMatch(/3 files, 3 uncommitted lines.*Your.* 1 file \(work\/c\)/);
});

test("another session's work is the user's, and a copy of a file that is still there is not", async () => {
  const p = await after(DRAFT, ["echo x > notes.txt", "cp draft.md copy.md", "rm copy.md"]);
  expect(p.dialogs).toEqual([]);
  expect(await p.agent("two").judgeAndRun("rm notes.txt")).toContain("removes-work");
  expect(await p.agent("one").judgeAndRun("rm notes.txt")).toBeUndefined();
});

describe("a file that is saved while a call runs", () => {
  const slowly = (work: () => void) => () => {
    work();
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000 });
  };
  async function isUsers(command: string, work: string, isSlow: boolean, name = "draft.md") {
    const p = await after(
      `echo '{"scripts": {"test": "node --test"}}' > package.json; git add -A; git commit -qm p`,
      [],
    );
    const run = () => void p.sh(work);
    await p.judgeAndDo(command, isSlow ? slowly(run) : run);
    vi.useRealTimers();
    return (await p.judgeAndRun(p.sh(`git ls-files ${name}`) ? `git checkout -- ${name}` : `rm ${name}`)) !== undefined;
  }

  test.each([
    ["echo x > other.txt", false],
    ["npm test", false],
    ["git commit --allow-empty -m x", false],
    ["sleep 1; frobnicate", false],
    ["frobnicate", true],
    ["frobnicate", false],
    ["prettier --write .", true],
  ])("is the user's if %s does not account for it", async (command, isSlow) => {
    expect(await isUsers(command, DRAFT, isSlow)).toBe(true);
    expect(await isUsers(command, "echo mine >> b", isSlow, "b")).toBe(true);
  });

  test("is the agent's if a brief call changes others too, or the call names it, or only formats it", async () => {
    expect(await isUsers("frobnicate", `${DRAFT}; echo x >> b`, false)).toBe(false);
    expect(await isUsers("frobnicate --fix=b", "echo x >> b", false, "b")).toBe(false);
    expect(await isUsers("frobnicate --out draft.md", DRAFT, true)).toBe(false);
    expect(await isUsers("prettier --write .", "echo '  b;' > b", true, "b")).toBe(false);
    expect(await isUsers("npm install left-pad", "echo {} > package.json", true, "package.json")).toBe(false);
  });
});

describe("with nobody to ask", () => {
  const alone = (before: string, calls: string[], gate = {}, undo = {}) =>
    after(before, calls, { replies: undefined, gate, undo });

  test("a loss runs if undo has a whole copy, with one notice, and comes back", async () => {
    const p = await alone(DRAFT, ["rm draft.md"]);
    expect([p.has("draft.md"), p.notices]).toEqual([false, [expect.stringContaining("draft.md")]]);
    await p.undo();
    expect(p.has("draft.md")).toBe(true);
  });

  test.each([
    ["no copy fits", {}, { maxFileMb: 0 }],
    ["withoutUi says deny", { withoutUi: "deny" }, {}],
    ["even a call with nothing at stake asks", { whenNothingAtStake: "ask" }, {}],
    ["a rule of the user's asks", { customRules: [{ outcome: "confirm", pattern: "rm" }] }, {}],
    ["the path is protected", { protectedPaths: ["*.md"] }, {}],
  ])("it is stopped if %s", async (_, gate, undo) => {
    expect((await alone(DRAFT, ["rm draft.md"], gate, undo)).has("draft.md")).toBe(true);
  });

  test.each(["git checkout -- b", "git reset --hard", "rm b", "echo other > b"])(
    "the user's changes to tracked files stay: %s",
    async (call) => {
      expect((await alone("echo mine >> b", [call])).read("b")).toBe("b\nmine\n");
    },
  );
});

test('with whenUndoable: "run", a discard after a test run goes through, with one notice that names its step', async () => {
  const p = await after("echo mine >> b", [], { gate: { whenUndoable: "run" } });
  await p.judgeAndDo("npm test; git checkout -- b", () => p.sh("git checkout -- b"));
  expect([p.read("b"), p.dialogs]).toEqual(["b\n", []]);
  expect(p.notices).toEqual([expect.stringMatching(/work: b\. \/jev undo [0-9a-f]{8} /)]);
});
