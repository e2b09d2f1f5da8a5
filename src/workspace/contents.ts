// Reads what a file holds in a commit.
import { createHash } from "node:crypto";
import { dirname } from "node:path";
import { isWithin } from "../policy/paths.ts";
import { sameContent } from "./changes.ts";
import { type GitOptions, gitBytes } from "./git.ts";
import { gitNameOf } from "./names.ts";
import type { Entry } from "./records.ts";
import { oidsIn, repositoryAt } from "./repository.ts";
import { hashOf } from "./store.ts";

/** The objects that git has of these, by the names given, such as `HEAD:a.ts`. Rejects with `RangeError` if they cannot be read. */
export async function readObjects(
  root: string,
  names: readonly string[],
  options?: GitOptions,
): Promise<Map<string, Buffer>> {
  const asked = [...new Set(names)].filter((name) => !name.includes("\n"));
  const contents = new Map<string, Buffer>();
  if (asked.length === 0) return contents;
  const output = await gitBytes(root, ["cat-file", "--batch"], { ...options, lines: asked }).catch(() => undefined);
  if (!output) throw new RangeError("git could not give all of its files");
  let at = 0;
  for (const name of asked) {
    const end = output.indexOf("\n", at);
    const size = /^\w+ \w+ (\d+)$/.exec(output.toString("latin1", at, end))?.[1];
    at = end + 1;
    if (size === undefined) continue;
    contents.set(name, output.subarray(at, at + Number(size)));
    at += Number(size) + 1;
  }
  return contents;
}

/** What each of these commits holds of each file, by `commit:path`. An empty commit is the index. A file of another worktree or repository is looked up there. */
export async function contentsIn(
  root: string,
  wanted: readonly (readonly [commit: string, path: string])[],
  signal?: AbortSignal,
): Promise<Map<string, Buffer>> {
  const folders = new Set(wanted.map(([, path]) => dirname(path)));
  const owners = new Map([...folders].map((folder) => [folder, repositoryAt(folder)]));
  const contents = new Map<string, Buffer>();
  for (const [owner, own] of Map.groupBy(wanted, ([, path]) => owners.get(dirname(path)) ?? root)) {
    const inside = own.filter(([, path]) => isWithin(owner, path));
    const keys = new Map(inside.map(([commit, path]) => [`${commit}:${gitNameOf(owner, path)}`, `${commit}:${path}`]));
    const objects = await readObjects(owner, [...keys.keys()], { signal }).catch(() => []);
    for (const [name, content] of objects) contents.set(keys.get(name) as string, content);
  }
  return contents;
}

/** What one commit holds of each of these files, by path. */
export async function committedContents(
  root: string,
  paths: readonly string[],
  commit = "HEAD",
): Promise<Map<string, Buffer>> {
  const wanted = paths.map((path) => [commit, path] as const);
  const contents = await contentsIn(root, wanted);
  return new Map([...contents].map(([key, content]) => [key.slice(commit.length + 1), content]));
}

/** As the file would be on the disk, with either kind of line ends. */
export function entriesFor(content: Buffer): Entry[] {
  const withCrlf = Buffer.from(content.toString("latin1").replace(/\r?\n/g, "\r\n"), "latin1");
  return [content, withCrlf].map((each) => ({ kind: "file", hash: hashOf(each), size: each.length, mode: 0 }));
}

export function isContentOf(entry: Entry, content: Buffer): boolean {
  if (entry.kind !== "tracked") return entriesFor(content).some((each) => sameContent(each, entry));
  const [oid = ""] = oidsIn(entry.blob);
  const hash = createHash(oid.length === 40 ? "sha1" : "sha256");
  return hash.update(`blob ${content.length}\0`).update(content).digest("hex") === oid;
}
