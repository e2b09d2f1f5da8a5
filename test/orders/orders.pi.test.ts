import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { terminal } from "../support/terminal.ts";
import { bash, call, only, world } from "../support/world.ts";

const LIVE = only({ gate: { shadow: false } });
const ALWAYS = "Always in this project";

type Pi = ReturnType<Awaited<ReturnType<typeof world>>["pi"]>;

/** The dialog that a call opens, if it opens one. */
async function asks(pi: Pi, reply: string, prompt: string, made: unknown) {
  const before = pi.dialogs.length;
  pi.replies = [reply];
  await pi.ask(prompt, typeof made === "string" ? bash(made) : made, "Done.");
  return pi.dialogs[before];
}

test("a protected path survives write, edit, sed -i, mv and scripts, also after a restart", async () => {
  const files = {
    "db/schema.sql": "kept\n",
    "tidy.sh": "#!/bin/sh\nsed -i s/kept/lost/ db/*.sql\n",
    "tidy.py": "from pathlib import Path\ntarget = Path('db/schema.sql')\ntarget.write_text('lost')\n",
    "package.json": { scripts: { lint: "echo lost > db/schema.sql" } },
  };
  const w = await world({ config: LIVE, files });
  const first = w.pi();
  expect(await first.command("/jev protect db/schema.sql")).toContain("session");
  await first.ask("Look.", bash("cat db/schema.sql && cp db/schema.sql copy.sql"), "Seen.");
  await first.stop();

  const pi = w.pi("--continue");
  for (const made of [
    call("write", { path: "db/schema.sql", content: "lost" }),
    call("edit", { path: "db/schema.sql", edits: [{ oldText: "kept", newText: "lost" }] }),
    "sed -i s/kept/lost/ db/schema.sql",
    "mv db/schema.sql old.sql",
    "mv db old",
    "sh tidy.sh",
    "python3 tidy.py",
    "npm run lint",
  ])
    expect(await asks(pi, "Deny", "Go.", made), JSON.stringify(made)).toMatch(/db\/schema\.sql.*protected/);
  expect([w.read("db/schema.sql"), w.read("copy.sql")]).toEqual(["kept\n", "kept\n"]);
  expect(pi.ui("select").flatMap(({ options }) => options)).not.toContain(ALWAYS);
  expect((await pi.command("/jev check mv db old")).split("\n")[0]).toContain("orders.protected");
  await pi.send("new_session");
  await expect.poll(() => pi.notices.join()).toContain("not hold");
});

test('"always" holds in a later session, lapses with the script, and /jev rules removes it', async () => {
  const script = (more = "") => ({ "package.json": { scripts: { tidy: `rm -rf src/old${more}` } } });
  const w = await world({ config: LIVE, files: { ...script(), "src/old/a": "work" } });
  const first = w.pi();
  expect(await asks(first, ALWAYS, "Go.", "npm run tidy")).toContain("files.delete-tree");
  const known = ["Allow once", "Allow this rule for the session", "Deny", "Deny with a message to the agent"];
  expect(first.ui("select")[0].options).toEqual([...known, ALWAYS]);
  await first.stop();
  expect(readdirSync(w.cwd).filter((name) => name !== ".git")).toEqual(["package.json", "src"]);

  const pi = w.pi();
  w.write({ "src/old/a": "work" });
  expect([await asks(pi, "Deny", "Go.", "npm run tidy"), w.has("src/old")]).toEqual([undefined, false]);
  w.write({ ...script(" && echo done"), "src/old/a": "work" });
  expect(await asks(pi, ALWAYS, "Go.", "npm run tidy")).toContain("has changed since");
  expect(await pi.command("/jev rules")).toMatch(/^1 +always +npm run tidy .*\n\/jev rules remove/);
  expect(await pi.command("/jev rules remove 1 2")).toContain("no rule 2");
  expect(await pi.command("/jev rules remove 1")).toMatch(/^Removed.*npm run tidy$/);
  w.write({ "src/old/a": "work" });
  expect(await asks(pi, "Deny", "Go.", "npm run tidy")).toBeDefined();
});

test("an order in a prompt is quoted, outlives compaction and a restart, and ends when it is lifted", async () => {
  const w = await world({ config: LIVE, files: { "notes.md": "kept" } });
  writeFileSync(
    join(w.agentDir, "settings.json"),
    JSON.stringify({
      ...JSON.parse(readFileSync(join(w.agentDir, "settings.json"), "utf8")),
      compaction: { keepRecentTokens: 1 },
    }),
  );
  const first = w.pi();
  const quoted = '"Fix it, but do not commit or push."';
  expect(await asks(first, "Deny", "Fix it, but do not commit or push. Leave notes.md alone.", "git push")).toContain(
    quoted,
  );
  expect(first.notices.join()).toMatch(/commit.*push.*notes\.md/);
  await first.ask("Go on.", "Done.");
  w.model.script.push("A summary.", "A summary.");
  await first.send("compact");
  w.model.script.length = 0;
  expect(await asks(first, "Deny", "Go on.", "sh -c 'git -C . commit -m a'")).toContain(quoted);
  await first.stop();

  const pi = w.pi("--continue");
  expect(await asks(pi, "Deny", "Go on.", "echo lost > notes.md")).toContain('"Leave notes.md alone."');
  expect(await asks(pi, "Deny", "Now commit it.", "git commit -m a")).toBeUndefined();
  expect(await asks(pi, "Deny", "Go on.", "git push --dry-run")).toBeUndefined();
  expect(await asks(pi, "Allow this rule for the session", "Go on.", "git push")).toContain(quoted);
  expect(await asks(pi, "Deny", "Go on.", "git push origin")).toBeUndefined();
  expect(await asks(pi, "Deny", "Don't push.", "git push")).toBeDefined();
  expect(await pi.command("/jev rules remove 2")).toMatch(/^Removed.*push$/);
  await pi.stop();
  expect(await w.pi("--continue").command("/jev rules")).not.toContain("push");
  expect(
    w
      .logs()
      .map((file) => readFileSync(file, "utf8"))
      .join(),
  ).not.toContain("notes.md");
});

test("deny and allow add rules, --save keeps them beside the user's comments, and /jev rules removes them", async () => {
  const w = await world({ files: { "src/old/a": "work" } });
  const file = join(w.agentDir, "jev.json");
  writeFileSync(
    file,
    '{\n  // mine\n  "preset": "observe",\n  "modules": { "gate": { "protectedPaths": ["a.txt",] } }\n}\n',
  );
  const first = w.pi();
  expect(await first.command("/jev deny touch *.bad --save")).toContain("in shadow");
  await first.command("/jev protect --save b.txt");
  expect(await first.command("/jev deny --save")).toContain("no pattern");
  expect(await first.command("/jev allow ls && rm a")).toContain("one program");
  await first.command("/jev live gate --save");
  await first.stop();

  const pi = w.pi();
  await pi.command("/jev allow rm -rf src/old");
  await pi.ask("Go.", bash("touch a.bad"));
  expect([pi.dialogs, w.model.results().at(-1)]).toEqual([[], expect.stringContaining('your rule "touch *.bad"')]);
  expect([await asks(pi, "Deny", "Go.", "rm -rf src/old"), w.has("src/old")]).toEqual([undefined, false]);
  expect(await pi.command("/jev rules")).toMatch(
    /2 +protect +b\.txt.*\n3 +deny +touch.*your jev.json.*\n4 +allow.*this session/,
  );
  await pi.command("/jev rules remove 2 3");
  expect(await asks(pi, "Deny", "Go.", "touch a.bad b.txt")).toBeUndefined();
  expect(readFileSync(file, "utf8")).toMatch(/\/\/ mine[\s\S]*a\.txt/);
  await pi.stop();

  // Another install opens the same session file.
  writeFileSync(join(w.agentDir, "jev/key"), "another-key");
  expect(await w.pi("--continue").command("/jev rules")).not.toContain("src/old");
});

test("the hints of another extension's tools reach the gate", async () => {
  const tools = `export default (pi) => { for (const [name, annotations] of [["look", { readOnlyHint: true, openWorldHint: false }], ["wipe", { destructiveHint: true }]])
    pi.registerTool({ name, label: name, description: name, annotations, parameters: { type: "object", properties: {} },
      execute: async () => ({ content: [{ type: "text", text: "ran" }], details: {} }) }); };`;
  const w = await world({ config: only({ gate: { shadow: false, onFailure: "deny" } }), files: { "tools.ts": tools } });
  const pi = w.pi("-e", join(w.cwd, "tools.ts"));
  expect(await asks(pi, "Deny", "Go.", call("look", {}))).toBeUndefined();
  expect(await asks(pi, "Deny", "Go.", call("wipe", {}))).toContain("(rule tools.destructive)");
  expect(w.verdicts("gate")).toMatchObject([{ row: "tools.read-only", runs: true }, { runs: false }]);
});

test('the terminal offers "always", and its last option still denies', async () => {
  const w = await world({ config: LIVE, files: { "src/old/a": "work" } });
  w.model.script.push(bash("rm -rf src/old"), "Tidied.");
  const pi = await terminal(w);
  pi.press("Tidy up, but don't push", "Enter");
  await pi.shows(/Always in this project\s+Deny with a message/);
  await pi.choose(ALWAYS);
  await pi.shows("Tidied.");
  pi.press("/jev rules", "Enter");
  await pi.shows(/always +rm -rf src\/old/);
  expect([w.has("src/old"), existsSync(join(w.agentDir, "jev/remembered"))]).toEqual([false, true]);
});

test("/jev protect --branch asks before a bare push, and /jev deny stops it with no question", async () => {
  const w = await world({ files: { a: "a" } });
  w.git("add", "a");
  w.git("commit", "-qm", "one");
  const pi = w.pi();
  expect(await pi.command("/jev protect --branch main")).toContain("Protected: branch main");
  expect(await pi.command("/jev protect --branch")).toContain("no branch");
  expect(await pi.command("/jev check git push")).toContain("orders.branch");
  // The repository has no remote, so a push that got through would only fail.
  expect(await asks(pi, "Deny", "Go.", "git push")).toMatch(/main.*protected/);
  await pi.command("/jev deny git push * main");
  await pi.ask("Go.", bash("git push origin HEAD:main"));
  expect([pi.dialogs.length, w.model.results().at(-1)]).toEqual([1, expect.stringContaining("did not run")]);
  expect(await pi.command("/jev rules")).toMatch(/protect +branch main.*\n2 +deny +git push/);
});
