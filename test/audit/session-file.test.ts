import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { openSession } from "../../src/store/session-file.ts";
import { readCalls } from "../support/recorded-calls.ts";
import { makeSandbox } from "../support/sandbox.ts";
import { Recording } from "../support/sessions.ts";

const sandbox = makeSandbox();
const file = join(sandbox.cwd, "session.jsonl");
afterAll(sandbox.remove);

async function read(text: string, maxChars = 1e6) {
  writeFileSync(file, text);
  const { header, entries, broken } = await openSession(file, maxChars);
  return { header, entries: await Array.fromAsync(entries), broken };
}

function sample() {
  const session = new Recording();
  session.user("Count the files.");
  session.run("codemode", { code: "" }, "2", {
    nestedCalls: { calls: [{ id: "call_1/1", name: "bash", arguments: { command: "ls" } }] },
  });
  session.add({ type: "compaction", summary: "So far.", firstKeptEntryId: session.user("Go on.") });
  return session;
}

test.each([1, 2, 3])("format %i gives a chain of entries, and a compaction that points into it", async (format) => {
  const { header, entries } = await read(sample().text(format));
  expect(header).toMatchObject({ format, cwd: "/home/someone/project" });
  expect(entries.map(({ kind }) => kind)).toEqual(["user", "assistant", "result", "user", "compaction"]);
  expect(entries.map(({ parentId }) => parentId)).toEqual([undefined, ...entries.slice(0, -1).map(({ id }) => id)]);
  expect(entries[4]).toMatchObject({ firstKeptId: entries[3].id, line: 6 });
});

test("a BOM, CRLF and blank lines change nothing", async () => {
  const bodies = async (text: string) => (await read(text)).entries.map(({ line, source, ...entry }) => entry);
  expect(await bodies(`\ufeff${sample().text().replaceAll("\n", "\r\n\r\n")}`)).toEqual(await bodies(sample().text()));
});

test("the child of a broken line stays on its branch", async () => {
  const lines = sample().text().split("\n");
  const { entries, broken } = await read(lines.with(3, lines[3].slice(0, 50)).join("\n"));
  expect(broken).toMatchObject([{ number: 4 }]);
  expect(entries[2]).toMatchObject({ id: "e4", parentId: "e2" });
});

test.each([
  ["", /is empty/],
  ['{"log":"pi-jev"}\n', /:1: not a Pi session/],
  ['{"type":"session","version":4}\n', /format.*1 to 3/],
  [`{"type":"session"}\n${"x".repeat(2000)}`, /longer than 1000/],
])("what cannot be read is refused with the cause (%#)", async (text, message) => {
  await expect(read(text + (text.length > 1000 ? "x".repeat(200_000) : ""), 1000)).rejects.toThrow(message);
});

test("a message under another type is a broken line, and a damaged count is no count", async () => {
  const { entries, broken } = await read(
    sample().text().replace('"type":"message"', '"type":"mesage"').replace('"input":1,', '"input":null,'),
  );
  expect(broken).toMatchObject([{ number: 2 }]);
  expect(entries[0]).toMatchObject({ kind: "assistant", usage: { cacheWrite: 0 } });
});

test("calls come with their request and result", async () => {
  writeFileSync(file, sample().text());
  expect(await Array.fromAsync(readCalls(file, 1e6))).toMatchObject([
    { toolCallId: "call_1/1", input: { command: "ls" } },
    { toolCallId: "call_1", tool: "codemode", request: "Count the files.", result: { texts: ["2"] } },
  ]);
});

test("any JSON in any field gives a broken line, or an entry whose parent came before it", async () => {
  const any = fc.jsonValue({ maxDepth: 2 });
  const message = fc.record({
    role: fc.constantFrom("user", "assistant", "toolResult", "bashExecution"),
    content: any,
    usage: any,
    nestedCalls: any,
  });
  const type = fc.constantFrom("message", "compaction", "context_edit", "model_change", "custom_message");
  const entry = fc.record({
    type,
    id: any,
    parentId: any,
    timestamp: any,
    replacement: any,
    message: fc.oneof(any, message),
  });
  const property = fc.asyncProperty(fc.array(entry), async (lines) => {
    const { entries, broken } = await read(
      [{ type: "session", version: 3 }, ...lines].map((line) => JSON.stringify(line)).join("\n"),
    );
    const ids = entries.map(({ id }) => id);
    expect(new Set(ids).size + broken.length).toBe(lines.length);
    for (const [at, { parentId }] of entries.entries()) expect([undefined, ...ids.slice(0, at)]).toContain(parentId);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
