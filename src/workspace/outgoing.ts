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
import { gitNameOf, isAtOrBelow } from "./names.ts";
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

/** What the call does before its commit. */
export interface Preparation {
  /** `spared` is what the call takes out of the index again afterwards. */
  stagings: readonly (Staging & { folder: string; spared: readonly string[] })[];
  /** The files and folders that it takes out of the index, or deletes. */
  withdrawn: readonly string[];
  /** What it puts into files, by path. */
  written: ReadonlyMap<string, string>;
}

const AS_TYPED = { GIT_LITERAL_PATHSPECS: "0" };

/** Gathers lines, each only once. Throws past the limit. */
class Lines {
  readonly added: AddedLine[] = [];
  readonly #seen = new Set<string>();
  #chars = 0;

  /** For a text that the history has already. */
  pass(content: Buffer | undefined): void {
    for (const text of this.#split(content)) this.#seen.add(text);
  }

  add(name: string, content: Buffer | undefined, commit?: string): void {
    for (const [at, text] of this.#split(content).entries()) {
      // A private key is known by the lines around it.
      if (this.#seen.has(text) && !text.includes("PRIVATE KEY")) continue;
      this.#seen.add(text);
      this.#chars += text.length;
      if (this.#chars > LIMITS.committedChars) throw new RangeError("it adds too much text");
      this.added.push({ name, line: at + 1, text, commit });
    }
  }

  #split(content: Buffer | undefined): string[] {
    if (content?.[0] === 0xff && content[1] === 0xfe) return content.toString("utf16le").split(/\r?\n/);
    return !content || content.includes(0) ? [] : content.toString().split(/\r?\n/);
  }
}

function limited<T>(files: T[]): T[] {
  if (files.length > LIMITS.committedFiles) throw new RangeError("it adds too many files");
  return files;
}

/** The files that the call writes and then stages. They are not on the disk yet, so git cannot list them. */
async function stagedUnwritten(
  root: string,
  { stagings, written }: Preparation,
  options: GitOptions,
): Promise<string[]> {
  const takers = (path: string): Staging[] =>
    stagings.filter(({ folder, paths, takes, spared }) => {
      if (spared.some((each) => isAtOrBelow(each, path))) return false;
      const scopes = paths.length > 0 ? paths.map((each) => resolve(folder, each.replace(/[^/]*[*?:].*/, ""))) : [root];
      return scopes.some((scope) => isAtOrBelow(scope, path)) && (takes !== "tracked" || exists(path));
    });
  const paths = [...written.keys()].filter((path) => isAtOrBelow(root, path) && takers(path).length > 0);
  if (paths.length === 0) return [];
  const input = paths.map((path) => `${gitNameOf(root, path)}\0`).join("");
  const ignored = await gitRecords(root, ["check-ignore", "-z", "--stdin"], { ...options, input, tolerates: 1 });
  const isForced = (path: string): boolean => takers(path).some(({ takes }) => takes === "ignored");
  const staged = paths.filter((path) => isForced(path) || !ignored.includes(gitNameOf(root, path)));
  return staged.map((path) => gitNameOf(root, path));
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
      taken.push(newlyIgnored.filter(unstaged).filter((name) => inScope.includes(name) && !ignored.includes(name)));
    }
    for (const name of taken.flat()) if (!spared.some((path) => isAtOrBelow(path, join(root, name)))) names.add(name);
  }
  for (const name of newlyIgnored.filter(await stagedUnwritten(root, preparation, options))) names.add(name);
  return names;
}

function contentToStage(path: string, written: string | undefined): Buffer | undefined {
  const stats = statOf(path);
  const stored = stats?.isFile() && stats.size <= LIMITS.gitOutputBytes ? contentOf(path) : undefined;
  if (written === undefined) return stored;
  // What is not known of a text may be what the file holds now.
  return Buffer.from(written.replace(/[\ufdd0-\ufdd4]+\n?/, () => stored?.toString() ?? ""));
}

async function addedByStaging(root: string, preparation: Preparation, options: GitOptions): Promise<AddedLine[]> {
  const { withdrawn, written } = preparation;
  const staged = await gitRecords(root, ["diff", "--cached", "--name-only", "-z", "--diff-filter=d"], options);
  const stays = (name: string): boolean => !withdrawn.some((path) => isAtOrBelow(path, join(root, name)));
  const unstaged = staged.filter((name) => !stays(name));
  const fromDisk = await stagedAnew(root, preparation, options, unstaged);
  const fromIndex = staged.filter((name) => !fromDisk.has(name) && stays(name));
  const names = limited([...fromDisk, ...fromIndex]);
  const objects = [...names.map((name) => `HEAD:${name}`), ...fromIndex.map((name) => `:0:${name}`)];
  const contents = await readObjects(root, objects, options);

  const lines = new Lines();
  for (const name of names) lines.pass(contents.get(`HEAD:${name}`));
  for (const name of fromIndex) lines.add(name, contents.get(`:0:${name}`));
  for (const name of fromDisk) lines.add(name, contentToStage(join(root, name), written.get(join(root, name))));
  return lines.added;
}

/** Rejects if that cannot be read. Where the call has yet to make the repository, an empty one elsewhere stands in. */
export async function addedByCommit(root: string, preparation: Preparation, signal: AbortSignal): Promise<AddedLine[]> {
  if (isRepository(root)) return addedByStaging(root, preparation, { signal, env: AS_TYPED });
  const standIn = mkdtempSync(join(tmpdir(), "pi-jev-"));
  try {
    await git(standIn, ["init", "-q", "--bare", "--template="], { signal });
    const env = { ...AS_TYPED, GIT_DIR: standIn, GIT_WORK_TREE: root };
    return await addedByStaging(root, preparation, { signal, env });
  } finally {
    rmSync(standIn, { recursive: true, force: true });
  }
}

/** Of every commit that no remote has, since a later one that removes a line does not take it out of the history. */
export async function addedByPush(root: string, sources: readonly string[], signal: AbortSignal): Promise<AddedLine[]> {
  const input = `${sources.join("\n")}\n`;
  const listing = ["rev-list", "--ignore-missing", "--reverse", "--stdin", "--not", "--remotes"];
  const commits = linesOf(await git(root, listing, { input, signal }));
  if (commits.length === 0) return [];
  const changing = ["diff-tree", "--stdin", "-r", "-c", "-z", "--root", "--name-only", "--no-renames"];
  const records = await gitRecords(root, changing, { input: `${commits.join("\n")}\n`, signal });
  const isCommit = new Set(commits);
  const files: [commit: string, name: string][] = [];
  let current = "";
  for (const record of records) {
    if (isCommit.has(record)) current = record;
    else files.push([current, record]);
  }
  const objects = limited(files).map(([commit, name]) => `${commit}:${name}`);
  const contents = await readObjects(root, objects, { signal });

  const lines = new Lines();
  for (const [commit, name] of files) lines.add(name, contents.get(`${commit}:${name}`), commit);
  return lines.added;
}

/** The text files that a stash changes. `isStaged`: applying it puts the file into the index, as it does a new one. */
export async function filesInStash(
  root: string,
  { stash, withIndex }: { stash: string; withIndex: boolean },
  signal: AbortSignal,
): Promise<{ path: string; text: string; isStaged: boolean }[]> {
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
