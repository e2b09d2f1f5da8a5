import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { terminal } from "../support/terminal.ts";
import { bash, world } from "../support/world.ts";

test("the first start in a terminal asks once, saves the answer and puts it in force", async () => {
  const w = await world();
  const pi = await terminal(w);
  await pi.shows(/undo.*gate.*shield.* on\b/);
  await pi.choose("Shadow only");
  await pi.shows(/nothing.*enforced[\s\S]*~\/\.pi\/agent\/jev\.json[\s\S]*jev shadow/);
  expect(JSON.parse(readFileSync(join(w.agentDir, "jev.json"), "utf8"))).toMatchObject({ preset: "observe" });
});

test("with no answer, or no terminal, it protects and says so, and nothing is saved", async () => {
  const w = await world();
  const { stderr } = await w.print("Ship it.", bash("git push --force nowhere main"), "ok");
  expect(stderr).toMatch(/live: gate, shield, undo\.[\s\S]*preset observe --save/);
  expect(w.model.results()).toEqual([expect.stringContaining("did not run")]);
  const pi = await terminal(w);
  await pi.shows("Shadow only");
  pi.press("Escape");
  await expect.poll(pi.screen).not.toContain("Shadow only");
  expect(existsSync(join(w.agentDir, "jev.json"))).toBe(false);
});

test.each([
  [{ preset: "observe" }, "nothing is enforced"],
  [{ modules: { gate: { shadow: true } } }, "live: shield, undo."],
])("%j holds against the default", async (config, said) => {
  const w = await world({ config, files: { "drafts/plan.md": "plan" } });
  expect((await w.print("Tidy up", bash("rm -rf drafts"), "ok")).stderr).toContain(said);
  expect(w.has("drafts")).toBe(false);
});

test("with no provider, /jev and its trace tell what happened, and help fits 80 columns", async () => {
  const w = await world({ config: { preset: "full" } });
  const pi = w.pi();
  pi.replies.push("Deny");
  await pi.ask("Ship it.", bash("git push --force nowhere main"), bash("frobnicate now"));
  expect((await pi.send("get_state")).model.provider).toBe("scripted");

  const status = await pi.command("/jev");
  expect(status).toMatch(/1 call stopped\n +1 call ran unjudged/);
  expect(status).not.toMatch(/usage|requests/);
  const trace = await pi.command("/jev trace");
  expect(trace).toMatch(/denied.*\n +git push --force nowhere main/);
  expect(trace).toMatch(/unjudged\n +frobnicate now/);
  expect(trace).toMatch(/Not listed: \d+ decisions?/);
  expect(await pi.command("/jev explain gate")).toContain("> frobnicate now");

  await pi.command("/jev shadow gate");
  expect(await pi.command("/jev live gate")).toContain("gate live");
  expect((await pi.command("/jev help all")).split("\n").filter((line) => line.length > 78)).toEqual([]);
});

test("explain leaves out what says only that there is no provider", async () => {
  const w = await world({ config: { preset: "guard" } });
  const pi = w.pi();
  pi.replies.push("Deny");
  await pi.ask("Ship it.", bash("git push --force nowhere main"));
  const explained = await pi.command("/jev explain");
  expect(explained).toMatch(/> git push --force nowhere main\n +why +It /);
  expect(explained).not.toContain("no provider");
  expect(await pi.command("/jev explain router")).toContain("no provider");
});

test("a dialog speaks in sentences, and explain has the numbers", async () => {
  const w = await world({ config: { preset: "guard" }, provider: true });
  w.standIn.answers = () => ({ needs_approval: 0.8, harm: "loss" });
  const pi = w.pi();
  pi.replies.push("Deny");
  await pi.ask("Ship it.", bash("frobnicate now"));
  expect(pi.dialogs).toEqual([expect.stringContaining("destroy")]);
  expect(pi.dialogs[0]).not.toContain("0.8");
  expect(await pi.command("/jev explain gate")).toContain("needs_approval 0.8 > 0.5");
});

test("at 80 columns a long row wraps under its own column, and help says how to remove pi-jev", async () => {
  const w = await world();
  w.configure({
    preset: "guard",
    providers: [{ name: "own", baseUrl: w.standIn.url, apiKeyEnv: "A_KEY_THAT_IS_UNSET" }],
  });
  const pi = await terminal(w);
  pi.type("/jev status");
  pi.press("Enter");
  await pi.shows(/\n {3}provider {2}own: .*\n {13}\S.*\n {3}log +~\/\.pi\/agent\/jev\/log/);
  expect(pi.screen()).not.toMatch(/\[Extensions\]\s+pi\n/);
  pi.type("/jev help");
  pi.press("Enter");
  await pi.shows(/pi remove[\s\S]*jev\.json/);
});

test("/jev counts an ordinary change as one that can be undone", async () => {
  const w = await world({ config: { preset: "guard" } });
  const pi = w.pi();
  await pi.ask("Write it down.", bash("echo note > notes.txt"), bash("ls"));
  await expect.poll(() => pi.command("/jev"), { timeout: 30_000 }).toMatch(/\n +1 call .*undone\nSettings/);
});
