import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { valueAt } from "../../src/policy/layers.ts";
import { effectiveConfig, loadConfig } from "../../src/policy/load.ts";
import { patternsOf, withoutSecrets } from "../../src/policy/patterns.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { saveSettings } from "../../src/policy/save.ts";
import { knownKeys } from "../../src/policy/shape.ts";
import { CHECKOUT, makeSandbox, writeFiles } from "../support/sandbox.ts";

function folder() {
  const sandbox = makeSandbox();
  onTestFinished(sandbox.remove);
  const userFile = join(sandbox.agentDir, "jev.json");
  const load = (user: unknown, { project = undefined, env = {} } = {}) => {
    sandbox.configure(user);
    if (project) sandbox.write({ ".pi/jev.json": project });
    const loaded = loadConfig({
      userFile,
      project: { file: join(sandbox.cwd, ".pi/jev.json"), trusted: () => true },
      env,
      home: sandbox.home,
    });
    return { ...loaded, config: effectiveConfig(loaded) };
  };
  return { ...sandbox, userFile, load };
}

test("defaults, preset, user, project and environment apply in that order", () => {
  const user = {
    preset: "strict",
    model: "user",
    modules: { gate: { onFailure: "confirm", timeoutMs: 1 }, shield: { timeoutMs: 1 } },
  };
  const project = { modules: { gate: { timeoutMs: 2 }, shield: { timeoutMs: 2 } } };
  const { config } = folder().load(user, {
    project,
    env: { PI_JEV_SHIELD_TIMEOUT_MS: "3", TYPESAFE_MODEL: "a", PI_JEV_MODEL: "b" },
  });
  expect(config).toMatchObject({
    model: "b",
    modules: {
      router: { timeoutMs: 2500 },
      gate: { allowBlock: true, onFailure: "confirm", timeoutMs: 2 },
      shield: { timeoutMs: 3 },
    },
  });
});

test("the example is valid, and gives the defaults", () => {
  const { config, errors, warnings } = folder().load(readFileSync(join(CHECKOUT, "examples/jev.json"), "utf8"));
  expect([errors, warnings]).toEqual([[], []]);
  expect({ ...config, $schema: undefined }).toEqual(resolveConfig());
});

test("every key of the earlier extension's config is known", () => {
  const sections = {
    "": "apiKeyEnv model baseUrl",
    "budget.": "maxRequestsPerSession maxTokensPerSession onBreach inputPricePerMTok outputPricePerMTok",
    "residency.": "enabled allowedModels allowedRepos",
    "redaction.": "patterns maxStateChars maxStateTokens",
    "telemetry.": "enabled dir logProbabilities logStateHash logStateContent traceWidget",
    "modules.router.":
      "confidenceFloor reasoningConfidenceFloor reasoningBumpScore reasoningDropScore clarifyThreshold readOnlyThreshold sensitiveThreshold skillRouting skillSuggestion skillsDirs thinkingBands tiers.cheap.provider tiers.standard.model tiers.strong.thinking",
    "modules.gate.":
      "allowBlock onFailure withoutUi confirmMode fastPath.enabled fastPath.block rules.enabled rules.maxRules rules.violationThreshold rules.files rules.onViolation skipTools skipCommands diskCache",
    "modules.gate.thresholds.":
      "blockUnverifiedCode blockBlastRadius blockReversible confirmIntentDrift confirmDriftBlastRadius confirmBlastRadius confirmIrreversibleBlastRadius confirmReversibleFloor confirmRegenerableThreshold confirmSecrets confirmExfiltration confirmInstallsSoftware confirmPrivilegedOrRemote confidenceFloor",
    "modules.shield.": "injectionThreshold secretThreshold personalDataThreshold deterministicInjection",
    "modules.prune.": "enabled shadow timeoutMs minLines relevanceThreshold",
    "modules.watchdog.": "everyNTurns minTurns loopThreshold falseDoneThreshold requireEvidence",
  };
  const earlier = Object.entries(sections).flatMap(([prefix, names]) => names.split(" ").map((name) => prefix + name));
  expect(knownKeys().map((path) => path.join("."))).toEqual(expect.arrayContaining(earlier));
});

test.each([
  ["TYPESAFE_DEFAULT_MODEL", "jev-1.13.0", "model", "jev-1.13.0"],
  ["PI_JEV_OFF", "YES", "enabled", false],
  ["PI_JEV_GATE_SHADOW", "0", "modules.gate.shadow", false],
  ["PI_JEV_MAX_REQUESTS", " 7 ", "budget.maxRequestsPerSession", 7],
  ["PI_JEV_GATE_RULES_ENABLED", "on", "modules.gate.rules.enabled", true],
  ["PI_JEV_PRESET", "Guard", "modules.shield.shadow", false],
])("%s=%s sets %s", (name, text, key, value) => {
  expect(valueAt(folder().load({}, { env: { [name]: text } }).config, key.split("."))).toBe(value);
});

test.each([
  ["a BOM", '\uFEFF{"preset": "guard"}'],
  ["CRLF and blank lines", '\r\n{\r\n\r\n"preset": "guard"\r\n}\r\n'],
  ["comments and a trailing comma", '// Mine\n{ /* on */ "preset": "guard", }'],
  ["another letter case", '{"Preset": "GUARD"}'],
])("a file with %s reads like a clean one", (_, text) => {
  const { config, errors, warnings } = folder().load(text);
  expect([config, errors, warnings]).toEqual([resolveConfig({ preset: "guard" }), [], []]);
});

describe("a fault", () => {
  test.each([
    ['{"preset": "gaurd"}', /jev\.json:1: preset .*Write "guard"/],
    ['{\n"preset": "guard"\n"model": "x"}', /jev\.json:3: .*comma/],
    ['{"preset": "guard", "preset": "full"}', /preset .*twice/],
    ["[]", /object/],
    ["[".repeat(100_000), /nests/],
    [Buffer.from('\uFEFF{"preset": "guard"}', "utf16le"), /UTF-8/],
  ])("in the user's file is named, and leaves the gate and the shield live (%#)", (text, message) => {
    const { errors, config } = folder().load(text);
    expect(errors).toEqual([expect.stringMatching(message)]);
    expect(config.modules).toMatchObject({ gate: { shadow: false }, shield: { shadow: false } });
  });

  test.each([
    [{ modules: { shield: { secretThreshold: 60 } } }, /secretThreshold .* 1/, {}],
    [{ modules: { gate: 3 } }, /modules\.gate .*object/, {}],
    [
      { modules: { gate: { skipTools: ["read", 7] } } },
      /skipTools\.1 .*text/,
      { modules: { gate: { skipTools: ["read"] } } },
    ],
    [{ baseUrl: "localhost:8080" }, /nothing is sent/, { providers: [] }],
    [{ residency: { enabled: "yes" } }, /nothing is sent/, { providers: [] }],
    [{ redaction: { patterns: { strict: true } } }, /patterns must be/, { providers: [] }],
    [
      { redaction: { patterns: { custom: ["(", "a"] } } },
      /pattern 1 /,
      { providers: [], redaction: { patterns: { custom: ["a"] } } },
    ],
    [
      { redaction: { patterns: "gone.json" } },
      /gone\.json/,
      { providers: [], redaction: { patterns: { custom: [] } } },
    ],
  ])("in %j costs only that setting, and never starts sending", (settings, message, left) => {
    const { errors, config } = folder().load({ preset: "strict", ...settings });
    expect([errors, config]).toEqual([[expect.stringMatching(message)], resolveConfig({ preset: "strict" }, left)]);
  });

  test("in a project's file costs the user's settings nothing", () => {
    const { errors, config } = folder().load({ preset: "guard" }, { project: '{"preset": 3}' });
    expect([errors.length, config]).toEqual([1, resolveConfig({ preset: "guard" })]);
  });

  test("in a variable is named", () => {
    expect(folder().load({}, { env: { PI_JEV_OFF: "maybe" } }).errors[0]).toMatch(/^PI_JEV_OFF .*true/);
  });

  test("never repeats a key that was pasted in by mistake", () => {
    expect(folder().load({ apiKeyEnv: "sk-pasted-here" }).errors).toEqual([expect.not.stringContaining("pasted-here")]);
  });

  test("is never thrown, whatever the file holds", () => {
    const { load } = folder();
    const setting = fc.tuple(fc.constantFrom(...knownKeys()), fc.jsonValue({ maxDepth: 2 }));
    const nested = setting.map(([path, value]) =>
      JSON.stringify(path.reduceRight((inner, key) => ({ [key]: inner }), value)),
    );
    return fc.assert(
      fc.property(fc.oneof(nested, fc.json(), fc.string({ unit: "binary" })), (text) => {
        expect(load(text).config.modules.gate.timeoutMs).toBeGreaterThan(0);
      }),
      { seed: 1, numRuns: 600 },
    );
  });
});

test("an unknown key gets the nearest known one", () => {
  const { warnings, errors } = folder().load({ modules: { gate: { timeoutMS_: 5 } }, onBreach: "warn" });
  expect(errors).toEqual([]);
  expect(warnings).toEqual([
    expect.stringContaining("modules.gate.timeoutMs?"),
    expect.stringContaining("budget.onBreach?"),
  ]);
});

test("a project cannot set an endpoint, a key source or a path to write to, nor undo residency", () => {
  const project = {
    baseUrl: "http://127.0.0.1:1",
    apiKeyEnv: "OTHER",
    telemetry: { dir: "logs" },
    residency: { enabled: false },
  };
  const { config, warnings } = folder().load({ residency: { enabled: true } }, { project });
  expect([config, warnings.length]).toEqual([resolveConfig({ residency: { enabled: true } }), 4]);
});

test.each([
  [{ preset: "observe" }, /gate\.shadow is true.*shield\.shadow is true/],
  [{ modules: { gate: { disabledRules: ["git.clean"] } } }, /disabledRules is \["git.clean"\]/],
  [{ modules: { gate: { customRules: [{ outcome: "allow", pattern: "rm *" }] } } }, /customRules/],
  [{ modules: { gate: { thresholds: { confirmUnasked: 1, blockReversible: 0 } } } }, /confirmUnasked.*blockReversible/],
  [{ modules: { shield: { onInjection: "warn" } } }, /onInjection is "warn"/],
  [{ redaction: { patterns: "default" } }, /redaction.patterns/],
  [{ preset: "strict", modules: { gate: { thresholds: { confirmSecrets: 0.1 } }, prune: { enabled: false } } }, /^$/],
])("what the project's file %j loosens is named", (project, words) => {
  const { loosened = "" } = folder().load({ preset: "guard", redaction: { patterns: "strict" } }, { project });
  expect(loosened).toMatch(words);
});

test("custom patterns come from a file beside the config, and are kept out of the log", () => {
  const { load, agentDir } = folder();
  writeFiles(agentDir, { "patterns.json": '\uFEFF["acme-[0-9]{8}", // ours\r\n]' });
  const { config } = load({ redaction: { patterns: "patterns.json" } });
  expect(patternsOf(config).custom).toEqual(["acme-[0-9]{8}"]);
  expect(JSON.stringify(withoutSecrets(config))).not.toContain("acme");
});

test("saving keeps comments and letter case, and refuses a broken file", () => {
  const { configure, userFile } = folder();
  configure('// Top\n{\n  "Preset": "observe", // why\n}\n');
  saveSettings(userFile, [[["preset"], "guard"]]);
  expect(readFileSync(userFile, "utf8")).toBe('// Top\n{\n  "Preset": "guard", // why\n}\n');
  configure("{ broken");
  expect(() => saveSettings(userFile, [[["preset"], "guard"]])).toThrow(/not valid JSON/);
  expect(readFileSync(userFile, "utf8")).toBe("{ broken");
});
