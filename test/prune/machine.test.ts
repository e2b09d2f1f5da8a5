import { expect, test } from "vitest";
import { answered, failed, given, uncovered } from "../support/charts.ts";
import { seen as anySeen, scanned } from "../support/results.ts";

const seen = (facts = {}) => anySeen({ chars: 10_000, lines: 150, ...facts });
const trimmed = (chars: number, recoveredLines = 0) => ({ type: "trimmed", chars, lines: 60, recoveredLines });
const shortFailure = seen({ failedCommand: true, lines: 3 });

test.each([
  ["short output", { lines: 149 }],
  ["a read", { tool: "read", verbatim: true }],
  ["a saved output that the agent went back for", { verbatim: true }],
  ["a nested result", { nested: true, failedCommand: true }],
  ["a bare exit status", { lines: 1, failedCommand: true, acknowledgement: true }],
])("%s is left alone", (_, facts) => {
  given("prune", {}).when(seen(facts)).expectVerdict({ outcome: "keep", row: "skipped" });
});

test("output that Pi cut is looked at however few lines are left", () => {
  given("prune", {})
    .when(seen({ lines: 40, cut: true }))
    .expectTask({ type: "scan" });
});

test("the pieces that the classifier finds relevant are kept", () => {
  const past = [seen(), scanned(), answered({ relevance: 0 }, { relevance: 2 }, { relevance: 0 })];
  given("prune", {})
    .when(...past)
    .expectTask({ type: "trim", keepPieces: [1] });
  given("prune", {}, past)
    .when(trimmed(4000))
    .expectVerdict({ outcome: "trim", row: "low-relevance", savedChars: 6000 });
});

test("with no answer it trims by local rules, and says that it is unjudged", () => {
  given("prune", {}, [seen(), scanned(), failed("no-provider")])
    .when(trimmed(4000))
    .expectVerdict({ outcome: "trim", row: "long-output", unjudged: "no-provider" });
});

test("a small saving leaves the output whole, unless a failure came back", () => {
  const relevant = given("prune", {}, [seen(), scanned(), answered({ relevance: 2 })]);
  relevant.when(trimmed(8001)).expectVerdict({ outcome: "keep", row: "relevant", savedChars: 0 });
  relevant.when(trimmed(10_500, 1)).expectVerdict({ outcome: "trim", savedChars: -500 });
});

test("what was asked for stays whole, and loses its repeats without a question", () => {
  given("prune", {})
    .when(seen({ asked: true }))
    .expectVerdict({ outcome: "keep", savedChars: 0 });
  given("prune", {})
    .when(seen({ asked: true, repeatedChars: 1999 }))
    .expectVerdict({ outcome: "keep" });
  const { verdict } = given("prune", {}, [seen({ asked: true, repeatedChars: 9000 }), scanned()]).when(trimmed(1200));
  expect([verdict.row, verdict.savedChars, verdict.unjudged]).toEqual(["repeat", 8800, undefined]);
});

test("a trim that fails loses nothing", () => {
  given("prune", {}, [seen(), scanned(), answered({ relevance: 0 })])
    .when(failed("storage"))
    .expectVerdict({ outcome: "keep", unjudged: "storage" });
});

test.each([
  ["a confident answer", answered({ failure_type: "flaky" }), "flaky"],
  ["an answer that nothing failed", answered({ failure_type: "none" }), undefined],
  ["a doubtful answer", answered({ failure_type: { flaky: 0.4, config: 0.3, none: 0.3 } }), "env_problem"],
  ["no answer", failed("outage"), "env_problem"],
])("advice after %s", (_, event, advice) => {
  const { verdict } = given("prune", {}, [shortFailure, scanned({ failureClass: "env_problem" })]).when(event);
  expect([verdict.outcome, verdict.advice]).toEqual(["keep", advice]);
});

test("every transition is taken", () => {
  const answer = answered({ relevance: 0, failure_type: "flaky" });
  const events = [
    seen(),
    seen({ lines: 3 }),
    seen({ asked: true, repeatedChars: 9000 }),
    shortFailure,
    scanned(),
    answer,
    failed("outage"),
    trimmed(10),
    trimmed(9999),
  ];
  expect(uncovered("prune", [{}], events)).toEqual([]);
});
