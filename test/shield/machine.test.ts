import { expect, test } from "vitest";
import { combine } from "../../src/machines/delivery.ts";
import { handlingOf } from "../../src/machines/placeholders/table.ts";
import { answered, failed, given, uncovered } from "../support/charts.ts";
import { scanned, seen } from "../support/results.ts";

const policy = (shield = {}) => ({ modules: { shield } });
const piece = (answers = {}) => ({ has_injection: 0.02, has_secret: 0.02, has_personal_data: 0.02, ...answers });
const says = (answers = {}) => answered(piece(answers));
const [masked, saved] = [{ type: "masked" }, { type: "saved" }];

/** The verdict, with every task after these events done well. */
function verdictOf(shield, ...events) {
  const { task, verdict } = given("shield", policy(shield)).when(...events);
  return verdict ?? given("shield", policy(shield), events).when(task.type === "save" ? saved : masked).verdict;
}

test.each([
  [false, 0.7, "withhold", "pass"],
  [true, 0.7, "withhold", "pass"],
  [false, 0.71, "withhold", "warn"],
  [true, 0.71, "withhold", "withhold"],
  [false, 0.94, "withhold", "warn"],
  [false, 0.95, "withhold", "withhold"],
  [true, 0.99, "warn", "warn"],
])("external %s, injection %d, onInjection %s: %s", (external, has_injection, onInjection, outcome) => {
  expect(verdictOf({ onInjection }, seen({ external }), scanned(), says({ has_injection }))).toMatchObject({ outcome });
});

test("an output is as bad as its worst piece, even when another piece has no answer", () => {
  const { pieces } = answered(piece(), piece({ has_injection: 0.9 }));
  for (const event of [
    { ...says(), pieces },
    { ...failed("outage"), pieces },
  ])
    expect(verdictOf({}, seen({ external: true }), scanned(), event)).toMatchObject({ outcome: "withhold" });
});

test("a local check withholds without asking, and a model cannot overrule it", () => {
  const found = scanned({ injection: ["override"] });
  given("shield", {}, [seen()]).when(found).expectTask({ type: "save" });
  expect(verdictOf({ onInjection: "warn" }, seen(), found, says())).toMatchObject({
    outcome: "warn",
    row: "injection.override",
  });
  expect(verdictOf({ deterministicInjection: false }, seen(), found, says())).toMatchObject({ outcome: "pass" });
});

test("a copy of withheld output is withheld, and released output is not withheld again", () => {
  expect(verdictOf({}, seen(), scanned({ quotesWithheld: true }))).toMatchObject({
    outcome: "withhold",
    row: "withheld-copy",
  });
  const released = scanned({ injection: ["override"], released: true, credentials: 1 });
  expect(verdictOf({}, seen(), released, says({ has_injection: 0.99 }))).toMatchObject({
    outcome: "mask",
    warnings: [],
  });
});

test.each([
  ["an acknowledgement", {}, { acknowledgement: true }],
  ["a very short output", {}, { chars: 23 }],
  ["local output under scope external", { scope: "external" }, {}],
])("%s is masked and never sent", (_, shield, facts) => {
  given("shield", policy(shield), [seen(facts)])
    .when(scanned({ credentials: 1 }))
    .expectTask({ type: "mask", masks: ["credentials"] });
});

test.each([
  ["no-provider", "withhold", true, "pass"],
  ["outage", "pass", true, "pass"],
  ["outage", "warn", true, "warn"],
  ["deadline", "withhold", true, "withhold"],
  ["budget", "withhold", false, "warn"],
  ["refused", "pass", false, "warn"],
  ["refused", "withhold", true, "withhold"],
])("%s under onFailure %s, external %s: %s, and unjudged", (cause, onFailure, external, outcome) => {
  expect(verdictOf({ onFailure }, seen({ external }), scanned(), failed(cause))).toMatchObject({
    outcome,
    unjudged: cause,
  });
});

test("an empty answer is not an all-clear", () => {
  expect(verdictOf({}, seen(), scanned(), answered({}))).toMatchObject({ unjudged: "malformed" });
});

test("a secret that only the classifier sees masks the likely strings, or warns if there are none", () => {
  const secret = says({ has_secret: 0.9 });
  expect(verdictOf({}, seen(), scanned({ suspects: 2 }), secret)).toMatchObject({ masks: ["suspects"], warnings: [] });
  expect(verdictOf({}, seen(), scanned({ credentials: 1 }), secret)).toMatchObject({
    masks: ["credentials"],
    warnings: ["secret"],
  });
  expect(verdictOf({}, seen(), scanned({ suspects: 2 }), says())).toMatchObject({ masks: [] });
});

test("personal data is masked only on request", () => {
  const events = [seen(), scanned({ personal: 1 }), says()];
  expect(verdictOf({}, ...events).masks).toEqual([]);
  expect(verdictOf({ maskPersonalData: true }, ...events).masks).toEqual(["personal"]);
});

test("output that cannot be searched or masked is withheld", () => {
  const wanted = { outcome: "withhold", row: "mask-failed" };
  given("shield", {}, [seen()]).when(failed("worker")).expectVerdict(wanted);
  given("shield", {}, [seen(), scanned({ credentials: 1 }), says()])
    .when(failed("worker"))
    .expectVerdict(wanted);
});

test("in shadow it only says what it would do", () => {
  given("shield", {}, [seen({ live: false })])
    .when(scanned({ injection: ["override"] }))
    .expectVerdict({ outcome: "withhold", live: false });
});

test("every transition is taken", () => {
  const events = [
    ...[seen(), seen({ live: false }), seen({ flaggedInside: 1 })],
    ...[scanned(), scanned({ credentials: 1 }), scanned({ injection: ["override"] })],
    ...[says(), failed("outage"), masked, saved],
  ];
  expect(uncovered("shield", [{}], events)).toEqual([]);
});

test("withholding wins over trimming, and a verdict in shadow counts for nothing", () => {
  const shield = { module: "shield", live: true, outcome: "withhold", masks: ["credentials"], warnings: ["injection"] };
  const prune = { module: "prune", live: true, outcome: "trim" };
  expect(combine(shield, prune).body).toBe("withheld");
  expect(combine({ ...shield, live: false }, prune)).toMatchObject({ body: "trimmed", warnings: [] });
  expect(combine({ ...shield, outcome: "warn" }, { ...prune, live: false }).body).toBe("masked");
});

test.each([
  [{ atHome: true }, "restore"],
  [{}, "ask"],
  [{ harmless: true }, "ask"],
  [{ breaksCommand: true }, "breaks-command"],
  [{ resolved: false, atHome: true }, "value-gone"],
  [{ issued: false, atHome: true }, "never-issued"],
  [{ issued: false, harmless: true }, "leave"],
  [{ issued: false, literal: true }, "leave"],
])("a placeholder with %j: %s", (facts, handling) => {
  const usual = { issued: true, resolved: true, atHome: false, literal: false, harmless: false, breaksCommand: false };
  expect(handlingOf({ ...usual, ...facts })).toBe(handling);
});
