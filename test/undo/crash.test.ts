import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { sweep } from "../../src/workspace/sweep.ts";
import { CHECKOUT, writeFiles } from "../support/sandbox.ts";
import { project } from "../support/trees.ts";

/** Kills its process just before the nth rename, by which every file of the store and of a restore is put in place. */
const KILLER = `import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
const { renameSync } = fs;
let left = Number(process.env.KILL_AT);
fs.renameSync = (from, to) => {
  if (String(to).startsWith(process.env.HOME) && --left === 0) process.kill(process.pid, "SIGKILL");
  renameSync(from, to);
};
syncBuiltinESMExports();`;

const FILES = "for n in 1 2 3; do echo work$n > $n; done";

function killedAt(p: ReturnType<typeof project>, rename: number, args: string[]) {
  writeFiles(p.root, { "killer.mjs": KILLER });
  const env = { ...p.env, KILL_AT: String(rename) };
  return spawnSync(process.execPath, ["--import", join(p.root, "killer.mjs"), ...args], { cwd: p.cwd, env }).signal;
}

// Renames 1 to 6 save the present, 7 is the journal, and 8 to 10 are the files.
test.each([2, 7, 9])(
  "a restore that is killed at rename %i finishes, and can be redone",
  { timeout: 60_000 },
  async (rename) => {
    const p = project();
    p.sh(FILES);
    const before = p.state();
    await p.call("for n in 1 2 3; do echo ruin$n > $n; done");
    const ruined = p.state();
    expect(killedAt(p, rename, [join(CHECKOUT, "bin/pi-jev.mjs"), "undo", "--yes"])).toBe("SIGKILL");
    await p.undo();
    expect(p.state()).toEqual(before);
    await p.redo();
    expect(p.state()).toEqual(ruined);
  },
);

test("a capture that is killed leaves the project as it was, and the store clean after a sweep", {
  timeout: 60_000,
}, async () => {
  const p = project();
  p.sh(FILES);
  const before = p.state();
  const url = (file: string) => JSON.stringify(pathToFileURL(join(CHECKOUT, "src/workspace", file)));
  const { place, caps } = p.workspace;
  const script = `import { Capture } from ${url("capture.ts")}; import { UndoStore } from ${url("store.ts")};
    const [place, caps, folder] = ${JSON.stringify([place, caps, p.folder])};
    await new Capture({ place, caps, store: new UndoStore(folder, place.root) }).add({ paths: [], isWide: true });`;
  expect(killedAt(p, 2, ["--input-type=module", "-e", script])).toBe("SIGKILL");
  expect(await p.undo()).toBeUndefined();
  expect(p.state()).toEqual(before);
  await sweep(p.workspace.store, caps);
  expect(p.sh("find . -type f", p.folder)).toBe("");
});
