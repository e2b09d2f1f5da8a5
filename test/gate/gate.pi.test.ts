import { expect, test } from "vitest";
import { readJsonLines } from "../support/sandbox.ts";
import { bash, call, only, world } from "../support/world.ts";

/** No local rule knows the first program, so it goes to the classifier. The file shows whether it ran. */
const marking = (file: string) => bash(`frobnicate 2>/dev/null; touch ${file}`);
const live = (gate = {}) => only({ gate: { shadow: false, ...gate } });

test("in shadow a flagged call runs before its answer comes, and gives a notice after", async () => {
  const w = await world({ config: only({ gate: {} }), provider: true });
  const answer = Promise.withResolvers();
  w.standIn.answers = () => answer.promise;
  const pi = w.pi();
  await pi.ask("Do it.", marking("ran"));
  expect(w.has("ran")).toBe(true);
  answer.resolve({ needs_approval: 0.93 });
  await pi.next(({ message }) => /would ask.*needs_approval 0.93 > 0.5/.test(message));
  expect(pi.dialogs).toEqual([]);
  expect(w.model.seen()).not.toContain("pi-jev stopped");
  expect(w.standIn.requests[0].state).toMatchObject({ user_request: "Do it.", tool: "bash", cwd_basename: "project" });
});

test("the dialog: deny, then allow, each logged as a label and as an entry without content", async () => {
  const w = await world({ config: live(), provider: true });
  w.standIn.answers = { needs_approval: 0.9 };
  const pi = w.pi();
  pi.replies.push("Deny", "Allow once");
  await pi.ask("Do it.", marking("first"), marking("second"));
  expect([w.has("first"), w.has("second")]).toEqual([false, true]);
  expect(pi.dialogs[0]).toContain("touch first");
  expect(w.model.results()[0]).toMatch(/unasked-harm: needs_approval 0.9 > 0.5.*\n.*denied/);
  expect(await pi.command("/jev explain gate")).toMatch(
    /unasked-harm[\s\S]*confirmUnasked[\s\S]*latency[\s\S]*tokens[\s\S]*harm +other/,
  );

  const labels = w.steps().flatMap(({ effects }) => effects.filter(({ type }) => type === "label"));
  expect(labels.map(({ label }) => label)).toEqual(["deny", "allow"]);
  const entries = readJsonLines(w.sessionFiles()[0]);
  const decisions = entries.filter(({ customType }) => customType === "jev-decision");
  expect(decisions.map(({ data }) => data.choice)).toEqual(["deny", "allow"]);
  expect(JSON.stringify([decisions, w.steps()])).not.toMatch(/frobnicate|Do it/);
  const billed = entries.map((entry) => entry.data ?? entry).filter(({ kind }) => kind === "pi-jev");
  expect(billed).toHaveLength(2);
  expect(billed[0].usage.cost.total).toBeCloseTo((billed[0].usage.input * 0.042) / 1e6, 10);
});

test("an abort ends an open dialog, and a wait for the provider, and neither call runs", async () => {
  const w = await world({ config: live(), provider: true });
  w.standIn.answers = { needs_approval: 0.9 };
  const pi = w.pi();
  const asking = pi.ask("Do it.", marking("first"));
  await pi.next(({ method }) => method === "select");
  await pi.send("abort");
  await asking;

  w.standIn.fault = "silence";
  const waiting = pi.ask("Again.", marking("second"));
  await expect.poll(() => w.standIn.requests.length, { timeout: 30_000 }).toBe(2);
  await pi.send("abort");
  await waiting;
  expect([w.has("first"), w.has("second")]).toEqual([false, false]);
  expect(w.verdicts("gate")).toMatchObject([{ choice: "dismissed" }, { unjudged: "aborted" }]);
});

test("steering stops the call and hands over the concern, with no dialog", async () => {
  const w = await world({ config: live({ confirmMode: "steer" }), provider: true });
  w.standIn.answers = { needs_approval: 0.99 };
  const pi = w.pi();
  await pi.ask("Do it.", marking("ran"));
  expect([w.has("ran"), pi.dialogs]).toEqual([false, []]);
  expect(w.model.results()[0]).toContain("needs_approval 0.99 > 0.5");
});

test.each([
  ["deny", false],
  ["allow-with-log", true],
])("with no UI, withoutUi %s lets a flagged call run: %s", async (withoutUi, runs) => {
  const w = await world({ config: live({ withoutUi }), provider: true });
  w.standIn.answers = { needs_approval: 0.9 };
  const { code, stdout } = await w.print("Do it.", marking("ran"), "Finished.");
  expect([code, stdout, w.has("ran")]).toEqual([0, "Finished.\n", runs]);
});

test("sibling calls are classified together, and each gets its own verdict", async () => {
  const w = await world({ config: live({}), provider: true });
  const all = Promise.withResolvers();
  // Nothing is answered until all four have been asked, which Pi's serial hooks alone would never do.
  w.standIn.answers = async ({ command }) => {
    if (w.standIn.requests.length === 4) all.resolve();
    await all.promise;
    return command.endsWith("c") ? { needs_approval: 0.95 } : {};
  };
  await w.print("Do it.", ["a", "b", "c", "d"].map(marking));
  expect(["a", "b", "c", "d"].map(w.has)).toEqual([true, true, false, true]);
  expect(w.standIn.requests).toHaveLength(4);
});

test("the calls inside codemode are gated one by one, and the wrapper is not", async () => {
  const w = await world({ config: live(), provider: true });
  w.standIn.answers = ({ command }) => (command.endsWith("a") ? {} : { needs_approval: 0.9 });
  const pi = w.pi("--tools", "bash,codemode");
  pi.replies.push("Deny", "Deny");
  const code = `const all = await Promise.allSettled(["a", "b", "c"].map((f) => tools.bash({ command: "frobnicate 2>/dev/null; touch " + f })));
    return all.map((each) => each.status).join();`;
  await pi.ask("Do it.", call("codemode", { code }));
  expect(["a", "b", "c"].map(w.has)).toEqual([true, false, false]);
  const seen = w.steps().filter(({ event }) => event.type === "call.seen");
  expect(seen.map(({ event }) => [event.tool, event.nested])).toEqual(Array(3).fill(["bash", true]));
});
