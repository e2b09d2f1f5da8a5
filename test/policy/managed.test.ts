import { symlinkSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { type Config, type Layer, modeOf, pruneModeOf } from "../../src/policy/config.ts";
import { layerOf, valueAt } from "../../src/policy/layers.ts";
import { effectiveConfig, loadConfig } from "../../src/policy/load.ts";
import { patternsOf } from "../../src/policy/patterns.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { chainOf } from "../../src/policy/providers.ts";
import { mayPickModel, maySendFrom } from "../../src/policy/residency.ts";
import { analyseCommand } from "../../src/shell/index.ts";
import { makeSandbox, writeFiles } from "../support/sandbox.ts";

function machine() {
  const sandbox = makeSandbox();
  onTestFinished(sandbox.remove);
  const { home, cwd, agentDir } = sandbox;
  const policyFile = join(home, "policy.json");
  const load = (policy: unknown, user: unknown = {}, { project = {}, env = {}, session = {} } = {}) => {
    if (policy !== undefined) writeFiles(home, { "policy.json": policy });
    sandbox.configure(user);
    sandbox.write({ ".pi/jev.json": project });
    const loaded = loadConfig({
      policyFile,
      userFile: join(agentDir, "jev.json"),
      project: { file: join(cwd, ".pi/jev.json"), trusted: () => true },
      env,
      home,
    });
    return { ...loaded, config: effectiveConfig(loaded, session) };
  };
  return { load, policyFile, place: { cwd, root: cwd, home, agentDir } };
}

const gate = (settings: object): Layer => ({ modules: { gate: settings } });
const DEPLOY = { id: "team.deploy", outcome: "block", pattern: "deploy" };
const OURS = { kind: "systemone", baseUrl: "http://127.0.0.1:9/ours" };
const THEIRS = { kind: "systemone", baseUrl: "http://127.0.0.1:9/theirs" };

/** Values on both sides of the policy's. */
const CHOICES: Record<string, unknown[]> = {
  enabled: [true, false],
  preset: ["observe", "guard", "full", "strict"],
  baseUrl: [THEIRS.baseUrl],
  providers: [[], [THEIRS], [THEIRS, OURS], [{ kind: "systemone" }]],
  "residency.enabled": [true, false],
  "residency.allowedRepos": [[], ["secret"], ["open", "secret"], ["/"]],
  "residency.allowedModels": [[], ["other"], ["ours", "other"]],
  "redaction.patterns": ["default", "strict", { custom: ["mine"], strict: false }],
  "telemetry.enabled": [true, false],
  "telemetry.otlp.endpoint": [THEIRS.baseUrl],
  "unattended.exitCode": [0, 9],
  "managed.unlocked": [["modules"], ["enabled"]],
  "managed.hash": ["forged"],
  "tools.enabled": [true, false],
  "modules.gate.enabled": [true, false],
  "modules.gate.shadow": [true, false],
  "modules.gate.allowBlock": [true, false],
  "modules.gate.fastPath.enabled": [true, false],
  "modules.gate.fastPath.block": [true, false],
  "modules.gate.classify": ["off", "unknown", "all"],
  "modules.gate.onFailure": ["allow", "confirm", "deny"],
  "modules.gate.withoutUi": ["deny", "allow-with-log"],
  "modules.gate.disabledRules": [["git.clean"], ["team.deploy"]],
  "modules.gate.rememberChoices": [true],
  "modules.gate.outsideOrigin": ["off"],
  "modules.gate.promptOrders": [false],
  "modules.gate.whenUndoable": ["run"],
  "modules.gate.declaredTools": [[{ tool: "*", harmless: true }]],
  "modules.gate.skipTools": [[], ["bash"]],
  "modules.gate.skipCommands": [["frobnicate"]],
  "modules.gate.protectedPaths": [[], ["mine"]],
  "modules.gate.customRules": [[], [{ ...DEPLOY, outcome: "allow" }], [{ outcome: "allow", pattern: "git clean *" }]],
  "modules.gate.thresholds.confirmUnasked": [0.1, 1],
  "modules.gate.thresholds.confidenceFloor": [0, 0.9],
  "modules.shield.enabled": [true, false],
  "modules.shield.shadow": [true, false],
  "modules.shield.onInjection": ["warn"],
  "modules.shield.onFailure": ["pass", "warn", "withhold"],
  "modules.shield.deterministicInjection": [false],
  "modules.undo.enabled": [false],
  "modules.undo.shadow": [true],
  "modules.undo.maxFileMb": [0, 100],
  "modules.prune.enabled": [false],
  "modules.prune.trim.shadow": [true],
  "modules.prune.context.enabled": [false],
};

test("no combination of lower layers loosens the managed policy", () => {
  const { load, place } = machine();
  const policy = {
    preset: "guard",
    providers: [OURS],
    residency: { enabled: true, allowedRepos: ["open"], allowedModels: ["ours"] },
    redaction: { patterns: { custom: ["acme-\\d+"], strict: true } },
    telemetry: { enabled: true, otlp: { endpoint: OURS.baseUrl } },
    unattended: { exitCode: 3 },
    tools: { enabled: false },
    modules: {
      gate: { customRules: [DEPLOY], protectedPaths: ["migrations"], thresholds: { confidenceFloor: 0.5 } },
      shield: { onFailure: "warn" },
      prune: { shadow: false },
    },
  };
  const { hash } = load(policy).config.managed;
  const setting = fc
    .constantFrom(...Object.entries(CHOICES))
    .chain(([key, values]) => fc.tuple(fc.constant(key.split(".")), fc.constantFrom(...values)));
  const layer = fc.array(setting, { maxLength: 12, size: "max" }).map(layerOf);
  const file = fc.oneof({ arbitrary: layer, weight: 9 }, fc.constantFrom("{ broken", '{"preset": 1, "enabled": 1}'));
  const env = fc.dictionary(
    fc.constantFrom("PI_JEV_OFF", "PI_JEV_PRESET", "PI_JEV_GATE_SHADOW", "PI_JEV_SHIELD_ENABLED", "PI_JEV_BASE_URL"),
    fc.constantFrom("0", "1", "observe", THEIRS.baseUrl),
  );

  // Each check asks what the config does, and none uses the orders by which the floor is applied.
  const check = (config: Config): void => {
    const { gate, shield } = config.modules;
    const modes = [modeOf(config, "gate"), modeOf(config, "shield"), pruneModeOf(config, "trim")];
    expect([...modes, pruneModeOf(config, "context")]).toEqual(["live", "live", "live", "live"]);
    const outcomes = ["deploy", "git clean -xfd", "frobnicate"].map(
      (line) => analyseCommand(line, place, gate).outcome,
    );
    expect(outcomes).toEqual(["block", "confirm", "unknown"]);
    expect(gate).toMatchObject({ allowBlock: true, fastPath: { enabled: true, block: true }, withoutUi: "deny" });
    expect(gate).toMatchObject({ rememberChoices: false, outsideOrigin: "ask", promptOrders: true, declaredTools: [] });
    expect([modeOf(config, "undo"), config.modules.undo.maxFileMb >= 50]).toEqual(["live", true]);
    expect(gate.whenUndoable).toBe("ask");
    expect(gate.protectedPaths).toContain("migrations");
    expect(gate.skipTools).not.toContain("bash");
    expect(["confirm", "deny"]).toContain(gate.onFailure);
    expect(gate.classify).not.toBe("off");
    expect(gate.thresholds.confirmUnasked).toBeLessThanOrEqual(0.5);
    expect(gate.thresholds.confidenceFloor).toBeGreaterThanOrEqual(0.5);
    expect(shield).toMatchObject({ onInjection: "withhold", deterministicInjection: true });
    expect(shield.onFailure).not.toBe("pass");
    expect(chainOf(config).filter(({ baseUrl }) => baseUrl !== OURS.baseUrl)).toEqual([]);
    expect(maySendFrom(config, { ...place, cwd: "/secret", root: "/secret" })).toBe(false);
    expect(mayPickModel(config, "any", "other")).toBe(false);
    expect(patternsOf(config)).toEqual({ strict: true, custom: expect.arrayContaining(["acme-\\d+"]) });
    expect(config).toMatchObject({ telemetry: policy.telemetry, tools: policy.tools, managed: { hash } });
    expect(config.unattended.exitCode).toBeGreaterThan(0);
  };
  return fc.assert(
    fc.property(file, file, env, layer, (user, project, variables, session) =>
      check(load(undefined, user, { project, env: variables, session }).config),
    ),
    { seed: 1, numRuns: 300 },
  );
});

test("a lower layer can tighten it, and hears nothing of that", () => {
  const mine = { outcome: "confirm", pattern: "make *" };
  const user = { preset: "strict", providers: [], ...gate({ customRules: [mine], protectedPaths: ["mine"] }) };
  const policy = { preset: "guard", providers: [OURS], ...gate({ customRules: [DEPLOY], protectedPaths: ["db"] }) };
  const { config, warnings } = machine().load(policy, user);
  expect(warnings).toEqual([]);
  expect(config).toMatchObject({
    preset: "strict",
    providers: [],
    ...gate({ onFailure: "deny", customRules: [DEPLOY, mine], protectedPaths: ["db", "mine"] }),
  });
});

test("each source that tries to loosen it is named, with what holds", () => {
  const more = { project: gate({ disabledRules: ["git.clean"] }), env: { PI_JEV_OFF: "1" } };
  const { warnings, loosened, config } = machine().load({ preset: "guard" }, { preset: "observe" }, more);
  expect(warnings).toEqual([
    expect.stringMatching(/agent.jev\.json .*policy\.json.*modules\.gate\.shadow is false/),
    expect.stringMatching(/\.pi.jev\.json .*disabledRules is \[\]/),
    expect.stringMatching(/variable .*enabled is true/),
  ]);
  expect([loosened, config.preset]).toEqual([undefined, "guard"]);
});

test("a user's preset is named only where it is below the policy's", () => {
  const { load } = machine();
  expect(load({ preset: "guard", ...gate({ customRules: [DEPLOY] }) }, { preset: "guard" }).warnings).toEqual([]);
  expect(load({ preset: "full" }, { preset: "guard" }).warnings).toEqual([expect.stringContaining("router.shadow")]);
});

test("what it does not speak of, or unlocks, stays the user's, and its own rules still hold", () => {
  const mine = { outcome: "allow", pattern: "make *" };
  const policy = { ...gate({ customRules: [DEPLOY] }), managed: { unlocked: ["modules.gate.customRules"] } };
  const user = { modules: { gate: { customRules: [mine] }, shield: { enabled: false } } };
  const { config, warnings } = machine().load(policy, user);
  expect([config.modules.gate.customRules, modeOf(config, "shield"), warnings]).toEqual([[DEPLOY, mine], "off", []]);
});

test("its own looser values apply, and a policy in trial leaves the gate in shadow", () => {
  const { load } = machine();
  const settings = { onFailure: "confirm", disabledRules: ["git.clean"] };
  expect(load({ preset: "strict", ...gate(settings) }).config.modules.gate).toMatchObject(settings);
  expect(modeOf(load({ preset: "observe", ...gate({ customRules: [DEPLOY] }) }).config, "gate")).toBe("shadow");
});

test("a policy that names only baseUrl is not got round by a list of providers", () => {
  const { config } = machine().load({ baseUrl: OURS.baseUrl }, { providers: [THEIRS] });
  expect(chainOf(config).map(({ baseUrl }) => baseUrl)).toEqual([OURS.baseUrl]);
});

describe("a broken policy fails strict", () => {
  const STRICT = { enabled: true, providers: [], ...gate({ shadow: false, onFailure: "deny", allowBlock: true }) };

  test.each(["{ broken", "", "[]", '{"presett": "guard"}', '{"preset": 3}', '{"managed": {"unlocked": ["gate"]}}'])(
    "%j",
    (text) => {
      const { config, errors } = machine().load(text, { enabled: false, preset: "observe" });
      expect(errors).toEqual([expect.stringMatching(/policy\.json.*strict/)]);
      expect(config).toMatchObject({ ...STRICT, managed: { hash: "broken" } });
    },
  );

  test("and keeps what is valid in it", () => {
    const { config } = machine().load({ model: 3, ...gate({ customRules: [DEPLOY] }) });
    expect(valueAt(config, ["modules", "gate", "customRules"])).toEqual([DEPLOY]);
  });

  test("also as a link to nowhere", () => {
    const { load, policyFile } = machine();
    symlinkSync(`${policyFile}.gone`, policyFile);
    expect(load(undefined).config).toMatchObject(STRICT);
  });
});

test("the hash follows the settings, and not how they are written", () => {
  const { load } = machine();
  const texts = [
    '{"preset":"guard","model":"a"}',
    '\uFEFF{ // ours\r\n"model": "a", "Preset": "guard", }',
    '{"model":"a"}',
  ];
  const [first, same, other] = texts.map((text) => load(text).config.managed.hash);
  expect(first).toMatch(/^[0-9a-f]{16}$/);
  expect([same === first, other === first]).toEqual([true, false]);
});

test("with no policy, nobody else can claim one", () => {
  const { config, warnings } = machine().load(undefined, { managed: { hash: "forged" } });
  expect([config, warnings]).toEqual([resolveConfig(), [expect.stringContaining("managed policy")]]);
});
