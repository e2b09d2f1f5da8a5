import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readStub } from "../../src/modules/context/stubs.ts";
import { readJsonLines } from "../support/sandbox.ts";
import { githubToken } from "../support/secrets.ts";
import { sourceOf } from "../support/sessions.ts";
import { bash, call, only, world } from "../support/world.ts";

const names = (count: number) => Array.from({ length: count }, (_, at) => `file${at}`);
const filesOf = (count: number) => Object.fromEntries(names(count).map((name) => [`${name}.ts`, sourceOf(name, 102)]));
const read = (name: string) => call("read", { path: `${name}.ts` });
const isStub = (text: string) => readStub(text) !== undefined;
const savedCopyOf = (stub: string) => readFileSync(readStub(stub).savedAt, "utf8");
const SOON = { minContextTokens: 1000, keepTurns: 2, paybackRequests: 0 };

/** How many requests did not start with the whole of the one before. */
const prefixChanges = (requests) =>
  requests.filter(({ messages }, at) => {
    const before = requests[at - 1]?.messages ?? [];
    return JSON.stringify(messages.slice(0, before.length)) !== JSON.stringify(before);
  }).length;

test("over 100 reads the context ends much smaller, in a few batches that survive a resume", {
  timeout: 180_000,
}, async () => {
  const w = await world({ config: only({ prune: { shadow: false } }), files: filesOf(100) });
  const pi = w.pi();
  await pi.ask("Read the code.", ...names(100).map(read), "Done.");
  const results = w.model.results();
  expect(JSON.stringify(w.model.requests.at(-1).messages).length).toBeLessThan(0.6 * 100 * 5100);
  expect(prefixChanges(w.model.requests)).toBeGreaterThanOrEqual(1);
  expect(prefixChanges(w.model.requests)).toBeLessThanOrEqual(5);
  expect(results[0]).toMatch(/^.*\b102\b.*file0\.ts.*$/);
  expect(savedCopyOf(results[0])).toBe(sourceOf("file0", 102));
  expect(results.slice(-10).filter(isStub)).toEqual([]);

  await pi.ask("Look at the first again.", read("file0"), "Done.");
  expect(await pi.command("/jev")).toMatch(/saved +\$\d+\.\d+ .*\b1 miss/);
  await pi.stop();
  const entries = readJsonLines(w.sessionFiles()[0]);
  expect(entries.filter(({ type }) => type === "context_edit")).toHaveLength(w.model.results().filter(isStub).length);
  expect(JSON.stringify(entries)).toContain("file1_50");

  await w.pi("-c").ask("And now?", "Nothing.");
  expect(prefixChanges(w.model.requests.slice(-2))).toBe(0);
});

test("a cold cache is used at once, a command's output is saved redacted, and a failure stays", async () => {
  const files = { ...filesOf(4), "notes.txt": `${sourceOf("notes")}\n${githubToken()}` };
  const w = await world({ config: only({ prune: { shadow: false, context: SOON } }), files });
  const pi = w.pi();
  await pi.ask("Look.", bash("cat notes.txt"), bash("cat file3.ts; exit 1"), ...names(3).map(read), "Done.");
  expect(w.model.results().filter(isStub)).toEqual([]);

  await pi.send("set_model", { provider: "scripted", modelId: "large" });
  await pi.ask("Go on.", "Done.");
  expect(w.model.results().map(isStub)).toEqual([true, false, true, true, false]);
  const saved = savedCopyOf(w.model.results()[0]);
  expect(saved).toContain("notes_50");
  expect(saved).not.toContain(githubToken());
  expect(await pi.command("/jev trace")).toMatch(/stub +cold-cache.*\b3\b/);

  // A branch from before the batch has its outputs back, and gets a batch of its own when it is next cold.
  const [, second] = (await pi.send("get_fork_messages")).messages;
  await pi.send("fork", { entryId: second.entryId });
  await pi.ask("Another way.", "Done.");
  expect(w.model.results().map(isStub)).toEqual([true, false, true, true, false]);
  expect(w.model.results()[0]).not.toBe(w.model.requests.at(-2).messages.find(({ role }) => role === "tool").content);
});

test("a read whose file is gone is saved, and a screenshot stays", async () => {
  const shot = `export default (pi) => pi.registerTool({ name: "shot", label: "shot", description: "A screenshot.",
    parameters: { type: "object", properties: {} },
    execute: async () => ({ content: [{ type: "text", text: "A caption" }, { type: "image", mimeType: "image/gif",
      data: "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==" }] }) });`;
  const w = await world({
    config: only({ prune: { shadow: false, context: SOON } }),
    files: { ...filesOf(4), "shot.ts": shot },
  });
  const pi = w.pi("-e", "shot.ts");
  await pi.ask("Look.", call("shot", {}), read("file0"), bash("rm file0.ts"), ...names(4).slice(1).map(read), "Done.");
  await pi.send("set_model", { provider: "scripted", modelId: "large" });
  await pi.ask("Go on.", "Done.");
  const [screenshot, stub] = w.model.results();
  expect(screenshot).toContain("A caption");
  expect(savedCopyOf(stub)).toBe(sourceOf("file0", 102));
});

test("the classifier spares an output, and shadow changes nothing but still counts a miss", async () => {
  const w = await world({ config: only({ prune: { context: SOON } }), files: filesOf(6), provider: true });
  w.standIn.answers = (state) => ({ relevance: state.tool_output.includes("file1_") ? 2 : 0 });
  const pi = w.pi();
  await pi.ask("Look.", ...names(6).map(read), "Done.");
  await pi.send("set_model", { provider: "scripted", modelId: "large" });
  await pi.ask("Go on.", read("file1"), read("file0"), "Done.");
  await expect.poll(() => pi.command("/jev")).toMatch(/\b1 miss.*\$0\.0\d*[1-9]/);
  await pi.stop();
  expect(w.verdicts("prune").filter(({ outcome }) => outcome === "stub")).toMatchObject([
    { live: false, stubs: 4, spared: 1 },
  ]);
  expect(w.model.seen()).not.toContain("pi-jev pruned");
  expect(readFileSync(w.sessionFiles()[0], "utf8")).not.toContain("context_edit");
});
