// The lines that a commit or a push would add to the history. Nothing here touches the index.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import ignore from "ignore";
import { LIMITS } from "../policy/limits.ts";
import type { Staging } from "../shell/programs/git-requests.ts";
import { readObjects } from "./contents.ts";
import { contentOf, exists, statOf } from "./disk.ts";
import { type GitOptions, git, gitRecords, linesOf } from "./git.ts";
import { gitNameOf, isAtOrBelow, isInAny } from "./names.ts";
import { isRepository } from "./repository.ts";

export interface AddedLine {
  /** From the repository's root. */
  name: string;
  /** Counted from 1. Undefined where an edit has yet to place it. */
  line: number | undefined;
  text: string;
  /** Of a push: the commit that has it. */
  commit?: string | undefined;
}

/** `spared` is what the call takes out of the index again afterwards. */
export type PlacedStaging = Staging & { folder: string; spared: readonly string[] };

/** What the call does before its commit. */
export interface Preparation {
  stagings: readonly PlacedStaging[];
  /** The files and folders that it takes out of the index, or deletes. */
  withdrawn: readonly string[];
  /** What it puts into files, by path. */
  written: ReadonlyMap<string, string>;
}

/** A file as it would be added. */
type Added = Pick<AddedLine, "name" | "commit"> & { content: Buffer | undefined };

function linesIn(content: Buffer | undefined): string[] {
  if (content?.[0] === 0xff && content[1] === 0xfe) return content.toString("utf16le").split(/\r?\n/);
  return !content || content.includes(0) ? [] : content.toString().split(/\r?\n/);
}

/** Each line once, but for those that are `seen`. Throws past the limit. */
function newLinesIn(files: Iterable<Added>, seen = new Set<string>()): AddedLine[] {
  const added: AddedLine[] = [];
  let chars = 0;
  for (const { name, content, commit } of files) {
    for (const [at, text] of linesIn(content).entries()) {
      // A private key is known by the lines around it.
      if (seen.has(text) && !text.includes("PRIVATE KEY")) continue;
      seen.add(text);
      chars += text.length;
      if (chars > LIMITS.committedChars) throw new RangeError("it adds too much text");
      added.push({ name, line: at + 1, text, commit });
    }
  }
  return added;
}

function limited<T>(files: T[]): T[] {
  if (files.length > LIMITS.committedFiles) throw new RangeError("it adds too many files");
  return files;
}

function reaches({ folder, paths, takes, spared }: PlacedStaging, path: string): boolean {
  if (isInAny(spared, path) || (takes === "tracked" && !exists(path))) return false;
  const scopes = paths.map((each) => resolve(folder, each.replace(/[^/]*[*?:].*/, "")));
  return scopes.length === 0 || isInAny(scopes, path);
}

/** The files that the call writes and then stages. They are not on the disk yet, so git cannot list them. */
async function stagedUnwritten(root: string, preparation: Preparation, options: GitOptions): Promise<string[]> {
  const { stagings, written } = preparation;
  const inside = [...written.keys()].filter((path) => isAtOrBelow(root, path));
  const takenBy = (some: readonly PlacedStaging[]): string[] => {
    const taken = inside.filter((path) => some.some((staging) => reaches(staging, path)));
    return taken.map((path) => gitNameOf(root, path));
  };
  const names = takenBy(stagings);
  if (names.length === 0) return [];
  const query = ["check-ignore", "-z", "--stdin"];
  const ignored = await gitRecords(root, query, { ...options, records: names, tolerates: 1 });
  const forced = takenBy(stagings.filter(({ takes }) => takes === "ignored"));
  return names.filter((name) => forced.includes(name) || !ignored.includes(name));
}

/** The files that will be staged as they are on the disk. `unstaged` are those that the call takes out of the index. */
async function stagedAnew(
  root: string,
  preparation: Preparation,
  options: GitOptions,
  unstaged: string[],
): Promise<Set<string>> {
  const names = new Set<string>();
  const newlyIgnored = ignore().add(preparation.written.get(join(root, ".gitignore")) ?? "");
  for (const { folder, paths, takes, spared } of preparation.stagings) {
    // To git, a star also stands for folders.
    const scopes = paths.length > 0 ? paths.map((path) => path.replace(/[\ufdd0-\ufdd4]+|\*\*\//g, "*")) : [":/"];
    const list = (...flags: string[]): Promise<string[]> =>
      gitRecords(folder, ["ls-files", "-z", "--full-name", ...flags, "--", ...scopes], options);
    const taken = [await list("--modified")];
    if (takes === "ignored") taken.push(await list("--others"));
    if (takes === "untracked") taken.push(newlyIgnored.filter(await list("--others", "--exclude-standard")));
    if (takes === "untracked" && unstaged.length > 0) {
      const [inScope, ignored] = [await list("--cached"), await list("--cached", "--ignored", "--exclude-standard")];
      const isTaken = (name: string): boolean => inScope.includes(name) && !ignored.includes(name);
      taken.push(newlyIgnored.filter(unstaged).filter(isTaken));
    }
    for (const name of taken.flat()) if (!isInAny(spared, join(root, name))) names.add(name);
  }
  for (const name of newlyIgnored.filter(await stagedUnwritten(root, preparation, options))) names.add(name);
  return names;
}

function contentToStage(path: string, texts: Preparation["written"]): Buffer | undefined {
  const written = texts.get(path);
  const stats = statOf(path);
  const stored = stats?.isFile() && stats.size <= LIMITS.gitOutputBytes ? contentOf(path) : undefined;
  if (written === undefined) return stored;
  // What is not known of a text may be what the file holds now.
  return Buffer.from(written.replace(/[\ufdd0-\ufdd4]+\n?/, () => stored?.toString() ?? ""));
}

async function addedByStaging(root: string, preparation: Preparation, options: GitOptions): Promise<AddedLine[]> {
  const { withdrawn, written } = preparation;
  const staged = await gitRecords(root, ["diff", "--cached", "--name-only", "-z", "--diff-filter=d"], options);
  const stays = (name: string): boolean => !isInAny(withdrawn, join(root, name));
  const unstaged = staged.filter((name) => !stays(name));
  const fromDisk = await stagedAnew(root, preparation, options, unstaged);
  const fromIndex = staged.filter((name) => !fromDisk.has(name) && stays(name));
  const inHead = limited([...fromDisk, ...fromIndex]).map((name) => `HEAD:${name}`);
  const inIndex = fromIndex.map((name) => `:0:${name}`);
  const contents = await readObjects(root, inHead.concat(inIndex), options);

  // One at a time, so that no more is read past the limit.
  function* files(): Generator<Added> {
    for (const name of fromIndex) yield { name, content: contents.get(`:0:${name}`) };
    for (const name of fromDisk) yield { name, content: contentToStage(join(root, name), written) };
  }
  const committed = inHead.flatMap((object) => linesIn(contents.get(object)));
  return newLinesIn(files(), new Set(committed));
}

/** Rejects if that cannot be read. Where the call has yet to make the repository, an empty one elsewhere stands in. */
export async function addedByCommit(root: string, preparation: Preparation, signal: AbortSignal): Promise<AddedLine[]> {
  if (isRepository(root)) return addedByStaging(root, preparation, { signal, hasGlobs: true });
  const standIn = mkdtempSync(join(tmpdir(), "pi-jev-"));
  try {
    await git(standIn, ["init", "-q", "--bare", "--template="], { signal });
    const env = { GIT_DIR: standIn, GIT_WORK_TREE: root };
    return await addedByStaging(root, preparation, { signal, env, hasGlobs: true });
  } finally {
    rmSync(standIn, { recursive: true, force: true });
  }
}

/** Of every commit that no remote has, since a later one that removes a line does not take it out of the history. */
export async function addedByPush(root: string, sources: readonly string[], signal: AbortSignal): Promise<AddedLine[]> {
  const listing = ["rev-list", "--ignore-missing", "--reverse", "--stdin", "--not", "--remotes"];
  const commits = linesOf(await git(root, listing, { lines: sources, signal }));
  if (commits.length === 0) return [];
  const changing = ["diff-tree", "--stdin", "-r", "-c", "-z", "--root", "--name-only", "--no-renames"];
  const records = await gitRecords(root, changing, { lines: commits, signal });
  const isCommit = new Set(commits);
  const files: [commit: string, name: string][] = [];
  let current = "";
  for (const record of records) {
    if (isCommit.has(record)) current = record;
    else files.push([current, record]);
  }
  const objects = limited(files).map(([commit, name]) => `${commit}:${name}`);
  const contents = await readObjects(root, objects, { signal });

  return newLinesIn(files.map(([commit, name]) => ({ name, commit, content: contents.get(`${commit}:${name}`) })));
}

export interface Stashed {
  path: string;
  text: string;
  /** Applying the stash puts the file into the index, as it does a new one. */
  isStaged: boolean;
}

/** The text files that a stash changes. */
export async function filesInStash(
  root: string,
  { stash, withIndex }: { stash: string; withIndex: boolean },
  signal: AbortSignal,
): Promise<Stashed[]> {
  const list = (...args: string[]): Promise<string[]> =>
    gitRecords(root, ["diff-tree", "-r", "-z", "--name-only", "--root", "--no-commit-id", ...args, "--"], {
      signal,
    }).catch(() => []);
  if (stash.startsWith("-")) return [];
  const staged = withIndex ? await list(`${stash}^2`) : await list("--diff-filter=A", `${stash}^`, stash);
  const changed = (await list(`${stash}^`, stash)).map((name) => ({ name, object: `${stash}:${name}` }));
  const untracked = (await list(`${stash}^3`)).map((name) => ({ name, object: `${stash}^3:${name}` }));
  const files = limited([...changed, ...untracked]);
  const objects = files.map(({ object }) => object);
  const contents = await readObjects(root, objects, { signal });
  return files.flatMap(({ name, object }) => {
    const content = contents.get(object);
    if (!content || content.includes(0)) return [];
    return { path: join(root, name), text: content.toString(), isStaged: staged.includes(name) };
  });
}
