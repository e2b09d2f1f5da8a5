// Reads a repository's state. Nothing here writes to it.
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import { isWithin } from "../policy/paths.ts";
import type { Place } from "../shell/analysis.ts";
import { hasProject } from "../shell/paths.ts";
import { textAt } from "./disk.ts";
import { type GitOptions, git, gitBytes, gitRecords, linesOf, programsOf } from "./git.ts";
import { gitFolderOf, OPERATION_REFS } from "./git-folder.ts";
import { upFrom } from "./names.ts";
import type { GitChange, Repository } from "./records.ts";

type Refs = Pick<Repository, "refs" | "elsewhere" | "remotes" | "stash">;

export const INTENT: string = "intent-to-add";
const GITLINK = "160000";

// biome-ignore format: flags read better on one line
const STATUS = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty"];

const blobOf = (mode = "", oid = ""): string => (/^0+$/.test(mode) ? "" : `${mode} ${oid}`);
export const oidsIn = (text: string): string[] => text.match(/(?<=^|^\S+ )[0-9a-f]{40,64}\b/gm) ?? [];

/** Whether any of these values of the index or a tree is a submodule. */
export const hasGitlink = (...values: string[]): boolean => values.join().includes(`${GITLINK} `);

/** HEAD as the value of a change. */
export const headOf = ({ branch, commit }: Repository): string => `${branch} ${commit}`;

function dirtyIn(line: string): Repository["dirty"][number] {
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
export const repositoryAt = (path: string): string | undefined => upFrom(path).find(isRepository);

/** A home or system folder is none, even if git tracks it. */
export const isProject = (root: string, place: Place): boolean => hasProject({ ...place, root });

/** The repository that has a path, unless that is a home folder. */
export function repositoryOf(path: string, place: Place): string | undefined {
  const root = repositoryAt(dirname(path));
  return root && isProject(root, place) ? root : undefined;
}

/** A broken `.git` never makes git fall back on a repository further up. */
function look(root: string, args: string[], signal?: AbortSignal): Promise<string> {
  return git(root, args, { signal, env: { GIT_CEILING_DIRECTORIES: dirname(root) }, isFrequent: true });
}

/** With git's other format these are files, and are saved as such. */
async function operationRefs(root: string, signal?: AbortSignal): Promise<Refs["refs"]> {
  if (!existsSync(join(gitFolderOf(root), "reftable"))) return {};
  const answers = await git(root, ["cat-file", "--batch-check=%(objectname)"], { lines: OPERATION_REFS, signal });
  const pairs = linesOf(answers).map((oid, at) => [OPERATION_REFS[at], oid] as const);
  return Object.fromEntries(pairs.filter(([, oid]) => /^[0-9a-f]+$/.test(oid)));
}

export async function readRefs(root: string, signal?: AbortSignal): Promise<Refs> {
  const format = "--format=%(objectname)%00%(refname)%00%(HEAD)%00%(worktreepath)";
  const query = ["for-each-ref", format, "refs/heads", "refs/tags", "refs/remotes", "refs/stash"];
  const listed = await look(root, query, signal);
  const found: Refs = { refs: await operationRefs(root, signal), elsewhere: [], remotes: [], stash: "" };
  for (const line of linesOf(listed)) {
    const [oid = "", name = "", here, worktree] = line.split("\0");
    if (name === "refs/stash") {
      const log = await look(root, ["log", "-g", "--no-show-signature", "--format=%H %gs", name, "--"], signal);
      found.stash = linesOf(log).reverse().join("\n");
    } else if (name.startsWith("refs/remotes/")) found.remotes.push(oid);
    else if (name.startsWith("refs/")) found.refs[name] = oid;
    if (worktree && here !== "*") found.elsewhere.push(name);
  }
  return found;
}

/** Rejects if git cannot read it. */
export async function readRepository(root: string, signal?: AbortSignal): Promise<Repository> {
  const [status, refs] = await Promise.all([look(root, STATUS, signal), readRefs(root, signal)]);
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
  const { filters } = await programsOf(root, { signal });
  const names = filters.filter((name) => name !== "lfs" && /^[\w.-]+$/.test(name));
  if (names.length === 0) return [];
  const patterns = names.map((name) => `:(attr:filter=${name})`);
  return gitRecords(root, ["ls-files", "-z", "--", ...patterns], { signal, hasGlobs: true });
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
export async function objectSizes(folder: string, oids: string[], options?: GitOptions): Promise<Map<string, number>> {
  if (oids.length === 0) return new Map();
  const query = ["cat-file", "--batch-check=%(objectname) %(objectsize)"];
  const answers = await git(folder, query, { ...options, lines: oids });
  const found = [...answers.matchAll(/^(\w+) (\d+)$/gm)];
  return new Map(found.map(([, oid = "", size]) => [oid, Number(size)]));
}

/** What `rev-list` and its like read: the commits that `wanted` lead to and `held` do not. */
export function rangeOf(wanted: readonly string[], held: readonly string[]): string[] {
  const excluded = held.filter(Boolean).map((oid) => `^${oid}`);
  return [...wanted.filter(Boolean), ...new Set(excluded)];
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
  return linesOf(await git(root, args, { lines: rangeOf(wanted, held), signal }));
}

/** The files that these commits change. Of a merge or a stash, those that differ from all its parents. */
export async function namesChangedBy(
  root: string,
  commits: readonly string[],
  signal?: AbortSignal,
): Promise<string[]> {
  const args = ["diff-tree", "--stdin", "-r", "-c", "-z", "--root", "--name-only", "--no-commit-id", "--no-renames"];
  return commits.length > 0 ? gitRecords(root, args, { lines: commits, signal }) : [];
}

/** The folders of its submodules that are checked out. */
export function submodulesOf(root: string): string[] {
  const values = textAt(join(root, ".gitmodules")).matchAll(/^[ \t]*path[ \t]*=[ \t]*(?:"(.*?)"|([^#;\n]*))/gim);
  const names = Array.from(values, ([, quoted, plain = ""]) => quoted ?? plain.trim());
  const folders = names.map((name) => resolve(root, name));
  return folders.filter((folder) => folder !== root && isWithin(root, folder)).filter(isRepository);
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

export const dirtyPathsOf = ({ root, dirty }: Repository): string[] => dirty.map(([name]) => join(root, name));

/** The contents that only the index holds. */
export function stagedIn({ dirty }: Repository): string[] {
  const staged = dirty.filter(([, { head, index }]) => head !== index && !index.startsWith(GITLINK));
  return staged.flatMap(([, { index }]) => oidsIn(index));
}

/** The objects that the earlier side of these changes points to, but for committed blobs. */
export function wantedBy(changes: readonly GitChange[], before: Repository): string[] {
  const staged = new Set(stagedIn(before));
  return changes.flatMap(({ type, before: value }) =>
    oidsIn(value).filter((oid) => type !== "index" || staged.has(oid)),
  );
}

/** A pack of all that `wanted` needs and `held` does not have. Undefined if that is nothing. Rejects past `maxBytes`. */
export async function packOf(
  root: string,
  wanted: readonly string[],
  held: readonly string[],
  options: GitOptions,
): Promise<Buffer | undefined> {
  const kept = new Set(held);
  const needed = wanted.filter((oid) => oid && !kept.has(oid));
  if (needed.length === 0) return undefined;
  // In a partial clone, what the remote has promised is not here, and need not be saved.
  const args = ["pack-objects", "--revs", "--stdout", "-q", "--missing=allow-promisor"];
  const pack = await gitBytes(root, args, { ...options, lines: rangeOf(needed, held) });
  const objects = pack.readUInt32BE(8);
  return objects > 0 ? pack : undefined;
}
