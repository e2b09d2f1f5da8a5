import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readStub } from "../../src/modules/context/stubs.ts";
import { hasPointers } from "../../src/workers/trim/pointers.ts";
import { savedCopyNamedIn, writeFiles } from "../support/sandbox.ts";
import { githubToken } from "../support/secrets.ts";
import { sourceOf } from "../support/sessions.ts";
import { bash, call, only, world } from "../support/world.ts";

const LIVE = { shadow: false };
const SOURCE = `${sourceOf("a", 300)}\n`;
const read = (more = {}) => call("read", { path: "a.ts", ...more });
const isPointer = (text: string) => hasPointers([text]);
const isStub = (text: string) => readStub(text) !== undefined;

test("files, ranges and searches stay whole, and a log loses its colours", async () => {
  const w = await world({ config: only({ prune: LIVE }), files: { "a.ts": SOURCE } });
  const coloured = bash(String.raw`for n in $(seq 40); do printf '\033[1;32mstep\033[0m 0\rstep %s\n' $n; done`);
  const views = ["cat a.ts", "sed -n 1,300p a.ts", "head -n 300 a.ts", "grep export a.ts"];
  await w.print("Look.", ...views.map((command) => bash(command)), coloured);
  const results = w.model.results();
  expect(results.slice(0, 4)).toEqual(Array(4).fill(SOURCE));
  expect(results[4]).toMatch(/^\[pi-jev[^\n]*\]\nstep 1\nstep 2\n/);
});

test("a file that is read again shows what changed, and comes whole if the agent insists or asks for a range", async () => {
  const files = { "a.ts": SOURCE };
  const w = await world({ config: only({ prune: LIVE, shield: LIVE }), files });
  const edit = call("edit", { path: "a.ts", edits: [{ oldText: "a_150 =", newText: "renamed =" }] });
  await w.print(
    "Rename it.",
    read(),
    edit,
    bash(`echo ${githubToken()} >> a.ts`),
    read(),
    read(),
    read({ offset: 20, limit: 200 }),
  );
  const [, , , again, insisted, range] = w.model.results();
  expect(again).toMatch(/a_0 .*\n\[pi-jev.*\b148\b.*\b2-149\b.*a\.ts.*\n.*a_149 .*\n.*renamed =/);
  expect(again).toMatch(/a_299 .*\n<REDACTED:github/);
  expect(again.length).toBeLessThan(1000);
  expect(readFileSync(savedCopyNamedIn(again), "utf8")).toBe(insisted);
  expect(range).toContain(SOURCE.slice(19 * 50, 100 * 50));
});

test("what is pointed to stays as long as the pointer does, also after a resume", async () => {
  const context = { minContextTokens: 1000, minFreedTokens: 1, keepTurns: 4, readTurns: 4, paybackRequests: 0 };
  const w = await world({ config: only({ prune: { ...LIVE, context } }), files: { "a.ts": SOURCE } });
  const potter = (from: number) => [0, 1, 2, 3].map((turn) => bash(`echo ${from + turn}`));
  await w.print("Look.", bash("cat a.ts"), ...potter(0), bash("cat a.ts"), "Done.");
  const pi = w.pi("-c");
  await pi.send("set_model", { provider: "scripted", modelId: "large" });
  await pi.ask("Go on.", ...potter(4), "Done.");
  expect(w.model.results()[0]).toBe(SOURCE);
  expect(isPointer(w.model.results()[5])).toBe(true);
  await pi.send("set_model", { provider: "scripted", modelId: "small" });
  await pi.ask("And on.", "Done.");
  expect([0, 5].map((at) => isStub(w.model.results()[at]))).toEqual([true, true]);
});

test("a pointer gets its lines back when a compaction takes their source", async () => {
  const w = await world({ config: only({ prune: LIVE }), files: { "a.ts": SOURCE } });
  writeFiles(w.agentDir, {
    "settings.json": {
      ...JSON.parse(readFileSync(`${w.agentDir}/settings.json`, "utf8")),
      compaction: { keepRecentTokens: 500 },
    },
  });
  const pi = w.pi();
  await pi.ask("Look.", read(), "Done.");
  await pi.ask(`Again. ${"Please. ".repeat(400)}`, read(), "Done.");
  expect(w.model.results().map(isPointer)).toEqual([false, true]);
  await pi.send("compact");
  await pi.ask("Go on.", "Done.");
  expect(w.model.results()).toEqual([SOURCE]);
  await pi.stop();
  await w.pi("-c").ask("And now?", "Nothing.");
  expect(w.model.results()).toEqual([SOURCE]);
});

test("the watchdog sees a loop through the pointers", async () => {
  const w = await world({ config: only({ prune: LIVE, watchdog: LIVE }), files: { "a.ts": SOURCE } });
  await w.print("Look.", read(), read(), read(), "I have looked.");
  expect(w.model.results().map(isPointer)).toEqual([false, true, false]);
  expect(w.verdicts("watchdog").map(({ row }) => row)).toContain("loop");
});
