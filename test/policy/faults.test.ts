import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { settingsOf } from "../../src/policy/layers.ts";
import { effectiveConfig, loadConfig } from "../../src/policy/load.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { leafKeys, mayProjectSet } from "../../src/policy/shape.ts";
import { CHECKOUT, makeSandbox } from "../support/sandbox.ts";

function load(user: unknown, project: unknown = {}) {
  const sandbox = makeSandbox();
  onTestFinished(sandbox.remove);
  sandbox.configure(user);
  sandbox.write({ ".pi/jev.json": project });
  const loaded = loadConfig({
    userFile: join(sandbox.agentDir, "jev.json"),
    project: { file: join(sandbox.cwd, ".pi/jev.json"), trusted: () => true },
    env: {},
    home: sandbox.home,
  });
  return { ...loaded, config: effectiveConfig(loaded) };
}

const gate = (settings: object) => ({ modules: { gate: settings } });
const rules = (...customRules: object[]) => gate({ customRules });
const DEPLOY = { pattern: "deploy", outcome: "block" };
const LOCAL = { baseUrl: "http://127.0.0.1:9" };

test.each([
  [rules({ ...DEPLOY, reason: 5 }), rules(DEPLOY), /customRules\.0\.reason .*text/],
  [rules({ ...DEPLOY, id: "" }), rules(DEPLOY), /customRules\.0\.id .*text/],
  [rules({ outcome: "block" }, DEPLOY), rules(DEPLOY), /customRules\.0\.pattern is missing/],
  [rules({ ...DEPLOY, pattern: 5 }, DEPLOY), rules(DEPLOY), /all of modules\.gate\.customRules\.0,/],
  [{ tools: [1], ...rules(DEPLOY) }, rules(DEPLOY), /tools .*object/],
  [gate({ skipCommands: ["make", 5] }), gate({ skipCommands: ["make"] }), /skipCommands\.1 .*text/],
  [{ providers: [{ ...LOCAL, timeoutMs: "2s" }] }, { providers: [LOCAL] }, /Write 2000/],
  // Without its address, this provider would be TypeSafe.
  [{ providers: [{ baseUrl: "localhost" }, LOCAL] }, { providers: [LOCAL] }, /all of providers\.0,/],
  [
    { redaction: { patterns: { custom: ["acme", 5] } } },
    { redaction: { patterns: { custom: ["acme"] } }, providers: [] },
    /nothing is sent/,
  ],
])("a fault in %j costs the least that holds it", (given, left, message) => {
  const { config, errors } = load(given);
  expect([config, errors]).toEqual([resolveConfig(left), [expect.stringMatching(message)]]);
});

const twice = (first: object, second: object) =>
  `${JSON.stringify(first).slice(0, -1)},${JSON.stringify(second).slice(1)}`;
const MAKE = { pattern: "make", outcome: "confirm" };

test.each([
  [{ preset: "strict" }, { preset: "strict" }, { preset: "strict" }],
  [{ preset: "strict" }, { preset: "observe" }, { preset: "strict" }],
  [{ preset: "strict" }, { Preset: 5 }, { preset: "strict" }],
  [
    rules(DEPLOY),
    { modules: { shield: { shadow: false } } },
    { modules: { gate: { customRules: [DEPLOY] }, shield: { shadow: false } } },
  ],
  [rules(DEPLOY), rules(MAKE), rules(DEPLOY, MAKE)],
  [gate({ shadow: false }), gate({ shadow: true, timeoutMs: 5 }), gate({ shadow: false, timeoutMs: 5 })],
  [{ model: "a" }, { model: "b", preset: "full" }, { preset: "full" }],
  [LOCAL, { baseUrl: "http://127.0.0.1:8" }, { providers: [] }],
])("%j and then %j in one file give %j", (first, second, left) => {
  const { config, errors } = load(twice(first, second));
  expect(config).toEqual(resolveConfig(left));
  expect(errors.join("\n")).toMatch(/jev\.json:1: \w+ is set twice/);
});

const on = (enabled: boolean) => ({ tools: { enabled }, modules: { watchdog: { enabled }, router: { enabled } } });

test.each([
  [on(false), on(true), /tools\.enabled is true.*router\.enabled is true.*watchdog\.enabled is true/],
  [{ enabled: false }, { enabled: true }, /enabled is true/],
  [gate({ classify: "off" }), gate({ classify: "all" }), /classify is "all"/],
  [{}, gate({ rules: { enabled: true } }), /rules\.enabled is true/],
  [{ modules: { shield: { scope: "external" } } }, { modules: { shield: { scope: "all" } } }, /scope is "all"/],
  [{ tools: { exclude: ["jev_ask"] } }, { tools: { exclude: [] } }, /tools\.exclude/],
  [{}, { telemetry: { enabled: false } }, /telemetry\.enabled is false/],
  [{}, { telemetry: { logStateContent: true } }, /logStateContent is true/],
  [on(true), on(false), /^$/],
])("over the user's %j, the project's %j is named", (user, project, words) => {
  expect(load(user, project).loosened ?? "").toMatch(words);
});

test("a project adds to the user's protected paths, and cannot name a receiver", () => {
  const project = { ...gate({ protectedPaths: ["b"] }), telemetry: { otlp: { endpoint: LOCAL.baseUrl } } };
  const { config, warnings } = load(gate({ protectedPaths: ["a"] }), project);
  expect(config).toEqual(resolveConfig(gate({ protectedPaths: ["a", "b"] })));
  expect(warnings).toEqual([expect.stringContaining("telemetry.otlp.endpoint is ignored")]);
});

test("a project may set every key that it could in the first release, and no key that is not listed", () => {
  const [header = ""] = readFileSync(join(CHECKOUT, "test/golden/log-format-1.jsonl"), "utf8").split("\n");
  const released = settingsOf(JSON.parse(header).config).map(([path]) => path.join("."));
  const usersOwn = /^(baseUrl|apiKeyEnv|providers|telemetry\.(dir|retentionDays))$/;
  expect(released.length).toBeGreaterThan(100);
  expect(released.filter((key) => !mayProjectSet(key) && !usersOwn.test(key))).toEqual([]);
  expect(mayProjectSet("modules.gate.somethingNew")).toBe(false);
  const reserved = leafKeys()
    .map((path) => path.join("."))
    .filter((key) => !mayProjectSet(key));
  expect(reserved).toEqual(expect.arrayContaining(["baseUrl", "providers", "telemetry.dir", "managed.unlocked"]));
});
