// The repository has no remote, so nothing is fetched.
import { existsSync, statSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { beforeAll, expect, test, vi } from "vitest";
import { installed } from "../../scripts/servers.ts";
import { filesIn } from "../support/sandbox.ts";
import { project } from "../support/trees.ts";

beforeAll(() => {
  // Last on the PATH, since its environment may bring a git of its own.
  vi.stubEnv("PATH", `${process.env.PATH}${delimiter}${dirname(installed("git-lfs"))}`);
  return () => void vi.unstubAllEnvs();
}, 600_000);

test("files under Git LFS come back whole, and a capture writes nothing to .git", async () => {
  const p = project();
  p.sh(`git lfs install --local; git lfs track '*.bin'; for name in clean touched edited; do seq 5000 | sed "s/^/$name/" > $name.bin; done
    touch -d 2020-01-01 *.bin; git add -A; git commit -qm one; echo work >> edited.bin`);
  expect(p.sh("git show HEAD:clean.bin")).toContain("oid sha256:");
  const before = p.state();
  p.sh("touch touched.bin");
  const inGit = () => filesIn(join(p.cwd, ".git")).map((file) => [file, statSync(file).mtimeMs]);
  const untouched = inGit();
  await p.call("rm clean.bin edited.bin; echo x > touched.bin");
  expect(inGit()).toEqual(untouched);
  expect((await p.undo()).left).toEqual([]);
  expect(p.state()).toEqual(before);
  await p.redo();
  expect([existsSync(join(p.cwd, "clean.bin")), p.read("touched.bin")]).toEqual([false, "x\n"]);
});
