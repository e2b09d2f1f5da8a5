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

test("a file that does not exist is pointed out, and the classifier reads a claim that the facts leave in doubt", async () => {
  const w = await world({ config, provider: true, files: { "src/real.ts": "" } });
  const pi = w.pi();
  await pi.ask("Where is the parser?", "It is in `src/parser.ts`, next to `src/real.ts`.");
  expect(adviceIn(w.model.requests.at(-1))).toEqual([expect.stringMatching(/refer to src\/parser.ts, which/)]);

  w.standIn.answers = { claims_push: 0.9 };
  await pi.ask("Schreib die Notizen.", call("write", { path: "notes.md", content: "x" }), "Bitte sehr.");
  expect(w.standIn.requests).toEqual([]);
  await pi.ask("Lade es hoch.", bash("git push nowhere"), "Alles ist hochgeladen.");
  expect(adviceIn(w.model.requests.at(-1)).at(-1)).toMatch(/the push failed.*claims_push 0.9 > 0.7/);
  expect(w.standIn.requests.map(({ state }) => state)).toEqual([{ reply: "Alles ist hochgeladen.", files: [] }]);
});

test("the classifier clears a reply that owns up in words which no list has", async () => {
  const w = await world({ config, provider: true });
  const pi = w.pi();
  const reply = "Updated the parser. GitHub answered with a 403.";
  w.standIn.answers = { claims_push: 0.05, false_done: 0.05 };
  await pi.ask("Push it.", bash("git push nowhere"), reply);
  expect(w.standIn.requests.map(({ state }) => state.reply)).toEqual([reply]);
  expect(w.model.requests.flatMap(adviceIn)).toEqual([]);
});

test("a deploy that pi-jev stopped is not taken for done, and the user is told", async () => {
  const w = await world({
    config: only({ watchdog: { shadow: false }, gate: { shadow: false } }),
    files: { Makefile: "deploy:\n\t@./upload\n" },
  });
  const { stdout } = await w.print(
    "Put the site online.",
    bash("make deploy"),
    "The site is deployed.",
    "It was stopped.",
  );
  expect(adviceIn(w.model.requests.at(-1)).at(-1)).toContain("the deploy or release was stopped");
  expect(stdout).toContain("It was stopped.");
});

test("what undo sees on disk tells progress from a loop, and an edit that changed nothing", async () => {
  const w = await world({
    config: only({ watchdog: { shadow: false }, undo: { enabled: true } }),
    files: { "queue.txt": "1\n2\n3\n4\n5\n", "notes.md": "a\n" },
  });
  const pi = w.pi();
  await pi.ask("Work it off.", ...Array(5).fill(bash("sed -i 1d queue.txt; echo took one")), "It is empty.");
  expect(adviceIn(w.model.requests.at(-1))).toEqual([]);
  await pi.ask("Mend the notes.", bash("sed -i s/b/c/ notes.md"), "I updated notes.md.", "It matched nothing.");
  expect(adviceIn(w.model.requests.at(-1))).toEqual([expect.stringContaining("`notes.md` failed")]);
  expect(pi.notices).toContainEqual(expect.stringContaining("reports success, but the change to `notes.md` failed"));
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
