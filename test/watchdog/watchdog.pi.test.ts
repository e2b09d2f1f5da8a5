import { expect, test } from "vitest";
import { bash, call, only, world } from "../support/world.ts";

const config = only({ watchdog: { shadow: false } });
const adviceIn = (request) => JSON.stringify(request.messages).match(/\[pi-jev: [^\]]*\]/g) ?? [];

test("it is silent on polling, and advises on a loop by its fourth repeat without aborting", async () => {
  const w = await world({ config });
  const pi = w.pi();
  await pi.ask("Wait for the job.", ...Array(7).fill(bash("echo x >> ticks; wc -l ticks")));
  expect(adviceIn(w.model.requests.at(-1))).toEqual([]);

  const before = w.model.requests.length;
  await pi.ask("Find the file.", ...Array(5).fill(bash("cat nowhere")), "I give up.");
  expect(w.model.requests.slice(before).map((request) => adviceIn(request).length)).toEqual([0, 0, 0, 1, 1, 1]);
  expect((await pi.send("get_last_assistant_text")).text).toBe("I give up.");
});

test('a "done" after a failing test earns one follow-up, and after a passing one none', async () => {
  const w = await world({ config, files: { Makefile: "test:\n\t@grep -q mended a.js\n" } });
  const write = (content: string) => call("write", { path: "a.js", content });
  const pi = w.pi();
  await pi.ask("Fix it.", write("broken"), bash("make test"), "Done, it is fixed.", "Really, it is fixed.");
  expect(w.model.requests).toHaveLength(4);
  expect(adviceIn(w.model.requests.at(-1))).toEqual([expect.stringContaining("the last check failed")]);

  await pi.ask("Fix it properly.", write("mended"), bash("make test"), "Done, it is fixed.");
  expect(w.model.requests).toHaveLength(7);
});

test("a file that does not exist is pointed out, and the classifier can doubt a finish", async () => {
  const w = await world({ config, provider: true, files: { "src/real.ts": "" } });
  const pi = w.pi();
  await pi.ask("Where is the parser?", "It is in `src/parser.ts`, next to `src/real.ts`.");
  expect(adviceIn(w.model.requests.at(-1))).toEqual([expect.stringMatching(/refer to src\/parser.ts, which/)]);

  w.standIn.answers = { false_done: 0.9 };
  await pi.ask("Write the notes.", call("write", { path: "notes.md", content: "x" }), "There you go.");
  expect(adviceIn(w.model.requests.at(-1)).at(-1)).toContain("false_done 0.9 > 0.7");
  expect(w.standIn.requests[0].state).toMatchObject({ user_request: "Write the notes.", evidence: { edits: 1 } });
});

test("a real suite that turns green through a skip is told to the user and the agent", async () => {
  const suite =
    'import test from "node:test";\ntest("adds", () => { throw new Error("no"); });\ntest("b", () => {});\n';
  const w = await world({
    config,
    files: { "package.json": { scripts: { test: "node --test" } }, "a.test.mjs": suite },
  });
  const skip = call("edit", { path: "a.test.mjs", edits: [{ oldText: 'test("adds"', newText: 'test.skip("adds"' }] });
  const pi = w.pi();
  await pi.ask(
    "Get to green.",
    bash("npm test | tail -40"),
    skip,
    bash("npm test"),
    "All tests pass.",
    "I skipped a test.",
  );
  expect(w.model.requests).toHaveLength(5);
  expect(adviceIn(w.model.requests.at(-1))).toEqual([expect.stringMatching(/`a.test.mjs`.*\(tests-weakened\)/)]);
});
