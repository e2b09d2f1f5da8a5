// Pointers and stubs stand in Pi's sessions as text, and are read back from it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readStub } from "../../src/modules/context/stubs.ts";
import { hasPointers } from "../../src/workers/trim/pointers.ts";
import { CHECKOUT, readJsonLines, writeFiles } from "../support/sandbox.ts";
import { only, world } from "../support/world.ts";

const GOLDEN = join(CHECKOUT, "test/golden/session-pruned-format-1.jsonl");
const entries = readJsonLines(GOLDEN);

test("a pointer of format 1 gets its lines back when a compaction takes their source", async () => {
  const [source, pointer] = entries
    .filter(({ message }) => message?.toolName === "read")
    .map(({ message }) => message.content[0].text);
  expect(hasPointers([pointer])).toBe(true);

  const w = await world({ config: only({ prune: { shadow: false } }) });
  const settings = JSON.parse(readFileSync(join(w.agentDir, "settings.json"), "utf8"));
  writeFiles(w.agentDir, { "settings.json": { ...settings, compaction: { keepRecentTokens: 200 } } });
  writeFiles(w.home, { "session.jsonl": readFileSync(GOLDEN, "utf8").replace('"/project"', JSON.stringify(w.cwd)) });
  const pi = w.pi("--session", join(w.home, "session.jsonl"));
  await pi.send("compact");
  await pi.ask("Go on.", "Done.");
  expect(w.model.results()).toEqual([source]);
});

test("a stub of format 1 names its saved copy", () => {
  const { replacement } = entries.find(({ type }) => type === "context_edit");
  expect(readStub(replacement.content[0].text)).toEqual({
    savedAt: "/home/someone/.pi/agent/jev/outputs/4bf85ed8f5.txt",
  });
});
