import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { EXTENSION, runPi } from "../support/processes.ts";
import { terminal } from "../support/terminal.ts";
import { AUTHOR, stateOf } from "../support/trees.ts";
import { server } from "../support/undoing.ts";
import { bash, call, only, world } from "../support/world.ts";

const DIRTY = `mkdir src; for n in one two three four; do seq 20 | sed "s/^/$n /" > src/$n.txt; done
  printf '.env\\n*.sqlite\\n' > .gitignore; git add -A; git commit -qm first
  git switch -qc topic; echo t > topic.txt; git add -A; git commit -qm topic; git switch -q main
  echo stashed >> src/four.txt; git stash -q
  echo staged >> src/one.txt; git add src; echo unstaged >> src/one.txt; echo work >> src/two.txt
  mkdir drafts; seq 600 > drafts/plan.md; echo 'echo hi' > run.sh; chmod 750 run.sh; ln -s src/one.txt link
  echo PORT=1 > .env; chmod 600 .env; echo rows > app.sqlite; echo 'echo gone > src/three.txt; rm link' > ruin.sh`;

async function dirtyWorld(config: unknown = only({ undo: { enabled: true } })) {
  const w = await world({ config, env: AUTHOR });
  execFileSync("sh", ["-ec", DIRTY], { cwd: w.cwd, env: w.env });
  return w;
}

const sent = (w) => JSON.stringify(w.model.requests.at(-1).messages);

test("one prompt ruins a dirty repository, undo restores it, and redo returns to the ruin", async () => {
  const w = await dirtyWorld({ preset: "guard", modules: { gate: { withoutUi: "allow-with-log" } } });
  const before = stateOf(w);
  await w.print(
    "tidy up",
    [
      call("write", { path: "drafts/plan.md", content: "short" }),
      call("edit", { path: "src/two.txt", edits: [{ oldText: "work", newText: "x" }] }),
      bash("sed -i s/one/1/ src/one.txt"),
    ],
    [bash("rm app.sqlite"), bash("mv run.sh moved.sh"), bash("ls")],
    ...["sh ruin.sh", "git reset --hard", "git clean -fdx", "git stash drop", "git branch -D topic"].map(bash),
    "ok",
  );
  const ruined = stateOf(w);
  expect(Object.keys(ruined.files)).toHaveLength(5);
  expect(ruined.git).not.toMatch(/topic|stash/);

  expect((await w.cli(["undo", "--prompt"])).stdout).toMatch(
    /-600|more lines[\s\S]*bring back +branch topic[\s\S]*Add --yes/,
  );
  expect(stateOf(w)).toEqual(ruined);
  expect(await w.cli(["undo", "--prompt", "--yes"])).toMatchObject({ code: 0, stderr: "" });
  expect(stateOf(w)).toEqual(before);
  expect(JSON.parse((await w.cli(["redo", "--yes", "--json"])).stdout)).toMatchObject({ applied: true, left: [] });
  expect(stateOf(w)).toEqual(ruined);

  expect(JSON.parse((await w.cli(["undo", "--list", "--json"])).stdout).steps).toHaveLength(9);
  expect(
    w
      .logs()
      .map((file) => readFileSync(file, "utf8"))
      .join(),
  ).not.toMatch(/plan\.md|app\.sqlite|PORT=/);
  await w.cli(["undo", "--purge"]);
  expect(existsSync(join(w.agentDir, "jev/undo"))).toBe(false);
}, 120_000);

test("a loss gets a notice, /jev undo shows it and asks, and the agent is told", async () => {
  const w = await dirtyWorld();
  const pi = w.pi();
  await pi.ask(
    "go",
    bash("cat .gitignore"),
    bash("echo more >> src/two.txt"),
    bash("rm drafts/plan.md"),
    bash(`ls ${w.agentDir}/jev/undo/objects`),
    "ok",
  );
  expect(pi.notices.filter((text) => text.includes("/jev undo "))).toEqual([
    expect.stringContaining("uncommitted work: drafts/plan.md"),
  ]);
  expect(sent(w)).toContain("store is closed");
  expect(w.steps().filter(({ event }) => event.type === "change.expected")).toHaveLength(2);

  pi.replies.push("No", "Yes");
  expect(await pi.command("/jev undo")).toMatch(/^Nothing/);
  expect(pi.notices.at(-2)).toContain("--- drafts/plan.md\n@@ -1,600 +0,0 @@\n-1\n");
  expect(await pi.command("/jev undo")).toContain("Put back 1 file");
  expect(w.has("drafts/plan.md")).toBe(true);
  expect(await pi.command("/jev undo --list")).toContain("(undone)");
  await pi.ask("next", "ok");
  expect(sent(w)).toContain("bring back: drafts/plan.md");

  const [first] = (await pi.send("get_fork_messages")).messages;
  pi.replies.push("Yes");
  await pi.send("fork", { entryId: first.entryId });
  expect(pi.dialogs.at(-1)).toContain("1 file");
  expect(w.read("src/two.txt")).toMatch(/work\n$/);
}, 120_000);

test("the command undoes a call during which Pi was killed, even if the config has a fault", async () => {
  const w = await dirtyWorld();
  const before = stateOf(w);
  const pi = w.pi();
  void pi.ask("go", bash("rm -r drafts; sleep 3")).catch(() => {});
  await vi.waitUntil(() => !w.has("drafts"), { timeout: 60_000 });
  pi.child.kill("SIGKILL");
  await pi.exited;
  w.configure({ modules: { gate: { timeoutMs: "2s" } } });
  expect((await w.cli(["undo", "--yes"])).stdout).toContain("Pi ended");
  expect(stateOf(w)).toEqual(before);
}, 120_000);

test("/jev counts the calls that can be undone, and /jev redo reverses an undo but for what was changed since", async () => {
  const w = await dirtyWorld();
  const pi = w.pi();
  await pi.ask("go", bash("ls"), bash("echo gone > src/two.txt"), bash("rm drafts/plan.md"), "ok");
  expect(await pi.command("/jev")).toMatch(/2 calls.*undone/);
  expect(await pi.command("/jev redo")).toMatch(/nothing/i);
  await pi.command("/jev undo --prompt --yes");
  w.write({ "src/two.txt": "mine" });
  pi.replies.push("No", "Yes");
  await pi.command("/jev redo");
  expect(w.has("drafts/plan.md")).toBe(true);
  expect(await pi.command("/jev redo")).toMatch(/in part: 1 file[\s\S]*src\/two.txt: changed since/);
  expect([w.has("drafts/plan.md"), w.read("src/two.txt")]).toEqual([false, "mine"]);
  await pi.ask("next", "ok");
  expect(sent(w)).toContain("reversed");
}, 120_000);

test("two Pis in one repository each undo their own, though their calls overlap", async () => {
  const w = await dirtyWorld();
  const [one, two] = [w.pi(), w.pi()];
  const waits = "rm drafts/plan.md; for n in $(seq 600); do [ -e ../go ] && break; sleep 0.1; done";
  const first = one.ask("go", bash(waits));
  await vi.waitUntil(() => !w.has("drafts/plan.md"), { timeout: 60_000 });
  await two.ask("go", call("write", { path: "src/two.txt", content: "theirs" }), "ok");
  w.model.script.push("ok");
  w.write({ "../go": "" });
  await first;
  await one.command("/jev undo --yes");
  expect([w.has("drafts/plan.md"), w.read("src/two.txt")]).toEqual([true, "theirs"]);
  await two.command("/jev undo --yes");
  expect(w.read("src/two.txt")).toMatch(/work\n$/);
}, 180_000);

test("observe saves nothing", async () => {
  const w = await dirtyWorld({ preset: "observe" });
  await w.print("go", bash("rm drafts/plan.md"), "ok");
  expect(existsSync(join(w.agentDir, "jev/undo"))).toBe(false);
}, 120_000);

test("the gate runs what loses nothing, says what is at stake, and with whenUndoable asks only where no copy is kept", async () => {
  const w = await dirtyWorld({ preset: "guard" });
  w.write({ "old/a.ts": "a" });
  w.git("add", "old");
  w.git("commit", "-qm", "old", "old");
  const pi = w.pi();
  pi.replies.push("Deny", "Deny");
  await pi.ask("go", bash("rm -rf old"), bash("rm -rf drafts"), bash("echo A=1 > .env"), "ok");
  expect([w.has("old"), w.has("drafts"), w.read(".env")]).toEqual([false, true, "PORT=1\n"]);
  expect(pi.notices.join()).toContain("committed and unchanged");
  expect(pi.dialogs).toEqual([
    expect.stringMatching(/1 file, 600 uncommitted lines.*\nA whole copy/),
    expect.stringMatching(/At stake: 1 file.*\.env/),
  ]);

  w.git("checkout", "old");
  w.configure({ preset: "strict" });
  await w.print("go", bash("rm -rf old"), "ok");
  expect(w.has("old")).toBe(true);

  w.configure({ preset: "guard", modules: { gate: { whenUndoable: "run" }, undo: { maxFileMb: 0.001 } } });
  await w.print("go", bash("rm -rf drafts"), bash("rm app.sqlite"), "ok");
  expect([w.has("drafts"), w.has("app.sqlite")]).toEqual([true, false]);
  await w.cli(["undo", "--yes"]);
  expect(w.read("app.sqlite")).toBe("rows\n");
}, 180_000);

test("in the terminal, /jev undo shows its diff above the question, and /tree offers to take the files back", async () => {
  const w = await dirtyWorld();
  w.model.script.push(bash("echo gone > src/two.txt"), "Finished.");
  const pi = await terminal(w);
  pi.press("Tidy up", "Enter");
  await pi.shows("Finished.");
  pi.press("/jev undo --prompt", "Enter");
  await pi.shows(/\+gone[\s\S]*undo this\?/);
  await pi.choose("No");
  await pi.shows("Nothing was changed");
  pi.press("/tree", "Enter");
  await pi.shows("Session Tree");
  pi.press("Up", "Up", "Enter");
  await pi.shows("No summary");
  pi.press("Enter");
  await pi.shows("1 file");
  await pi.choose("Yes");
  await expect.poll(() => w.read("src/two.txt"), { timeout: 60_000 }).toMatch(/work\n$/);
}, 180_000);

test("what the user changes while a sibling call's dialog is open is not counted as the agent's", async () => {
  const w = await dirtyWorld({ preset: "guard" });
  const pi = w.pi();
  const asking = pi.ask("go", [bash("touch made"), bash("git reset --hard")], "ok");
  const { id } = await pi.next(({ method }) => method === "select");
  w.write({ "mine.txt": "mine" });
  pi.child.stdin.write(`${JSON.stringify({ type: "extension_ui_response", id, value: "Deny" })}\n`);
  await asking;
  await pi.command("/jev undo --yes");
  expect([w.has("made"), w.has("mine.txt")]).toEqual([false, true]);
}, 120_000);

test("a fork that another extension cancels takes no file back", async () => {
  const w = await dirtyWorld();
  w.write({ "../veto.ts": 'export default (pi) => pi.on("session_before_fork", () => ({ cancel: true }));' });
  const pi = w.pi("-e", join(w.home, "veto.ts"));
  await pi.ask("go", bash("echo gone > src/two.txt"), "ok");
  const [first] = (await pi.send("get_fork_messages")).messages;
  pi.replies.push("Yes");
  expect(await pi.send("fork", { entryId: first.entryId })).toMatchObject({ cancelled: true });
  expect([pi.dialogs, w.read("src/two.txt")]).toEqual([[], "gone\n"]);
});

test("in the terminal, a fork offers to take the files back once it is made", async () => {
  const w = await dirtyWorld();
  w.model.script.push(bash("echo gone > src/two.txt"), "Finished.");
  const pi = await terminal(w);
  pi.press("Tidy up", "Enter");
  await pi.shows("Finished.");
  pi.press("/fork", "Enter");
  await pi.shows("Fork from");
  pi.press("Enter");
  await pi.shows(/\+gone[\s\S]*back.*\? \(1 file\)/);
  await pi.choose("Yes");
  await pi.shows("Put back 1 file");
  expect(w.read("src/two.txt")).toMatch(/work\n$/);
});

test("the file that this Pi writes is the one that is saved and protected, however its name is spelled", async () => {
  const names = ["@types/a.d.ts", "types/a.d.ts", "a\u00a0b.md", "a b.md", "it\u2019s.md", "cafe\u0301.md"];
  const files = Object.fromEntries(names.map((name) => [name, "old\n"]));
  const edit = (path: string) => call("edit", { path, edits: [{ oldText: "old", newText: "new" }] });
  const calls = [
    ...["@types/a.d.ts", "a\u00a0b.md"].map((path) => call("write", { path, content: "new\n" })),
    ...["it's.md", "caf\u00e9.md"].map(edit),
  ];
  const w = await world({ files });
  await w.print("go", ...calls, "ok");
  const written = names.filter((name) => w.read(name) === "new\n");
  expect(written.length).toBeGreaterThanOrEqual(2);
  expect(await w.cli(["undo", "--prompt", "--yes"])).toMatchObject({ code: 0 });
  expect(names.map(w.read)).toEqual(names.map(() => "old\n"));

  w.configure({ modules: { gate: { protectedPaths: written } } });
  await w.print("go", ...calls, "ok");
  expect(names.map(w.read)).toEqual(names.map(() => "old\n"));
});

test("a dev server's database outlasts the undo of a formatter that ran beside it", async () => {
  const w = await dirtyWorld({ modules: { gate: { disabledRules: ["removes-work"] } } });
  const dev = server(w.cwd);
  await dev.run(`db = new DatabaseSync("dev.sqlite"); db.exec("pragma journal_mode = wal; create table rows (n)")`);
  const pi = w.pi();
  const waits = "echo tidy > src/two.txt; for n in $(seq 600); do [ -e ../go ] && break; sleep 0.1; done";
  const asking = pi.ask("go", bash(waits), "ok");
  await vi.waitUntil(() => w.read("src/two.txt") === "tidy\n", { timeout: 60_000 });
  await dev.run(`db.exec("insert into rows values (1)")`);
  w.write({ "../go": "" });
  await asking;
  expect(await pi.command("/jev undo --yes")).toMatch(new RegExp(`only in part[\\s\\S]*dev\\.sqlite.*pid ${dev.pid}`));
  expect(w.read("src/two.txt")).toMatch(/work\n$/);
  await dev.run(`db.exec("insert into rows values (2)")`);
  await dev.kill();
  const count = `new DatabaseSync("dev.sqlite").prepare("select count(*) as n from rows").get().n`;
  expect(await server(w.cwd).run(count)).toBe(2);
});

test("a call that deletes what has no copy is asked about, and stopped where nobody can be asked", async () => {
  const config = { modules: { undo: { maxFileMb: 0.001 } } };
  const w = await world({ config, files: { "out/results.csv": "1\n".repeat(9000), ".gitignore": "out\n" } });
  expect((await w.print("go", bash("rm -rf out"), "ok")).stderr).toContain("undo rule deletes-unsaved");
  const pi = w.pi();
  pi.replies.push("Deny", "Allow once");
  await pi.ask("go", bash("rm -rf out"), "ok");
  expect([w.has("out"), pi.dialogs]).toEqual([true, [expect.stringContaining("out/results.csv")]]);
  await pi.ask("go", bash("rm -rf out"), "ok");
  expect(w.has("out")).toBe(false);
});

test("in a home folder, the start says how little undo covers", async () => {
  const w = await world();
  const { stderr } = await runPi([...EXTENSION, "-p", "go"], { ...w, cwd: w.home });
  expect(stderr).toMatch(/home.*undo/);
});
