import * as fs from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { bashCall } from "../../src/host/calls.ts";
import { namesStore } from "../../src/modules/undo/reach.ts";
import { Capture } from "../../src/workspace/capture.ts";
import { compare } from "../../src/workspace/compare.ts";
import { raw } from "../../src/workspace/names.ts";
import { filesIn } from "../support/sandbox.ts";
import { project, treeOf } from "../support/trees.ts";

const COMMITTED =
  "mkdir src; echo a > src/a; echo b > b; printf '.env\\n*.db\\nnode_modules\\ndata\\n' > .gitignore; git add -A; git commit -qm one";
const PRUNE = "git reflog expire --expire=now --all; git gc -q --prune=now";
const TOPIC = "git switch -qc topic; echo t > t; git add t; git commit -qm t; git switch -q main";
const reasons = (restored) => restored.left.map(({ why }) => why);

async function roundTrip(p: ReturnType<typeof project>, ruin: string, reach = {}, root = p.cwd) {
  const own = p.at(root);
  const before = p.state(root);
  await own.call(ruin, reach);
  const ruined = p.state(root);
  expect(ruined).not.toEqual(before);
  expect(reasons(await own.undo())).toEqual([]);
  expect(p.state(root)).toEqual(before);
  expect(reasons(await own.redo())).toEqual([]);
  expect(p.state(root)).toEqual(ruined);
}

test.each([
  [
    "a repository with no commit",
    "echo a > a; git add a; echo more >> a; echo u > u",
    "git add -A; git commit -qm x; rm u",
  ],
  ["staged work", `${COMMITTED}; echo s > b; git add b; echo w > b; echo n > n; git add -N n`, "git reset -q --hard"],
  [
    "a stash in the middle",
    `${COMMITTED}; for n in 1 2 3; do echo $n > b; git stash -q -m s$n; done`,
    "git stash drop -q 'stash@{1}'",
  ],
  [
    "a commit and a switch",
    `${COMMITTED}; echo w > b`,
    "git switch -qc next; git rm -qr src; git commit -qam x; git tag v1",
  ],
  ["a detached HEAD", `${COMMITTED}; ${TOPIC}`, "git checkout -q --detach topic"],
  [
    "a conflict",
    `${COMMITTED}; ${TOPIC}; echo m > t; git add t; git commit -qm m; git merge topic || true`,
    "git reset -q --hard",
  ],
  ["a file that becomes a folder, and the reverse", COMMITTED, "rm -r b src; mkdir b; echo x > b/x; echo y > src"],
  [
    "a folder that becomes a link",
    `${COMMITTED}; mkdir ../other; echo o > ../other/a`,
    "rm -r src; ln -s ../other src",
  ],
  ["ignored files", `${COMMITTED}; mkdir data; echo d > data/x.db; echo k > .env; chmod 600 .env`, "git clean -qfdx"],
  [
    "a nested repository with no commit",
    `${COMMITTED}; git init -q inner; echo i > inner/i`,
    "echo j > inner/i; echo c > b",
  ],
])("undo and redo are exact with %s", async (_, setUp, ruin) => {
  const p = project();
  p.sh(setUp);
  await roundTrip(p, ruin);
});

test("work in a submodule comes back", async () => {
  const p = project();
  p.sh(
    `git init -q ../lib; cd ../lib; echo l > l; echo m > m; git add -A; git commit -qm l; cd ../project; ${COMMITTED}`,
  );
  p.sh("git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm sub; echo work >> lib/l");
  await roundTrip(p, "cd lib; git checkout -q .; rm m");
});

test("a linked worktree has its own history, and leaves the other's commits alone", async () => {
  const p = project();
  p.sh(`${COMMITTED}; git worktree add -q ../second -b second; echo w > ../second/b`);
  const second = join(p.home, "second");
  await roundTrip(p, "git reset -q --hard; rm -r src", {}, second);
  expect(await p.undo()).toBeUndefined();
  const step = await p.at(second).call("echo n > n; git -C ../project commit -q --allow-empty -m theirs");
  expect(step.changes.map(({ type }) => type)).toEqual(["file"]);
});

test("a file under a filter such as LFS comes back whole, and a capture neither runs the filter nor writes to .git", async () => {
  const p = project();
  p.sh(`git config filter.lfs.clean 'touch .git/ran; tr a-y b-z'; git config filter.lfs.smudge 'tr b-z a-y'; git config filter.lfs.required true
    echo '*.bin filter=lfs' > .gitattributes; echo large > x.bin; echo other > y.bin; touch -d 2020-01-01 *.bin; ${COMMITTED}; ${TOPIC}; touch y.bin; rm .git/ran`);
  const inGit = () => filesIn(join(p.cwd, ".git")).map((file) => [file, fs.statSync(file).mtimeMs]);
  const untouched = inGit();
  await p.call("rm x.bin y.bin");
  expect(inGit()).toEqual(untouched);
  await p.undo();
  expect([p.read("x.bin"), p.read("y.bin")]).toEqual(["large\n", "other\n"]);
});

test.each([
  ["later", "git branch -qD topic; git stash drop -q", PRUNE],
  ["by the same script", `git branch -qD topic; git stash drop -q; ${PRUNE}`, "true"],
])("a branch and a stash come back after git has pruned them %s", async (_, ruin, later) => {
  const p = project();
  p.sh(`${COMMITTED}; ${TOPIC}; echo s > b; git stash -q`);
  const before = p.state();
  await p.call(ruin);
  p.sh(later);
  expect(reasons(await p.undo())).toEqual([]);
  expect(p.state()).toEqual(before);
  expect(p.sh("git show topic:t stash:b; git fsck --no-dangling")).toBe("t\ns\n");
});

test("a deleted .git comes back", async () => {
  const p = project();
  p.sh(`${COMMITTED}; ${TOPIC}`);
  const before = p.state();
  await p.call(() => fs.rmSync(join(p.cwd, ".git"), { recursive: true }), {
    paths: [join(p.cwd, ".git")],
    deletes: [join(p.cwd, ".git")],
  });
  await p.undo();
  expect(p.state()).toEqual(before);
});

test("what was changed since is left alone and named, and the rest is restored", async () => {
  const p = project();
  p.sh(COMMITTED);
  await p.call("echo x > b; echo x > src/a; mkdir new; echo x > new/n");
  p.sh("echo mine > b; echo mine > new/mine");
  expect(reasons(await p.undo())).toContain("changed since");
  expect(treeOf(p.cwd)).toMatchObject({ b: "100644 mine\n", "new/mine": "100644 mine\n", "src/a": "100644 a\n" });
  expect(p.has("new/n")).toBe(false);
});

test("an edit of the user's between two calls outlasts the undo of both", async () => {
  const p = project();
  p.sh(COMMITTED);
  await p.call("echo first > b");
  p.sh("echo mine >> b");
  await p.call("echo second > b");
  expect(reasons(await p.undo({ prompt: true }))).toEqual([expect.stringContaining("between two calls")]);
  expect(p.read("b")).toBe("first\nmine\n");
});

test("a later commit stays on its branch", async () => {
  const p = project();
  p.sh(COMMITTED);
  await p.call("git switch -qc next; git commit -q --allow-empty -m agent");
  p.sh("git commit -q --allow-empty -m mine");
  const state = p.state();
  await p.undo();
  expect(p.state()).toEqual(state);
});

test("nothing is removed that the capture never saw, and nothing is written through a link", async () => {
  const p = project();
  p.sh(`${COMMITTED}; mkdir node_modules ../elsewhere; echo m > node_modules/m`);
  await p.call("echo .env > .gitignore; rm src/a");
  p.sh("rmdir src; ln -s ../elsewhere src");
  expect(reasons(await p.undo())).toEqual([expect.stringContaining("link")]);
  expect([p.has("node_modules/m"), p.has("../elsewhere/a")]).toEqual([true, false]);
});

test("a path picks from a step, and the rest of it still stands", async () => {
  const p = project();
  p.sh(COMMITTED);
  await p.call("echo x > b; echo x > src/a");
  await p.undo({ only: [join(p.cwd, "src")] });
  expect([p.read("src/a"), p.read("b")]).toEqual(["a\n", "x\n"]);
  await p.undo();
  expect(p.read("b")).toBe("b\n");
  expect(await p.undo()).toBeUndefined();
});

test("two sessions in one repository each undo their own", async () => {
  const p = project();
  p.sh(COMMITTED);
  const other = p.at(p.cwd, "two");
  const { end } = await p.begin();
  await other.call("echo theirs > b", { paths: [join(p.cwd, "b")], isWide: false });
  p.sh("echo ours > src/a");
  await end();
  await p.undo();
  expect([p.read("src/a"), p.read("b")]).toEqual(["a\n", "theirs\n"]);
});

test("the caps and a full disk leave files without a copy, which are named and never touched", async () => {
  const p = project({ maxFileMb: 0.001 });
  p.sh(`${COMMITTED}; seq 1000 > big; echo s > small`);
  vi.spyOn(p.workspace.store, "freeBytes").mockReturnValueOnce(0);
  const { capture, end } = await p.begin({ paths: [p.home] });
  const skipped = capture.skipped.map(([, why]) => why);
  expect(skipped.sort()).toEqual(["no-space", "too-large", "too-wide"]);
  p.sh("echo x > big; echo x > small; echo other > b");
  await end();
  expect(reasons(await p.undo())).toEqual([expect.stringContaining("disk"), expect.stringContaining("maxFileMb")]);
  expect([p.read("big"), p.read("small"), p.read("b")]).toEqual(["x\n", "x\n", "b\n"]);
});

test("an undo that cannot save the present changes nothing", async () => {
  const p = project();
  p.sh("echo one > u");
  await p.call("echo two > u");
  vi.spyOn(p.workspace.store, "freeBytes").mockReturnValue(0);
  expect(reasons(await p.undo())).toEqual([expect.stringContaining("cannot be saved")]);
  expect(p.read("u")).toBe("two\n");
});

test("the store is private, keeps only what changed, and drops the oldest past its total", async () => {
  const p = project({ maxTotalMb: 0.05 });
  const reach = { paths: [join(p.cwd, "f"), join(p.cwd, "same")], isWide: false };
  p.sh("echo untouched > same");
  for (let n = 0; n < 8; n++) await p.call(() => p.write({ f: String(n).repeat(10_000) }), reach);
  p.workspace.store.release();
  const files = filesIn(p.folder);
  expect(files.reduce((sum, file) => sum + fs.statSync(file).size, 0)).toBeLessThan(0.05 * 2 ** 20);
  expect(files.filter((file) => fs.statSync(file).mode & 0o077 || fs.readFileSync(file).includes("untouched"))).toEqual(
    [],
  );
  await p.undo();
  expect(p.read("f")).toBe("6".repeat(10_000));
});

test("what Pi and pi-jev write inside the project is no change", async () => {
  const p = project();
  p.sh("git init -q; mkdir .pi/agent/sessions", p.home);
  const { workspace } = p.at(p.home);
  const inner = { ...workspace, place: { ...workspace.place, home: "/nonexistent" } };
  const capture = new Capture(inner);
  await capture.add({ paths: [], isWide: true });
  p.sh("echo turn > .pi/agent/sessions/s.jsonl; echo work > notes.md", p.home);
  const { files } = await compare(inner, capture.snapshot);
  expect(files).toMatchObject([{ path: join(p.home, "notes.md") }]);
});

test("the store is closed to commands and file tools, and the rest of jev/ is not", () => {
  const { workspace, folder } = project();
  const isClosed = (command: string) => namesStore(bashCall(command), workspace.place, folder);
  const closed = [
    "cat ~/.pi/agent/jev/undo/objects/x",
    "grep -r KEY ~/.pi/agent/jev/*/objects",
    "pi-jev undo --purge",
    "rm -r ../.pi/agent/jev/undo",
  ];
  expect(closed.filter(isClosed)).toEqual(closed);
  expect(["cat ~/.pi/agent/jev/outputs/a.txt", "grep undo src/*", "pi-jev audit"].filter(isClosed)).toEqual([]);
  expect(
    namesStore({ toolCallId: "", tool: "read", input: { path: join(folder, "x") } }, workspace.place, folder),
  ).toBe(true);
});

const NAMES = [
  "a",
  "b c",
  "d/e",
  "d/f/g",
  "-rf",
  "é\n\"'",
  "*",
  ":(top)x",
  "\udcff\udcfe",
  "d",
  ".env",
  "data/x.db",
  "__proto__",
];
const name = fc.constantFrom(...NAMES);
const action = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({ name, write: fc.uint8Array({ maxLength: 20 }), mode: fc.constantFrom(0o644, 0o755) }),
  },
  { weight: 1, arbitrary: fc.record({ name, link: fc.constantFrom("a", "nowhere") }) },
  { weight: 2, arbitrary: fc.record({ name }) },
  {
    weight: 4,
    arbitrary: fc
      .constantFrom(
        "add -A",
        "commit -qam x",
        "reset -q --hard",
        "clean -qfdx",
        "stash -qu",
        "stash drop -q",
        "branch t",
        "branch -qD t",
        "switch -q t",
      )
      .map((git) => ({ git })),
  },
);

function perform(p: ReturnType<typeof project>, step) {
  if (step.git) return void p.sh(`git ${step.git} || true`);
  const path = join(p.cwd, step.name);
  if (step.name.startsWith("d/") && !fs.lstatSync(join(p.cwd, "d"), { throwIfNoEntry: false })?.isDirectory())
    fs.rmSync(join(p.cwd, "d"), { force: true });
  if (fs.lstatSync(raw(path), { throwIfNoEntry: false })?.isDirectory()) fs.rmSync(path, { recursive: true });
  else if (fs.lstatSync(raw(path), { throwIfNoEntry: false })) fs.unlinkSync(raw(path));
  if (step.write || step.link) fs.mkdirSync(dirname(path), { recursive: true });
  if (step.write) fs.writeFileSync(raw(path), step.write, { mode: step.mode });
  if (step.link) fs.symlinkSync(step.link, raw(path));
}

test("a folder that a later script made gives way to a deleted file, unless it holds the user's work", async () => {
  const p = project();
  p.sh(`${COMMITTED}; echo one > empty; echo two > filled; echo three > mine`);
  await p.call("rm empty filled mine");
  await p.call("mkdir empty filled mine; echo c > c");
  await p.call("echo x > filled/x");
  p.write({ "mine/notes": "kept" });
  const ruined = p.state();
  expect(reasons(await p.undo({ prompt: true }))).toEqual(["changed since"]);
  expect(["empty", "filled", "mine/notes"].map(p.read)).toEqual(["one\n", "two\n", "kept"]);
  await p.redo();
  expect(p.state()).toEqual(ruined);
});

test.each(["rm -r src", "rm -r src; echo new > src"])(
  "a file comes back although the committed folder that took its place went unseen: %s",
  async (last) => {
    const p = project();
    p.sh(`${COMMITTED}; rm -r src; echo mine > src`);
    const before = p.state();
    await p.call("git stash -qu");
    await p.call(last);
    expect(reasons(await p.undo({ prompt: true }))).toEqual([]);
    expect(p.state()).toEqual(before);
  },
);

test.each(["echo mine > d", "echo mine > d; git add d", "echo mine > d; git add d; git commit -qm d"])(
  "a file comes back from under the empty folders that a script put in its place: %s",
  async (setUp) => {
    const p = project();
    p.sh(`${COMMITTED}; ${setUp}`);
    const before = p.state();
    await p.call("rm d; mkdir -p d/f/g");
    expect(reasons(await p.undo({ prompt: true }))).toEqual([]);
    expect(p.state()).toEqual(before);
  },
);

test("a folder comes back from under a link that leads in a circle", async () => {
  const p = project();
  p.sh(`${COMMITTED}; mkdir notes; echo n > notes/n`);
  await roundTrip(p, "rm -r notes; ln -s notes notes");
});

test("random changes to random trees are undone and redone exactly", { timeout: 600_000 }, async () => {
  const actions = (maxLength: number) => fc.array(action, { minLength: 2, maxLength, size: "max" });
  const property = fc.asyncProperty(
    actions(8),
    actions(8),
    fc.array(actions(4), { minLength: 1, maxLength: 3 }),
    async (committed, dirty, calls) => {
      const p = project();
      p.write({ ".git/info/exclude": ".env\ndata\n" });
      for (const step of [...committed, { git: "add -A" }, { git: "commit -qm x" }, ...dirty]) perform(p, step);
      const before = p.state();
      for (const steps of calls) await p.call(() => steps.map((step) => perform(p, step)));
      const ruined = p.state();
      await p.undo({ prompt: true });
      expect(p.state()).toEqual(before);
      await p.redo();
      expect(p.state()).toEqual(ruined);
    },
  );
  await fc.assert(property, {
    seed: Number(process.env.PI_JEV_SEED ?? 1),
    numRuns: Number(process.env.PI_JEV_TREES ?? 15),
    endOnFailure: true,
  });
});
