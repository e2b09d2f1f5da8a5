import { cpSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hashOf } from "../../src/workspace/store.ts";
import { sweep } from "../../src/workspace/sweep.ts";
import { CHECKOUT, writeFiles } from "../support/sandbox.ts";
import { project, treeOf } from "../support/trees.ts";

const GOLDEN = join(CHECKOUT, "test/golden/undo-format-1");
const DEAD_OWNER = `${2 ** 30}-a`;

test("a store of format 1 is restored from, and a damaged step beside it does no harm", async () => {
  const p = project();
  p.sh("echo new > new.md");
  const step = readFileSync(join(GOLDEN, "step.jsonl"), "utf8").replaceAll('"/project', `"${p.cwd}`);
  cpSync(GOLDEN, join(p.folder, "objects"), { recursive: true });
  writeFiles(join(p.folder, "steps", hashOf(p.cwd).slice(0, 16)), { "1-a.json": step, "2-b.json": step.slice(0, 99) });
  await p.undo();
  expect(treeOf(p.cwd)).toEqual({ "notes.md": "100640 one\n", link: "-> notes.md" });
});

test("what a later release stored is refused by name, and outlasts a sweep with its copies", async () => {
  const p = project();
  await p.call("echo new > new.md");
  const step = readFileSync(join(GOLDEN, "step.jsonl"), "utf8").replace('"format":1', '"format":2');
  const [copy] = /[0-9a-f]{64}/.exec(step);
  const id = hashOf(p.cwd).slice(0, 16);
  const later = {
    [`steps/${id}/${Date.now()}-a.json`]: step,
    [`objects/${copy}`]: "one\n",
    [`held/${DEAD_OWNER}/open-${id}.json`]: '{"format":2}',
    [`held/${DEAD_OWNER}/${copy}`]: "one\n",
  };
  writeFiles(p.folder, later);
  utimesSync(join(p.folder, "objects", copy), 0, 0);
  await expect(p.undo()).rejects.toThrow(/-a\.json .*format 2/);
  await sweep(p.workspace.store, p.workspace.caps);
  for (const [name, text] of Object.entries(later)) expect(readFileSync(join(p.folder, name), "utf8")).toBe(text);
  expect(p.has("new.md")).toBe(true);
});

test("steps from before a step knew what it holds are restored, and keep a stash whose work is not back", async () => {
  const folder = join(CHECKOUT, "test/golden/undo-format-1-git");
  const play = () => {
    const p = project();
    // The commits get the ids that the steps name.
    Object.assign(p.env, { GIT_AUTHOR_DATE: "2026-01-01T00:00Z", GIT_COMMITTER_DATE: "2026-01-01T00:00Z" });
    const [setUp, ...calls] = readFileSync(join(folder, "calls.txt"), "utf8").trim().split("\n");
    p.sh(setUp);
    const before = p.state();
    for (const command of calls) p.sh(command);
    p.sh("git reflog expire --expire=now HEAD refs/heads/main; git gc -q --prune=now");
    cpSync(join(folder, "objects"), join(p.folder, "objects"), { recursive: true });
    const steps = readFileSync(join(folder, "steps.jsonl"), "utf8")
      .replaceAll('"/project', `"${p.cwd}`)
      .trim()
      .split("\n");
    writeFiles(
      join(p.folder, "steps", hashOf(p.cwd).slice(0, 16)),
      Object.fromEntries(steps.map((step, at) => [`${at}-a.json`, step])),
    );
    return { p, before };
  };
  const { p, before } = play();
  expect((await p.undo({ prompt: true })).left).toEqual([]);
  expect(p.state()).toEqual(before);

  const edited = play().p;
  edited.write({ b: "again" });
  await edited.undo({ prompt: true });
  expect(edited.sh("git show stash:b")).toBe("work\n");
});
