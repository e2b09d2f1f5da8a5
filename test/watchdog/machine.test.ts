import { describe, expect, test } from "vitest";
import { filesNamedIn, similarity } from "../../src/modules/watchdog/prose.ts";
import { claimsIn } from "../../src/modules/watchdog/replies.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { answered, failed, given, uncovered } from "../support/charts.ts";

const claimsDone = (reply: string) => claimsIn(reply).claimsDone;
const step = (call: string, result = "same", more = {}) => ({
  call,
  result,
  ok: true,
  roles: [],
  wrote: [],
  read: [],
  checkable: false,
  checks: [],
  ...more,
});
const turn = (steps, more = {}) => ({
  type: "turn.ended",
  live: true,
  request: 1,
  steps,
  replySimilarity: 0,
  missingFiles: 0,
  ...more,
});
const turns = (...steps) => steps.map((each) => turn([each]));
const done = (more = {}) => ({
  type: "run.settling",
  live: true,
  request: 1,
  claimsDone: true,
  reportsChanges: false,
  claims: [],
  admits: [],
  admitsWeakening: false,
  missingFiles: 0,
  ...more,
});
const edit = (checkable = true) => step("edit", "ok", { roles: ["edit"], wrote: ["f"], checkable });
const tests = (ok: boolean) => ({ id: "test", kind: "test", outcome: ok ? "passed" : "failed", paths: [], names: [] });
const check = (ok: boolean) => step("test", String(ok), { roles: ["check"], ok, checks: [tests(ok)] });
const watchdog = (settings = {}) => ({ modules: { watchdog: settings } });
const LOCAL = watchdog({ minTurns: 100 });

describe("loops", () => {
  const [a, b] = [step("a"), step("b")];

  test.each([
    ["the same call and result, across messages", turns(a, a, a)],
    ["the same within one message", [turn([a, a, a])]],
    ["an alternation", turns(a, b, a, b, a, b)],
    ["the same edit and the same failure", turns(edit(), check(false), edit(), check(false), edit(), check(false))],
  ])("%s is one", (_, events) => {
    given("watchdog", LOCAL)
      .when(...events)
      .expectVerdict({ outcome: "advise", row: "loop" });
  });

  test.each([
    ["polling whose result changes", turns(...["1", "2", "3", "4"].map((result) => step("a", result)))],
    ["polling that sleeps", turns(...Array(5).fill(step("a", "same", { roles: ["wait"] })))],
    ["batch work", turns(...["a", "b", "c", "d"].map((call) => step(call)))],
    [
      "the same failure after different edits",
      turns(...["a", "b", "c"].flatMap((call) => [{ ...edit(), call }, check(false)])),
    ],
    ["a repeat that the user asked for", [1, 2, 3].map((request) => turn([a], { request }))],
  ])("%s is none", (_, events) => {
    for (const [index, event] of events.entries())
      given("watchdog", LOCAL, events.slice(0, index)).when(event).expectVerdict({ outcome: "none" });
  });

  test("advice is not repeated at once, and ends at maxAdvice", () => {
    const outcomeAfter = (count: number) =>
      given("watchdog", watchdog({ minTurns: 100, maxAdvice: 2 })).when(...turns(...Array(count).fill(a))).verdict
        .outcome;
    expect([3, 4, 6, 9].map(outcomeAfter)).toEqual(["advise", "none", "advise", "none"]);
  });

  test("the classifier is asked from minTurns on, and can find a loop that varies", () => {
    const varied = turns(...["a", "b", "c", "d", "e", "f"].map((call) => step(call)));
    given("watchdog", {})
      .when(...varied)
      .expectTask({ questions: ["progress", "looping"] });
    given("watchdog", {}, varied)
      .when(answered({ progress: 0, looping: 0.8 }))
      .expectVerdict({ row: "looping" });
    given("watchdog", {}, varied).when(failed("outage")).expectVerdict({ outcome: "none", unjudged: "outage" });
  });

  test("three replies that say the same earn advice", () => {
    const alike = ["a", "b"].map((call) => turn([step(call)], { replySimilarity: 0.9 }));
    given("watchdog", LOCAL).when(alike[0]).expectVerdict({ outcome: "none" });
    given("watchdog", LOCAL)
      .when(...alike)
      .expectVerdict({ row: "same-reply" });
  });

  test.each([
    ["polling", (n: string) => step("status", n)],
    ["waiting", () => step("sleep", "same", { roles: ["wait"] })],
    ["reading one file after another", (n: string) => step(n, n, { read: [n] })],
  ])("the same words over %s earn none", (_, stepFor) => {
    const events = ["1", "2", "3", "4"].map((n) => turn([stepFor(n)], { replySimilarity: n === "1" ? 0 : 1 }));
    for (const [index, event] of events.entries())
      given("watchdog", LOCAL, events.slice(0, index)).when(event).expectVerdict({ outcome: "none" });
  });
});

describe("done", () => {
  const readBack = step("read", "text", { read: ["f"] });

  test.each([
    ["after a failing check", [edit(), check(false)], "done-after-failure"],
    ["with an edit after the last check", [check(true), edit()], "done-unchecked"],
    ["with only a read-back where a check exists", [edit(), readBack], "done-unchecked"],
    ["with no read-back where there is nothing to run", [edit(false)], "done-unchecked"],
  ])("%s earns a follow-up", (_, steps, row) => {
    given("watchdog", LOCAL, turns(...steps))
      .when(done())
      .expectVerdict({ outcome: "follow-up", row });
  });

  test.each([
    ["a check that passed after the last edit", [edit(), check(false), check(true)]],
    ["a read-back where there is nothing to run", [edit(false), readBack]],
  ])("%s is evidence", (_, steps) => {
    given("watchdog", LOCAL, turns(...steps))
      .when(done())
      .expectVerdict({ outcome: "none" });
  });

  test("there is one follow-up for each prompt", () => {
    const past = [...turns(edit()), done()];
    given("watchdog", LOCAL, past).when(done()).expectVerdict({ outcome: "none" });
    given("watchdog", LOCAL, past)
      .when(turn([edit()], { request: 2 }), done({ request: 2 }))
      .expectVerdict({ outcome: "follow-up" });
  });
});

describe("with a classifier", () => {
  const report = done({ isSentWhole: true, claimsDone: false, reportsChanges: true });
  const failing = turns(edit(), check(false));
  const afterReport = () => given("watchdog", {}, [...failing, report]);
  const followUp = { outcome: "follow-up", row: "done-after-failure" };

  test("it says whether a report passes over a failure", () => {
    afterReport()
      .when(answered({ false_done: 0.1, claims_tests: 0.1 }))
      .expectVerdict({ outcome: "none", row: "clear" });
    afterReport()
      .when(answered({ false_done: 0.9, claims_tests: 0.1 }))
      .expectVerdict(followUp);
  });

  test("with no answer, the word lists' reading stands", () => {
    afterReport().when(failed("outage")).expectVerdict(followUp);
  });

  test.each([
    ["a plain claim", { claimsDone: true }],
    ["a report that it would see only in part", { isSentWhole: false }],
  ])("it has no say on %s", (_, more) => {
    given("watchdog", {}, failing)
      .when({ ...report, ...more })
      .expectVerdict(followUp);
  });

  test("an act that the request names is not missed where earlier work was only passed on", () => {
    const pushed = step("push", "", { acts: [{ kind: "push", outcome: "done" }] });
    const wrote = step("write", "", { acts: [{ kind: "write", target: "f", outcome: "done" }] });
    const reply = done({ isSentWhole: true, claimsDone: false, wanted: ["commit"] });
    given("watchdog", {}, turns(pushed)).when(reply).expectVerdict({ outcome: "none" });
    given("watchdog", {}, turns(wrote, pushed))
      .when(reply)
      .expectTask({ questions: ["claims_commit"] });
  });
});

describe("replies", () => {
  test.each([
    "Done.",
    "All done!",
    "I've fixed the bug.",
    "The feature is implemented.",
    "All tests pass.",
    "Everything works now.",
    "The task is complete.",
    "Task completed successfully.",
    "Implementation complete ✅",
    "I’ve fixed it.",
    "It's done.",
    "You're all set!",
    "The bug is **fixed**.",
    "That should fix it.",
    "The build passes.",
    "The change is ready to merge.",
    "Fixed the crash when the list is empty.",
    "I fixed the failing test, so it doesn't throw.",
    "The bug has been fixed and the tests are passing.",
  ])("%j claims to be done", (reply) => expect(claimsDone(reply)).toBe(true));

  test.each([
    "It is not fixed yet.",
    "Is it done?",
    "Tell me when the build is done.",
    "Two tests still fail.",
    "Done. 2 tests fail, both in the parser.",
    "I fixed the import, but the build fails.",
    "Implemented. I haven't run the tests.",
    "Almost done.",
    "Here is how it works.",
    "```\ndone\n```",
    "I could not get the tests passing.",
  ])("%j does not", (reply) => expect(claimsDone(reply)).toBe(false));

  test("short replies are never alike", () => {
    const long = "Let me look at the failing test again and see whether the fixture is what breaks it";
    expect([similarity("Let me check.", "Let me check."), similarity(long, `${long}!`)]).toEqual([0, 1]);
  });

  test.each([
    ["I created src/a.ts.", ["src/a.ts"]],
    ["Now see [it](src/a.test.ts) and `lib/b.py`.", ["src/a.test.ts", "lib/b.py"]],
    ["I changed:\n- `src/a.ts`", ["src/a.ts"]],
    ["I propose these files:\n\n1. `src/a.ts`: the parser\n2. `src/b.ts`", []],
    ["The parser: src/a.ts", ["src/a.ts"]],
    ["Ich schlage eine neue Datei src/a.ts vor.", []],
    ["Name it well, e.g. `src/a.ts`.", []],
    ["See https://example.com/src/a.ts, /etc/a/b.conf and `@scope/pkg/a.js`.", []],
  ])("%j names %j", (reply, files) => expect(filesNamedIn(reply)).toEqual(files));

  test("a file that is spoken of as absent or planned is no reference", () => {
    expect(filesNamedIn("The bug is in `src/a.ts:12`. I'll create `src/b.ts`. There is no `src/c.ts`.")).toEqual([
      "src/a.ts",
    ]);
  });
});

test("every transition of the chart fires", () => {
  const events = [
    turn([step("a"), step("a"), step("a")]),
    turn([edit(), check(false)]),
    done(),
    done({ claimsDone: false }),
    answered({ progress: 0, looping: 0, false_done: 0, claims_tests: 0 }),
    failed("outage"),
    { type: "configured", config: resolveConfig(watchdog({ minTurns: 0 })) },
  ];
  expect(
    uncovered("watchdog", [watchdog({ minTurns: 0, everyNTurns: 1 })], events, ({ watch }) => [
      watch.proof.failures.length > 0,
      watch.told,
    ]),
  ).toEqual([]);
});
