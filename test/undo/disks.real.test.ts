// Mounting needs root and FUSE, and Debian's ntfs-3g.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { openByLsof } from "../../src/workspace/processes.ts";
import { checkSharedRepository } from "../support/sharing.ts";
import { guarded, server } from "../support/undoing.ts";

const folder = mkdtempSync(join(tmpdir(), "pi-jev-disk-"));
const [image, on] = [join(folder, "image"), join(folder, "mount")];
/** The mount lists every name in lower case, whatever git's index has. */
const COMMITTED =
  "mkdir Components; echo a > Components/Button.tsx; echo b > Components/Card.tsx; git add -A; git commit -qm one";

beforeAll(() => {
  mkdirSync(on);
  execFileSync("truncate", ["-s", "1G", image]);
  execFileSync("mkntfs", ["-F", "-Q", "-q", image], { stdio: "pipe" });
  execFileSync("lowntfs-3g", ["-o", "ignore_case", image, on]);
  return () => {
    execFileSync("umount", ["-l", on]);
    rmSync(image);
  };
});

test("on a disk that ignores case, work comes back under either spelling, and nothing else goes", async () => {
  const p = guarded(`${COMMITTED}; echo work > components/button.tsx`, { on });
  await p.run("echo 1 > COMPONENTS/button.tsx; touch components/new.tsx");
  await p.script("echo 2 > Components/Button.tsx");
  await p.run("rm -r components");
  expect(await p.takeBack("--prompt")).toMatchObject({ code: 0 });
  expect([p.read("components/button.tsx"), p.read("Components/Card.tsx"), p.has("components/new.tsx")]).toEqual([
    "work\n",
    "b\n",
    false,
  ]);
});

test("there, work is at stake under either spelling", async () => {
  const p = guarded(`${COMMITTED}; echo work > components/button.tsx`, { on, replies: [] });
  expect(await p.judgeAndRun("rm -rf components")).toContain("did not run");
  expect(p.dialogs.join()).toContain("At stake: 1 file");
});

test("there, no undo loses what the user had or made", { timeout: 1_800_000 }, () =>
  checkSharedRepository(Number(process.env.PI_JEV_TREES ?? 40), on),
);

test("lsof, which stands in where there is no /proc, names the process that writes a file", async () => {
  const p = guarded("touch written read");
  const other = server(p.cwd);
  await other.run(`fs.openSync("written", "a"); fs.openSync("read", "r")`);
  const open = await openByLsof();
  const writerOf = (name: string) => {
    const { dev, ino } = statSync(join(p.cwd, name), { bigint: true });
    return open.get(`${dev}:${ino}`);
  };
  expect([writerOf("written"), writerOf("read")]).toEqual([expect.stringContaining(`pid ${other.pid}`), undefined]);
});
