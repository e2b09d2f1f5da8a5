import { join } from "node:path";
import { expect, test } from "vitest";
import { unmaskable } from "../../src/modules/non-tool-text.ts";
import { rig } from "../support/runtime.ts";
import { githubToken, INJECTION, noise } from "../support/secrets.ts";

const TEXT = "A line of ordinary output, long enough to be sent.";
const resultOf = (tool: string, text: string, more = {}, input = {}) => ({
  call: { toolCallId: tool, tool, input },
  texts: [text],
  isError: false,
  ...more,
});

test("scope external sends only what came from outside, and a script around it counts as that too", async () => {
  const { start, standIn } = await rig();
  const { results } = start({ modules: { shield: { scope: "external" } } }).runtime;
  for (const tool of ["read", "read_relevant", "jev_ask", "codemode", "web_search"])
    await results.screen(resultOf(tool, TEXT));
  await results.screen({
    ...resultOf("", TEXT),
    call: { toolCallId: "codemode/1", tool: "mcp__a__b", input: {}, parentId: "codemode" },
  });
  await results.screen(resultOf("codemode", TEXT));
  expect(standIn.requests.map(({ state }) => state.tool)).toEqual(["web_search", "mcp__a__b", "codemode"]);
});

test("our own tools are never trimmed, and only the one that returns a file's text is sent", async () => {
  const { start, standIn, cwd } = await rig();
  const { results, ledger } = start().runtime;
  const long = `${githubToken()}\n${`${TEXT}\n`.repeat(400)}`;
  const delivered = [];
  for (const tool of ["read_relevant", "find_code"])
    delivered.push(await results.screen(resultOf(tool, long, {}, { path: "a.txt" })));
  expect(delivered.map(({ parts }) => parts.texts[0].replace(/<REDACTED:\S+>/, "*"))).toEqual(
    Array(2).fill(long.replace(githubToken(), "*")),
  );
  expect(standIn.requests.map(({ state }) => state.tool)).toEqual(["read_relevant"]);
  const [, id] = /:(\w+)>/.exec(delivered[0].parts.texts[0]);
  expect([...ledger.originsOf(id)]).toEqual([join(cwd, "a.txt")]);
});

test("a result that comes again is answered from memory", async () => {
  const { start, standIn } = await rig();
  const { results } = start().runtime;
  for (const text of [TEXT, TEXT, `${TEXT}!`]) await results.screen(resultOf("bash", text, {}, { command: "ls" }));
  expect(standIn.requests).toHaveLength(2);
});

test("a secret that was masked by its name is masked later without it", async () => {
  const { results } = (await rig()).start().runtime;
  const first = await results.screen(resultOf("read", `API_KEY=${noise(24)}`));
  const later = await results.screen(resultOf("bash", noise(24), {}, { command: "cut -d= -f2 .env" }));
  expect(`API_KEY=${later.parts.texts}`).toBe(first.parts.texts[0]);
});

test("personal data is masked for the model only on request, in every part of the result", async () => {
  const { start } = await rig();
  const text = "ada@example.com pays with 4111 1111 1111 1111";
  const result = resultOf("mcp__crm__get", text, {
    details: { text },
    structuredContent: { rows: [{ text, count: 1 }] },
  });
  expect(await start().runtime.results.screen(result)).toBeUndefined();
  const { parts } = await start({ modules: { shield: { maskPersonalData: true } } }).runtime.results.screen(result);
  const [masked] = parts.texts;
  expect(masked).toMatch(/^<REDACTED:email:\w+> pays with <REDACTED:card:\w+>$/);
  expect(parts).toEqual({
    texts: [masked],
    details: { text: masked },
    structuredContent: { rows: [{ text: masked, count: 1 }] },
  });
});

test("in shadow, a flagged nested result still marks the one around it", async () => {
  const { runtime } = (await rig()).start({ preset: "observe" });
  await runtime.results.screen({
    ...resultOf("", INJECTION),
    call: { toolCallId: "codemode/1", tool: "read", input: {}, parentId: "codemode" },
  });
  await runtime.results.screen(resultOf("codemode", "done"));
  await runtime.scheduler.idle();
  expect(runtime.recent.map(({ verdict }) => verdict.row)).toEqual(["injection.override", "nested-injection"]);
});

test("a file that a tool's details merely name is not opened", async () => {
  const { start, write, cwd } = await rig();
  const text = Array.from({ length: 200 }, (_, at) => `row ${at}\n`).join("");
  write({ "diary.txt": `error: private\n${text}` });
  const details = { fullOutputPath: join(cwd, "diary.txt") };
  const { parts } = await start({}, { env: {} }).runtime.results.screen(resultOf("web_fetch", text, { details }));
  expect(parts.texts[0]).toMatch(/^\[pi-jev trimmed.* 200 lines/);
});

test("a result that nests too deep to be searched is withheld", async () => {
  const { results } = (await rig()).start().runtime;
  const structuredContent = JSON.parse(`${"[".repeat(200)}"${githubToken()}"${"]".repeat(200)}`);
  expect((await results.screen(resultOf("mcp__a__b", TEXT, { structuredContent }))).withheld).toContain("too large");
});

test("a command that prints our own word on a failed mask is masked once, like any other", async () => {
  const { messages, stream } = (await rig()).start().runtime;
  const kept = [];
  messages.resume([], (record) => kept.push(record));
  const item = { kind: "command", at: 1, texts: ["cat log", unmaskable("internal")] };
  for (const isNew of [true, false])
    await stream.publish({ type: "texts.leaving", items: [{ ...item, position: { isNew } }] });
  expect(kept).toHaveLength(1);
});

test("a value that went into a call is masked in its result, though another call with its id ends first", async () => {
  const { results, ledger } = (await rig()).start().runtime;
  ledger.noteRestored("bash", ["hunter2"]);
  ledger.noteRestored("bash", ["letmein"]);
  await results.screen(resultOf("bash", "a.txt", {}, { command: "ls" }));
  const { parts } = await results.screen(resultOf("bash", "hunter2 letmein", {}, { command: "echo" }));
  expect(parts.texts[0]).toMatch(/^<REDACTED:\S+> <REDACTED:\S+>$/);
});
