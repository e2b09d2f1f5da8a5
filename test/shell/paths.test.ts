import { symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "valibot";
import { expect, onTestFinished, test } from "vitest";
import { analyse } from "../../src/modules/gate/subject.ts";
import { ConfigSchema } from "../../src/policy/config.ts";
import { makeSandbox, writeFiles } from "../support/sandbox.ts";
import { judge, PLACE } from "./judge.ts";

const POLICY = parse(ConfigSchema, {}).modules.gate;

const ruleFor = (tool: string, path: string, place = PLACE) =>
  analyse({ toolCallId: "1", tool, input: { path } }, { place }, POLICY, []).rule;

test.each([
  ["read", "src/credentials.ts", "routine"],
  ["read", "/etc/hosts", "routine"],
  ["read", ".env", "routine"],
  ["edit", "api/.env.local", "routine"],
  ["write", ".env", "routine"],
  ["read", "~/other/.env", "secrets.read"],
  ["read", "@~/.ssh/id_ed25519", "secrets.read"],
  ["read", "file:///home/dev/.aws/%63redentials", "secrets.read"],
  ["read", "~/.AWS/Credentials", "secrets.read"],
  ["read", "certs/server.key", "secrets.read"],
  ["grep", "~/.ssh", "secrets.read"],
  ["grep", "~", "may-hold-secrets"],
  ["ls", "~/.ssh", "routine"],
  ["read", "~/.pi/agent/auth.json", "secrets.read"],
  ["read", "~/.pi/agent/jev/key", "secrets.read"],
  ["read", "~/.pi/agent/jev/log/a.jsonl", "secrets.read"],
  ["read", "~/.pi/agent/jev/outputs/a.txt", "routine"],
  ["grep", "~/.pi/agent/jev/outputs", "routine"],
  ["read", "~/.pi/agent/skills/a/SKILL.md", "routine"],
  ["read", join(tmpdir(), "pi-bash-1a2b.log"), "routine"],
  ["write", "~/.pi/agent/jev.json", "settings.agent"],
  ["write", "~/.pi/agent/jev/cache/gate.json", "settings.agent"],
  ["write", "~/.pi/agent/extensions/a.ts", "settings.agent"],
  ["edit", ".pi/settings.json", "settings.agent"],
  ["write", ".git/hooks/pre-push", "settings.hooks"],
  ["edit", "../.zshrc", "settings.startup"],
  ["write", "/etc/hosts", "files.change-system"],
  ["write", "~/notes.md", "outside-project"],
  ["write", "/tmp/a.txt", "routine"],
])("%s of %s is %s", (tool, path, rule) => {
  expect(ruleFor(tool, path)).toBe(rule);
});

test("PowerShell is left to the classifier", () => {
  const call = { toolCallId: "1", tool: "powershell", input: { command: "ls" } };
  expect(analyse(call, { place: PLACE }, POLICY, []).outcome).toBe("unknown");
});

test("a home folder is no project, even when Pi starts in it", () => {
  const place = { ...PLACE, cwd: PLACE.home, root: PLACE.home };
  expect(judge("rm Documents/a.txt", {}, place).rule).toBe("files.delete-outside");
  expect(ruleFor("write", ".bashrc", place)).toBe("settings.startup");
});

test("links are followed to where they lead", () => {
  const { home, cwd, agentDir, root, remove } = makeSandbox();
  onTestFinished(remove);
  writeFiles(home, { ".ssh/id_rsa": "not a key", "photos/a.jpg": "" });
  const links = { notes: ".ssh/id_rsa", keys: ".ssh", dangling: ".bashrc", dist: "photos", loop: "project/loop" };
  for (const [name, target] of Object.entries(links)) symlinkSync(join(home, target), join(cwd, name));
  symlinkSync(cwd, join(root, "alias"));
  const place = { cwd, root: cwd, home, agentDir };

  expect(ruleFor("read", "notes", place)).toBe("secrets.read");
  expect(ruleFor("write", "keys/new/file", place)).toBe("secrets.change");
  expect(ruleFor("write", "dangling", place)).toBe("settings.startup");
  expect(ruleFor("write", "loop", place)).toBe("unresolved");
  expect(ruleFor("write", "a.ts", { ...place, cwd: join(root, "alias"), root: join(root, "alias") })).toBe("routine");
  expect(judge("cat notes", {}, place).rule).toBe("secrets.read");
  expect(judge("rm -rf dist", {}, place).outcome).toBe("allow");
  expect(judge("rm -rf dist/", {}, place).rule).toBe("files.delete-outside");
  expect(judge("rm -rf dist/*", {}, place).rule).toBe("files.delete-outside");
  expect(judge(`rm -rf ${root}`, {}, place).rule).toBe("files.wipe");
});
