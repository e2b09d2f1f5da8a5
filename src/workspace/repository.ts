// Reads a repository's state. Nothing here writes to it.
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import { isWithin } from "../policy/paths.ts";
import type { Place } from "../shell/analysis.ts";
import { hasProject } from "../shell/paths.ts";
import { contentOf } from "./disk.ts";
import { filtersOf, type GitOptions, git, gitBytes, gitRecords, linesOf } from "./git.ts";
import { ancestorsOf } from "./names.ts";
import { lookingAt, type Refs, readRefs } from "./refs.ts";

/** A path that differs from HEAD. Both values are `mode oid`, or empty. */
export interface Dirty {
  head: string;
  /** During a conflict, one line for each stage, ending in its number. `INTENT` after `git add -N`. */
  index: string;
}

export interface Repository extends Refs {
  root: string;
  /** The branch's full name, or `HEAD` when detached. */
  branch: string;
  /** Empty before the first commit. */
  commit: string;
  dirty: [path: string, Dirty][];
  /** From the root. A folder that git did not enter ends in a slash. */
  untracked: string[];
  ignored: string[];
  /** As `filteredIn` gives them. Only a capture asks. */
  filtered?: string[];
}

export const INTENT: string = "intent-to-add";
export const GITLINK: string = "160000";

// biome-ignore format: flags read better on one line
const STATUS = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty"];

const blobOf = (mode = "", oid = ""): string => (/^0+$/.test(mode) ? "" : `${mode} ${oid}`);
export const oidsIn = (text: string): string[] => text.match(/(?<=^|^\S+ )[0-9a-f]{40,64}\b/gm) ?? [];

/** HEAD as the value of a change. */
export const headOf = ({ branch, commit }: Repository): string => `${branch} ${commit}`;

function dirtyIn(line: string): [string, Dirty] {
  const fields = line.split(" ");
  if (fields[0] === "1") {
    const index = fields[1] === ".A" ? INTENT : blobOf(fields[4], fields[7]);
    return [fields.slice(8).join(" "), { head: blobOf(fields[3], fields[6]), index }];
  }
  const stages = [1, 2, 3].map((stage) => blobOf(fields[2 + stage], fields[6 + stage]));
  const index = stages.flatMap((blob, at) => (blob ? [`${blob} ${at + 1}`] : [])).join("\n");
  return [fields.slice(10).join(" "), { head: stages[1] ?? "", index }];
}

export const isRepository = (folder: string): boolean => existsSync(join(folder, ".git"));
export const repositoryAt = (path: string): string | undefined => [path, ...ancestorsOf(path)].find(isRepository);

/** The repository that has a path, unless that is a home folder. */
export function repositoryOf(path: string, place: Place): string | undefined {
  const root = repositoryAt(dirname(path));
  return root !== undefined && hasProject({ ...place, root }) ? root : undefined;
}

/** Rejects if git cannot read it. */
export async function readRepository(root: string, signal?: AbortSignal): Promise<Repository> {
  const [status, refs] = await Promise.all([git(root, STATUS, lookingAt(root, signal)), readRefs(root, signal)]);
  const found: Repository = { root, branch: "HEAD", commit: "", dirty: [], untracked: [], ignored: [], ...refs };
  for (const line of status.split("\0")) {
    if (line.startsWith("? ")) found.untracked.push(line.slice(2));
    else if (line.startsWith("! ")) found.ignored.push(line.slice(2));
    else if (/^[1u] /.test(line)) found.dirty.push(dirtyIn(line));
    else if (/^# branch\.oid [0-9a-f]/.test(line)) found.commit = line.slice("# branch.oid ".length);
    else if (/^# branch\.head (?!\(detached\)$)/.test(line))
      found.branch = line.replace("# branch.head ", "refs/heads/");
  }
  return found;
}

/** The committed files of which git may hold only a part, such as a notebook without its outputs. LFS keeps all. */
export async function filteredIn(root: string, signal?: AbortSignal): Promise<string[]> {
  const filters = (await filtersOf(root, signal)).filter((name) => name !== "lfs" && /^[\w.-]+$/.test(name));
  if (filters.length === 0) return [];
  const patterns = filters.map((name) => `:(attr:filter=${name})`);
  return gitRecords(root, ["ls-files", "-z", "--", ...patterns], { signal, env: { GIT_LITERAL_PATHSPECS: "0" } });
}

/** An entry of the index. `flag` is `H` for a file that git watches, and `S` for one that it leaves off the disk. */
export interface Indexed {
  flag: string;
  blob: string;
}

export async function readIndex(root: string, options?: GitOptions): Promise<Map<string, Indexed>> {
  const index = new Map<string, Indexed>();
  // A line is `flag mode oid stage`, a tab, and the name.
  for (const line of await gitRecords(root, ["ls-files", "-v", "-s", "-z"], options)) {
    const tab = line.indexOf("\t");
    index.set(line.slice(tab + 1), { flag: line.charAt(0), blob: line.slice(2, tab - 2) });
  }
  return index;
}

/** The size of each of these objects that git has. */
export async function objectSizes(
  folder: string,
  oids: readonly string[],
  options?: GitOptions,
): Promise<Map<string, number>> {
  if (oids.length === 0) return new Map();
  const query = ["cat-file", "--batch-check=%(objectname) %(objectsize)"];
  const answers = await git(folder, query, { ...options, input: `${oids.join("\n")}\n` });
  return new Map([...answers.matchAll(/^(\w+) (\d+)$/gm)].map(([, oid = "", size]) => [oid, Number(size)]));
}

/** What `rev-list` and its like read: the commits that `wanted` lead to and `held` do not. */
export function rangeOf(wanted: readonly string[], held: readonly string[]): string {
  const excluded = held.filter(Boolean).map((oid) => `^${oid}`);
  return `${[...new Set([...wanted.filter(Boolean), ...excluded])].join("\n")}\n`;
}

/** The newest of the commits that `wanted` lead to and `held` do not. */
export async function commitsOnlyIn(
  root: string,
  wanted: readonly string[],
  held: readonly string[],
  signal?: AbortSignal,
): Promise<string[]> {
  if (wanted.every((oid) => held.includes(oid))) return [];
  const args = ["rev-list", "--ignore-missing", `--max-count=${LIMITS.undoCommits}`, "--stdin"];
  return linesOf(await git(root, args, { input: rangeOf(wanted, held), signal }));
}

/** The files that these commits change. Of a merge or a stash, those that differ from all its parents. */
export async function namesChangedBy(
  root: string,
  commits: readonly string[],
  signal?: AbortSignal,
): Promise<string[]> {
  const args = ["diff-tree", "--stdin", "-r", "-c", "-z", "--root", "--name-only", "--no-commit-id", "--no-renames"];
  return commits.length > 0 ? gitRecords(root, args, { input: `${commits.join("\n")}\n`, signal }) : [];
}

/** The folders of its submodules that are checked out. */
export function submodulesOf(root: string): string[] {
  const listed = contentOf(join(root, ".gitmodules"))?.toString() ?? "";
  const values = [...listed.matchAll(/^[ \t]*path[ \t]*=[ \t]*(?:"(.*?)"|([^#;\n]*))/gim)];
  const folders = values.map(([, quoted, plain = ""]) => resolve(root, quoted ?? plain.trim()));
  return folders.filter((folder) => folder !== root && isWithin(root, folder) && isRepository(folder));
}

/** Each path that differs between two commits, with its blob in both. An empty commit stands for no files. */
export async function treeChanges(
  root: string,
  from: string,
  to: string,
  options?: GitOptions,
): Promise<Map<string, [string, string]>> {
  const changes = new Map<string, [string, string]>();
  if (from === to) return changes;
  const empty = from && to ? "" : (await git(root, ["hash-object", "-t", "tree", "--stdin"], options)).trim();
  const listed = await git(root, ["diff-tree", "-r", "-z", "--no-renames", from || empty, to || empty], options);
  const fields = listed.split("\0");
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [oldMode, newMode, oldOid, newOid] = (fields[at] as string).slice(1).split(" ");
    changes.set(fields[at + 1] as string, [blobOf(oldMode, oldOid), blobOf(newMode, newOid)]);
  }
  return changes;
}

/** The commits that its own branches, tags and stashes point to. */
export function tipsOf({ refs, stash }: Pick<Refs, "refs" | "stash">): string[] {
  return [...Object.values(refs), ...oidsIn(stash)];
}

/** The contents that only the index holds. */
export function stagedIn({ dirty }: Repository): string[] {
  const staged = dirty.filter(([, { head, index }]) => head !== index && !index.startsWith(GITLINK));
  return staged.flatMap(([, { index }]) => oidsIn(index));
}

/** A pack of all that `wanted` needs and `held` does not have. Undefined if that is nothing. */
export async function packOf(
  root: string,
  wanted: readonly string[],
  held: readonly string[],
  options: { maxBytes: number; signal?: AbortSignal | undefined },
): Promise<Buffer | undefined> {
  const kept = new Set(held.filter(Boolean));
  const needed = wanted.filter((oid) => oid && !kept.has(oid));
  if (needed.length === 0) return undefined;
  // In a partial clone, what the remote has promised is not here, and need not be saved.
  const args = ["pack-objects", "--revs", "--stdout", "-q", "--missing=allow-promisor"];
  const pack = await gitBytes(root, args, { ...options, input: rangeOf(needed, held) });
  const objects = pack.readUInt32BE(8);
  return objects > 0 ? pack : undefined;
}
