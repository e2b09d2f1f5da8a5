// What a repository knows of its remotes. None of them is contacted.
import { git, gitRecords, linesOf } from "./git.ts";
import type { PushState } from "./refspecs.ts";

/** Rejects outside a repository. */
export async function readPushState(folder: string, signal: AbortSignal): Promise<PushState> {
  const query = ["config", "-z", "--get-regexp", "^(push|remote|branch|user)\\."];
  const [records, listed, head] = await Promise.all([
    gitRecords(folder, query, { tolerates: 1, signal }),
    git(folder, ["for-each-ref", "--format=%(refname) %(symref)"], { signal }),
    git(folder, ["symbolic-ref", "-q", "HEAD"], { tolerates: 1, signal }),
  ]);
  const pairOf = (text: string, separator: string): [string, string] => {
    const [first = "", second = "true"] = text.split(separator);
    return [first, second];
  };
  return {
    branch: head.trim().replace("refs/heads/", "") || undefined,
    refs: new Map(linesOf(listed).map((line) => pairOf(line, " "))),
    settings: records.map((record) => pairOf(record, "\n")),
  };
}

/** The addresses of those who wrote the commits that only this branch of a remote has, and that `kept` lack. */
export async function authorsOnlyOn(
  folder: string,
  { tip, trackingRef, kept }: { tip: string; trackingRef: string; kept: readonly string[] },
  signal: AbortSignal,
): Promise<string[]> {
  const others = [`--exclude=${trackingRef.replace("refs/remotes/", "")}`, "--remotes"];
  const log = ["log", "--no-show-signature", "--format=%ae", "--not", ...others, "--not", "--end-of-options"];
  const authors = await git(folder, [...log, tip, ...kept.map((each) => `^${each}`), "--"], { signal });
  return [...new Set(linesOf(authors.toLowerCase()))];
}
