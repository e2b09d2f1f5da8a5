import { expect, onTestFinished, test } from "vitest";
import { runCommand } from "../support/processes.ts";
import { makeSandbox } from "../support/sandbox.ts";

const RULES = {
  modules: {
    gate: { protectedPaths: ["db"], customRules: [{ id: "team.deploy", outcome: "block", pattern: "frobnicate" }] },
  },
};

function cli(files: Record<string, unknown>, user: unknown = {}) {
  const sandbox = makeSandbox();
  onTestFinished(sandbox.remove);
  sandbox.write(files);
  sandbox.configure(user);
  sandbox.env.PI_JEV_MODEL = "pinned";
  return (...args: string[]) => runCommand(args, sandbox);
}

test("a file whose name ends in policy.json is validated as a policy", async () => {
  const run = cli({ "team-policy.json": { ...RULES, managed: { unlocked: ["modules.gate.customRules"] } } });
  expect(await run("config", "team-policy.json")).toMatchObject({ code: 0, stderr: "" });
});

test("config names the source of each setting, and shows no custom pattern", async () => {
  const user = { preset: "guard", redaction: { patterns: { custom: ["acme-secret"] } } };
  const run = cli({ ".pi/jev.json": RULES, "policy.json": { modules: { watchdog: { shadow: false } } } }, user);
  const { code, stdout } = await run("config", "--json", "--project", "--policy", "policy.json");
  const sources = Object.fromEntries(JSON.parse(stdout).settings.map(({ key, source }) => [key, source]));
  expect(sources).toMatchObject({
    preset: "user",
    model: "PI_JEV_MODEL",
    "breaker.outages": "default",
    "modules.gate.shadow": "preset guard",
    "modules.gate.customRules": "project",
    "modules.watchdog.shadow": "managed",
  });
  expect(stdout).not.toContain("acme-secret");
  expect(code).toBe(0);
});

test.each([
  ["a.json", RULES, 0, /^$/],
  ["a.json", { presett: "guard" }, 1, /\bpreset\b/],
  ["a.json", { model: 1, enabled: 2 }, 2, /model .*text.*\n.*enabled /],
  ["a.json", { modules: { gate: { disabledRules: ["git.claen"] } } }, 1, /"git\.clean"/],
  [".pi/jev.json", { baseUrl: "http://127.0.0.1:9" }, 1, /baseUrl is ignored/],
  ["policy.json", { managed: { unlocked: ["modules.gate"] } }, 0, /^$/],
  ["policy.json", { presett: "guard" }, 2, /strict/],
])("config validates %s holding %j", async (file, content, code, message) => {
  expect(await cli({ [file]: content }, "{ broken")("config", file)).toMatchObject({
    code,
    stderr: expect.stringMatching(message),
  });
});

test("check reads a project's file and a policy only on request", async () => {
  const run = cli({ ".pi/jev.json": RULES, "policy.json": RULES });
  const outcome = async (...flags: string[]) =>
    JSON.parse((await run("check", "--json", ...flags, "frobnicate now")).stdout).outcome;
  expect(await outcome()).toBe("unknown");
  expect(await outcome("--project", ".pi/jev.json")).toBe("block");
  expect(await outcome("--policy", "policy.json")).toBe("block");
  expect((await run("check", "--project", "--json", "touch db/a.sql")).stdout).toContain('"rule":"orders.');
  expect(await run("check", "--policy", "gone.json", "ls")).toMatchObject({ code: 2, stdout: "" });
});
