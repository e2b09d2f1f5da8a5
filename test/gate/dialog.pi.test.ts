import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { terminal } from "../support/terminal.ts";
import { bash, only, world } from "../support/world.ts";

const LIVE = only({ gate: { shadow: false } });
const FILES = { "src/legacy/a": "", "src/b": "" };

test("nothing that was being typed answers a dialog, Enter alone denies, and the text returns to the editor", async () => {
  const w = await world({ config: LIVE, files: FILES });
  w.model.script.push(bash("rm -rf src/legacy"), bash("rm -rf src/legacy"), "Tidied.");
  const pi = await terminal(w);
  pi.press("Tidy up", "Enter");
  await pi.shows("run this bash call?");
  pi.press("just keep it", "Down", "Enter");
  await sleep(1000);
  pi.press("Enter", "Enter");
  await pi.shows(/type.*kept/);
  expect([w.has("src/legacy"), w.verdicts("gate")]).toEqual([true, []]);

  await pi.shows(/session.*files\.delete-tree on src\/legacy/);
  pi.press("Up", "Enter");
  await pi.shows(/denied[\s\S]*run this bash call/);
  await pi.choose("Allow once");
  await pi.shows(/Tidied[\s\S]*just keep it/);
  expect(w.verdicts("gate")).toMatchObject([{ choice: "deny" }, { choice: "allow" }]);
  expect(w.has("src/legacy")).toBe(false);
});

test("Down and Enter after a pause in typing, as for a completion, allow nothing", async () => {
  const w = await world({ config: LIVE, files: FILES });
  w.model.script.push(bash("rm -rf src/legacy"), "Tidied.");
  const pi = await terminal(w);
  pi.press("Tidy up", "Enter");
  await pi.shows("run this bash call?");
  pi.type("no, keep @src/le");
  await pi.shows(/type.*kept/);
  await sleep(650);
  pi.press("Down", "Enter");
  await pi.shows(/Tidied[\s\S]*no, keep @src\/le/);
  expect([w.has("src/legacy"), w.verdicts("gate")]).toMatchObject([true, [{ choice: "deny" }]]);
});

test.each(["before", "after"])(
  "Down, Down and Enter allow nothing when the typing began %s the dialog opened",
  async (when) => {
    const w = await world({ config: LIVE, files: FILES });
    const typed = Promise.withResolvers<void>();
    w.model.script.push(() => typed.promise.then(() => bash("rm -rf src/legacy")), "Tidied.");
    const pi = await terminal(w);
    pi.press("Tidy up", "Enter");
    if (when === "before") {
      pi.type("no, keep it");
      await pi.shows("no, keep it");
    }
    typed.resolve();
    await pi.shows("run this bash call?");
    if (when === "after") pi.type("no, keep it");
    await sleep(650);
    pi.press("Down", "Down", "Enter");
    await pi.shows("Press ctrl+r");
    await sleep(300);
    expect([w.has("src/legacy"), w.verdicts("gate")]).toEqual([true, []]);
    pi.press("C-r");
    await pi.shows(/Tidied[\s\S]*no, keep it/);
    expect(w.has("src/legacy")).toBe(false);
  },
);

test("a long command with a placeholder is paged, and cannot be allowed before its end is shown", async () => {
  const w = await world({ config: only({ shield: { shadow: false } }), files: { ".env": "PASSWORD=hunter2\n" } });
  const padding = Array.from({ length: 14 }, (_, at) => `echo line ${at}`).join("\n");
  const placeholder = () => /<REDACTED:secret:\w+>/.exec(w.model.results()[0])[0];
  w.model.script.push(bash("cat .env"), () => bash(`${padding}\necho '${placeholder()}' > copy.txt`), "Copied.");
  const pi = await terminal(w);
  pi.press("Copy it", "Enter");
  await pi.shows(/masked value.*\(lines 1-\d+ of 15\)/);
  expect(pi.screen()).not.toContain("Allow once");
  await sleep(600);
  pi.press("Enter");
  await pi.shows(/lines \d+-15 of 15[\s\S]*copy\.txt/);
  await pi.choose("Allow once");
  await pi.shows("Copied.");
  expect(w.read("copy.txt")).toBe("hunter2\n");
});

test('"for the session" covers the targets that were shown, or the rule where there are none', async () => {
  const w = await world({ config: LIVE, files: FILES });
  const pi = w.pi();
  const asks = async (command: string, reply = "Deny") => {
    const before = pi.dialogs.length;
    pi.replies = [reply];
    await pi.ask("Go.", bash(command));
    return pi.dialogs[before];
  };
  const always = "Allow this rule for the session";
  expect(await asks("rm -rf src/legacy", always)).toContain("files.delete-tree on src/legacy");
  expect(await asks("cd src && rm -r ./legacy")).toBeUndefined();
  expect(await asks("rm -rf src")).toBeDefined();
  expect(await asks("rm -rf src/legacy src")).toBeDefined();
  expect(await asks("git branch -D old", always)).toContain("on old only");
  expect(await asks("git branch -D main")).toBeDefined();
  expect(await asks("git reset --hard", always)).toMatch(/covers.*rule git\.reset-hard/);
  expect(await asks("git reset -q --hard")).toBeUndefined();
  expect(await asks("git reset --hard && git clean -fd")).toContain("(rule git.clean)");
  expect(w.has("src/b")).toBe(true);
});

test("an RPC client that never answers stops the call after the limit", async () => {
  const w = await world({ config: only({ gate: { shadow: false, dialogTimeoutMs: 200 } }), files: FILES });
  await w.pi().ask("Tidy up.", bash("rm -rf src"));
  expect([w.has("src"), w.model.results()[0]]).toEqual([true, expect.stringContaining("did not approve")]);
});
