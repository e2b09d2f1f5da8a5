import { LIMITS } from "../policy/limits.ts";
import { git as gitIn } from "../workspace/git.ts";
import type { Job } from "./job.ts";

/** Git's output, from the root of the repository, as the user's own git would give it. Rejects if it fails. */
export function git({ runtime: { host }, caller }: Job, ...args: string[]): Promise<string> {
  const signal = AbortSignal.any([
    AbortSignal.timeout(LIMITS.toolCommandMs),
    ...(caller.signal ? [caller.signal] : []),
  ]);
  const options = { signal, maxBytes: LIMITS.diffBytes, runsFilters: true, hasGlobs: true };
  return gitIn(host.place.root, ["-c", "core.quotePath=false", ...args], options);
}

export async function gitPaths(job: Job, command: string, ...args: string[]): Promise<string[]> {
  return (await git(job, command, "-z", ...args)).split("\0").filter(Boolean);
}
