import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hashOf } from "../../src/workspace/store.ts";
import { CHECKOUT, writeFiles } from "../support/sandbox.ts";
import { project, treeOf } from "../support/trees.ts";

const GOLDEN = join(CHECKOUT, "test/golden/undo-format-1");

test("a store of format 1 is restored from, and a damaged step beside it does no harm", async () => {
  const p = project();
  p.sh("echo new > new.md");
  const step = readFileSync(join(GOLDEN, "step.jsonl"), "utf8").replaceAll('"/project', `"${p.cwd}`);
  cpSync(GOLDEN, join(p.folder, "objects"), { recursive: true });
  writeFiles(join(p.folder, "steps", hashOf(p.cwd).slice(0, 16)), { "1-a.json": step, "2-b.json": step.slice(0, 99) });
  await p.undo();
  expect(treeOf(p.cwd)).toEqual({ "notes.md": "100640 one\n", link: "-> notes.md" });
});
