import { expect, test } from "vitest";
import { failed, given, uncovered } from "../support/charts.ts";

const seen = (facts = {}) => ({
  type: "masks.seen",
  live: true,
  toolCallId: "c1",
  tool: "write",
  nested: false,
  hasUi: true,
  damaged: false,
  ...facts,
});
const AWAY = { issued: true, resolved: true, atHome: false, literal: false, harmless: false, breaksCommand: false };
const found = (...all: object[]) => ({ type: "looked.up", placeholders: all.map((facts) => ({ ...AWAY, ...facts })) });
const compared = (damage?: string) => ({ type: "compared", damage });
const replied = (choice: string) => ({ type: "user.replied", choice });
const NEVER_ISSUED = { issued: false, resolved: false };

test.for([
  ["at-home", "restore", [seen(), found({ atHome: true }), compared()]],
  ["consent", "restore", [seen(), found({}), compared(), replied("allow")]],
  ["denied", "block", [seen(), found({}), compared(), replied("dismissed")]],
  ["no-ui", "block", [seen({ hasUi: false }), found({}), compared()]],
  ["never-issued", "block", [seen(), found({ atHome: true }, NEVER_ISSUED)]],
  ["literal", "keep", [seen(), found({ ...NEVER_ISSUED, literal: true }), compared()]],
  ["mangled", "block", [seen(), found(), compared("mangled")]],
  ["failed", "block", [seen(), failed("internal")]],
])("%s: %s", ([row, outcome, events]) => {
  given("placeholders", {})
    .when(...events)
    .expectVerdict({ row, outcome });
});

test("every transition is taken", () => {
  const openings = [seen(), seen({ hasUi: false }), seen({ damaged: true })];
  const facts = [
    found(),
    found({}),
    found({ atHome: true }),
    found(NEVER_ISSUED),
    found({ ...NEVER_ISSUED, literal: true }),
  ];
  const rest = [compared(), compared("requoted"), replied("allow"), replied("deny"), failed("internal")];
  expect(uncovered("placeholders", [{}], [...openings, ...facts, ...rest])).toEqual([]);
});
