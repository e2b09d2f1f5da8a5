// Version 0.1.0, taken from git, for the figure that is a ratio against it.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CHECKOUT } from "../../test/support/sandbox.ts";

export const RELEASE = "12cf90c";

let folder: string | undefined;

/** The path of a checkout of it. It uses today's libraries, and is removed when the process exits. */
export function release(): string {
  if (folder) return folder;
  const made = mkdtempSync(join(tmpdir(), "pi-jev-release-"));
  process.on("exit", () => rmSync(made, { recursive: true, force: true }));
  const archive = join(made, "release.tar");
  execFileSync("git", ["archive", "--output", archive, RELEASE], { cwd: CHECKOUT });
  execFileSync("tar", ["-xf", archive], { cwd: made });
  symlinkSync(join(CHECKOUT, "node_modules"), join(made, "node_modules"));
  folder = made;
  return made;
}
