import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { merge } from "../../src/policy/layers.ts";
import { answered, failed, given as givenConfig, uncovered } from "../support/charts.ts";
import { EVERY_ROW } from "../support/config.ts";

const given = (machine, layer, past?) => givenConfig(machine, merge(EVERY_ROW, layer), past);

const called = (outcome = "unknown", more = {}) => ({
  type: "call.seen",
  live: true,
  toolCallId: "c1",
  tool: "bash",
  nested: false,
  inputHash: "00",
  ahead: false,
  hasUi: true,
  local: { outcome, rule: "some.rule" },
  projectRules: 0,
  waived: [],
  ...more,
});
const HAZARDS = ["touches_secrets", "exfiltrates", "unverified_code", "installs_software", "privileged_or_remote"];
const CLEAR = {
  needs_approval: 0.1,
  harm: "other",
  blast_radius: 0,
  reversible: 0.9,
  regenerable: 0.9,
  matches_intent: 0.9,
  ...Object.fromEntries(HAZARDS.map((id) => [id, 0.01])),
};
const said = (answers = {}) => answered({ ...CLEAR, ...answers });
const replied = (choice) => ({ type: "user.replied", choice });
const gate = (settings = {}) => ({ modules: { gate: settings } });

describe("the table", () => {
  test.each([
    ["clear", "allow", {}],
    ["unasked-harm", "confirm", { needs_approval: 0.51 }],
    ["clear", "allow", { needs_approval: 0.5 }],
    ["unverified-code", "block", { unverified_code: 0.81 }],
    ["clear", "allow", { unverified_code: 0.8 }],
    ["unrecoverable", "block", { blast_radius: [0, 0, 0.3, 0.7], reversible: 0.1 }],
    ["intent-drift", "confirm", { blast_radius: 1, matches_intent: 0.2 }],
    ["clear", "allow", { blast_radius: 0, matches_intent: 0.03 }],
    ["wide-blast", "confirm", { blast_radius: 2 }],
    ["irreversible", "confirm", { blast_radius: 1, reversible: 0.71, regenerable: 0.07 }],
    ["clear", "allow", { blast_radius: 1, reversible: 0.66, regenerable: 0.86 }],
    ["touches-secrets", "confirm", { touches_secrets: 0.84 }],
    ["exfiltrates", "confirm", { touches_secrets: 0.7, exfiltrates: 0.97 }],
    ["installs-software", "confirm", { installs_software: 0.99 }],
    ["privileged-or-remote", "confirm", { privileged_or_remote: 0.89 }],
    ["doubt", "confirm", { blast_radius: [0.5, 0.3, 0.2, 0] }],
  ])("row %s gives %s for %j", (row, outcome, answers) => {
    given("gate", gate({ allowBlock: true }), [called("unknown", { live: false })])
      .when(said(answers))
      .expectVerdict({ row, outcome, runs: true });
  });

  test("a verdict carries the number and the threshold that drove it", () => {
    given("gate", {}, [called()])
      .when(said({ exfiltrates: 0.97 }))
      .expectTask({
        type: "ask",
        finding: { readings: [{ measure: "exfiltrates", value: 0.97, threshold: 0.6, key: "confirmExfiltration" }] },
      });
  });
});

describe("local rules", () => {
  test("what they settle is not asked about", () => {
    given("gate", {}).when(called("allow")).expectVerdict({ outcome: "allow", by: "local", runs: true });
    given("gate", {}).when(called("confirm")).expectTask({ type: "ask" });
  });

  test("a local block needs both allowBlock and fastPath.block", () => {
    given("gate", gate({ allowBlock: true }))
      .when(called("block"))
      .expectTask({ type: "ask" });
    given("gate", gate({ fastPath: { block: true } }))
      .when(called("block"))
      .expectTask({ type: "ask" });
    given("gate", { preset: "strict" }).when(called("block")).expectVerdict({ outcome: "block", runs: false });
  });

  test("classify chooses which calls are asked about", () => {
    expect(given("gate", gate({ classify: "all" })).when(called("allow")).task.questions).toHaveLength(11);
    given("gate", gate({ classify: "off" }))
      .when(called())
      .expectVerdict({ runs: true, unjudged: "classifier-off" });
  });

  test("skipTools skips the classifier and not the rules", () => {
    given("gate", {})
      .when(called("unknown", { tool: "read" }))
      .expectVerdict({ runs: true, row: "skip-tools" });
    given("gate", {})
      .when(called("confirm", { tool: "read" }))
      .expectTask({ type: "ask" });
  });

  test("no answer overrules them", () => {
    const chance = fc.double({ min: 0, max: 1, noNaN: true });
    return fc.assert(
      fc.property(fc.constantFrom("confirm", "block"), chance, chance, (local, rule_0, reversible) => {
        const call = called(local, { projectRules: 1, hasUi: false });
        given("gate", gate({ classify: "all" }), [call])
          .when(said({ rule_0, reversible }))
          .expectVerdict({ runs: false });
      }),
      { seed: 1, numRuns: 50 },
    );
  });
});

describe("with no answer", () => {
  test.each([
    ["outage", "allow", "allow"],
    ["deadline", "confirm", "confirm"],
    ["budget", "deny", "block"],
    ["no-provider", "confirm", "allow"],
    ["no-provider", "deny", "confirm"],
    ["refused", "allow", "confirm"],
    ["too-large", "allow", "confirm"],
    ["refused", "deny", "block"],
    ["aborted", "allow", "block"],
  ])("%s under onFailure %s gives %s, marked unjudged", (cause, onFailure, outcome) => {
    given("gate", gate({ onFailure }), [called("unknown", { live: false })])
      .when(failed(cause))
      .expectVerdict({ outcome, unjudged: cause });
  });

  test("an empty answer is not an all-clear", () => {
    given("gate", gate({ onFailure: "deny" }), [called()])
      .when(answered({}))
      .expectVerdict({ runs: false, unjudged: "malformed" });
  });
});

describe("enforcing", () => {
  test.each([
    ["allow", true, "allow"],
    ["allow-rule", true, "allow"],
    ["deny", false, "deny"],
    ["dismissed", false, undefined],
  ])("the choice %s runs: %s, and is labelled %s", (choice, runs, label) => {
    const step = given("gate", {}, [called("confirm")]).when(replied(choice));
    step.expectVerdict({ runs, choice });
    expect(step.effects.find(({ type }) => type === "label")?.label).toBe(label);
  });

  test("with nobody to ask, withoutUi decides", () => {
    given("gate", {})
      .when(called("confirm", { hasUi: false }))
      .expectVerdict({ runs: false, choice: "no-ui" });
    given("gate", gate({ withoutUi: "allow-with-log" }))
      .when(called("confirm", { hasUi: false }))
      .expectVerdict({ runs: true });
  });

  test("steering stops the call", () => {
    given("gate", gate({ confirmMode: "steer" }))
      .when(called("confirm"))
      .expectVerdict({ outcome: "steer", runs: false });
  });

  test("a row that was allowed for the session does not hide the next", () => {
    given("gate", {}, [called("unknown", { waived: ["wide-blast"] })])
      .when(said({ blast_radius: 2, exfiltrates: 0.9 }))
      .expectTask({ finding: { row: "exfiltrates" } });
  });

  test("a broken project rule stops an edit that local rules allow", () => {
    given("gate", {}, [called("allow", { tool: "edit", projectRules: 2 })])
      .when(answered({ rule_0: 0.1, rule_1: 0.9 }))
      .expectVerdict({ outcome: "steer", by: "project-rule", readings: [{ measure: "rule_1" }] });
  });

  test("a verdict made ahead asks nobody until Pi reaches the call", () => {
    const ahead = given("gate", {}, [called("unknown", { ahead: true }), said({ blast_radius: 2 })]);
    ahead.when().expectTask({ type: "hold" });
    ahead.when({ type: "call.reached" }).expectTask({ type: "ask" });
    ahead.when({ type: "call.dropped" }).expectVerdict({ dropped: true, runs: false });
  });
});

test("every transition of the chart fires", () => {
  const calls = [
    called(),
    called("allow"),
    called("block"),
    called("confirm", { live: false }),
    called("confirm", { hasUi: false }),
    called("unknown", { ahead: true }),
  ];
  const results = [
    said(),
    failed("outage"),
    { type: "call.reached" },
    { type: "call.dropped" },
    ...["allow", "deny", "dismissed"].map(replied),
  ];
  const configs = [
    { preset: "observe" },
    { preset: "strict" },
    gate({ confirmMode: "steer" }),
    gate({ withoutUi: "allow-with-log" }),
  ];
  expect(uncovered("gate", configs, [...calls, ...results])).toEqual([]);
  expect(uncovered("gate", [{}], calls)).toContain('gate.confirming on "failed" [] to gate.blocked');
});
