import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { LIMITS } from "../policy/limits.ts";
import { gitProgram } from "../workspace/git.ts";
import type { Job } from "./job.ts";

/** Git's output, from the root of the repository. Rejects if it fails. A repository's config cannot make it run a monitor. */
export async function git({ runtime: { host }, caller }: Job, ...args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(
    gitProgram(),
    ["--no-optional-locks", "-c", "core.fsmonitor=", "-c", "core.quotePath=false", ...args],
    { cwd: host.place.root, signal: caller.signal, timeout: LIMITS.toolCommandMs, maxBuffer: LIMITS.diffBytes },
  );
  return stdout;
}

export async function gitPaths(job: Job, command: string, ...args: string[]): Promise<string[]> {
  return (await git(job, command, "-z", ...args)).split("\0").filter(Boolean);
}
