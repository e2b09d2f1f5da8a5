// Measures what a call would destroy that git could not give back. Whatever cannot be told throws `Unmeasurable`.
import type { Stats } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import picomatch from "picomatch";
import { LIMITS } from "../policy/limits.ts";
import { isWithin as isSpelledWithin } from "../policy/paths.ts";
import type { Place } from "../shell/analysis.ts";
import { classOf, hasProject } from "../shell/paths.ts";
import { globOf } from "../shell/pattern.ts";
import { committedContents } from "./contents.ts";
import { contentOf, listBelow, realEntry, realOf, statOf } from "./disk.ts";
import { gitRecords } from "./git.ts";
import { commonFolderOf, gitFolderOf } from "./git-folder.ts";
import { HistoryStake, Unmeasurable } from "./history-stake.ts";
import { linesNotIn } from "./lines.ts";
import { dotGitOf } from "./names.ts";
import {
  commitsOnlyIn,
  filteredIn,
  isRepository,
  type Repository,
  readRepository,
  repositoryAt,
  submodulesOf,
  tipsOf,
  treeChanges,
} from "./repository.ts";
import { folded } from "./spellings.ts";

/** Which of the files in a scope a command takes. */
export type Kind = "changed" | "untracked" | "ignored";
export const ALL_KINDS: readonly Kind[] = ["changed", "untracked", "ignored"];

/** Nobody keeps work in these. Other generated folders, such as `tmp` and `out`, count. */
const DISPOSABLE = /(^|\/)(node_modules|__pycache__|\.(pytest|mypy|ruff)_cache|\.DS_Store)(\/|$)/;

/** Where a disk ignores letter case, git and the command may spell one path differently. Elsewhere this only counts more. */
const isWithin = (folder: string, path: string): boolean => isSpelledWithin(folded(folder), folded(path));
const isIgnoreFile = (path: string): boolean => basename(path) === ".gitignore";
const isLinkedWorktree = (root: string): boolean => isRepository(root) && commonFolderOf(root) !== gitFolderOf(root);

/** The files at or below a path. */
export function filesAt(
  path: string,
  enters = (folder: string): boolean => !DISPOSABLE.test(basename(folder)),
): string[] {
  const stats = statOf(path);
  if (!stats?.isDirectory()) return stats ? [path] : [];
  const below = listBelow(path, LIMITS.undoFiles, enters);
  if (!below) throw new Unmeasurable();
  return below.filter((each) => !statOf(each)?.isDirectory());
}

/** The sum of what the parts of one command would take. */
export class Stake {
  readonly files: Set<string> = new Set();
  /** How git sees each file that has been looked at. */
  readonly kinds: Map<string, Kind> = new Map();
  /** The files of which the index's content goes too. */
  readonly staged: Set<string> = new Set();
  /** The files and folders within which it destroys. */
  readonly scopes: string[] = [];
  readonly history: HistoryStake;
  /** A part so far removes or changes a `.gitignore`, so what is ignored now may not be by the next part. */
  changesIgnores = false;
  readonly #place: Place;
  readonly #signal: AbortSignal;
  #reading: Promise<Repository> | undefined;

  /** `place` holds no links. */
  constructor(place: Place, signal: AbortSignal) {
    this.#place = place;
    this.#signal = signal;
    this.history = new HistoryStake(place.root, () => this.#repository(), signal);
  }

  /** Throws unless git, run in this folder, would work on the project's own repository. */
  assertOwn(folder: string): void {
    if (repositoryAt(folder) !== this.#place.root || !hasProject(this.#place)) throw new Unmeasurable();
  }

  /** The files of these kinds in a scope, which may be a glob. `removes`: the command takes committed files too. */
  async uncommitted(scope: string, kinds: readonly Kind[], removes = false): Promise<string[]> {
    const { root } = this.#place;
    const parts = scope.split("/");
    const globAt = parts.findIndex((part) => /[*?]/.test(part));
    const named = realEntry(globAt < 0 ? scope : parts.slice(0, globAt).join("/"));
    const rest = globAt < 0 ? undefined : parts.slice(globAt).join("/");
    const name = rest?.replace(/^\*\*\//, "");
    // Whether a link is followed depends on a slash that the analysis does not keep.
    if (statOf(named)?.isSymbolicLink() || /[[\]{}()!\\]|\//.test(name ?? "")) throw new Unmeasurable();
    const base = realOf(named);
    const matches = name === undefined ? () => true : picomatch(name, { dot: true, nocase: true });
    if (name !== rest) return this.#atAnyDepth(base, matches, kinds);
    const isInScope = (path: string): boolean =>
      isWithin(base, path) && matches(path.slice(base.length + 1).split("/")[0] ?? "");
    this.scopes.push(base);
    if (!hasProject({ ...this.#place, root: base })) throw new Unmeasurable();
    if (rest === undefined && !isSpelledWithin(base, root) && isLinkedWorktree(base)) return this.#inWorktree(base);
    if (!isSpelledWithin(root, base) || !isRepository(root)) {
      // Nothing is known to be committed here, so all of it counts, and an empty answer is no all-clear.
      const all = filesAt(base, () => true).filter(isInScope);
      if (all.length === 0 && statOf(base)) throw new Unmeasurable();
      return all;
    }

    this.assertOwn(base);
    const repository = await this.#repository();
    const { dirty, ignored } = repository;
    if (submodulesOf(root).some(isInScope)) throw new Unmeasurable();
    const ignoredNames = new Set(ignored);
    const isDisposable = (name: string): boolean => ignoredNames.has(name) && DISPOSABLE.test(name);
    const files: string[] = [];
    for (const kind of kinds) {
      const names =
        kind === "changed" ? [...dirty.map(([name]) => name), ...(await this.#unwatched(base))] : repository[kind];
      const paths = names.filter((name) => !isDisposable(name)).map((name) => resolve(root, name));
      const reached = paths.flatMap((path) => (isWithin(path, base) ? [base] : [path].filter(isInScope)));
      for (const file of reached.flatMap((path) => filesAt(path))) {
        files.push(file);
        this.kinds.set(file, kind);
      }
    }
    // A shell's `*` passes over names that begin with a dot.
    const isTaken = (path: string): boolean => isInScope(path) && (dirname(path) !== base || !rest?.startsWith("*"));
    return [...files.filter(isInScope), ...(removes ? this.#unlisted(base, isTaken) : [])];
  }

  add(path: string, kind: Kind): void {
    this.files.add(path);
    this.kinds.set(path, kind);
  }

  async addFiles(scope: string, kinds: readonly Kind[], removes = false): Promise<void> {
    this.#take(await this.uncommitted(scope, kinds, removes));
  }

  /** For a path as git reads it, in which a star also stands for folders. */
  async addPathspec(pathspec: string, kinds: readonly Kind[]): Promise<void> {
    const base = pathspec.replace(/\/[^/]*\*.*$/, "");
    if (base !== pathspec && realOf(base) !== base) throw new Unmeasurable();
    const glob = folded(pathspec).replaceAll("**/", "*");
    const spelling = globOf(`${glob}|${glob}/*`);
    const matches = (path: string): boolean => base === pathspec || spelling.test(folded(path));
    this.#take((await this.uncommitted(base, kinds)).filter(matches));
    if (!kinds.includes("changed")) return;
    // The index is emptied too, where a staged version may be the only one left.
    const { root, dirty } = await this.#repository();
    for (const [name, { head, index }] of dirty) {
      const path = join(root, name);
      if (index === head || index === "" || !isWithin(base, path) || !matches(path)) continue;
      this.add(path, "changed");
      this.staged.add(path);
    }
  }

  /** `switches`: the branch that is checked out stays where it is. */
  async addReset(revision = "HEAD", switches = false): Promise<void> {
    const { root, commit } = await this.#repository();
    const target = await this.history.commitAt(revision);
    await this.addPathspec(root, ["changed"]);
    if (!switches) await this.history.moveHead(target);
    // A file that only the other commit has replaces whatever lies at its path.
    for (const [name, [was]] of await treeChanges(root, commit, target)) {
      this.changesIgnores ||= isIgnoreFile(name);
      for (const path of was === "" ? filesAt(join(root, name)) : []) this.files.add(path);
    }
  }

  /** For a stash that the call makes and then drops. Where it makes none, the newest one of those before goes. */
  async addFreshStash(kinds: readonly Kind[], isSure: boolean): Promise<void> {
    const { root, dirty, untracked, stash } = await this.#repository();
    await this.addPathspec(root, kinds);
    const hasWork = dirty.length > 0 || (kinds.includes("untracked") && untracked.length > 0);
    if (stash !== "" && !(isSure && hasWork)) await this.history.addStashes(0);
  }

  #take(paths: readonly string[]): void {
    for (const path of paths) this.files.add(path);
    this.changesIgnores ||= paths.some(isIgnoreFile);
  }

  /** The lines of its text files that HEAD does not have. */
  async lines(): Promise<number> {
    const isSmall = (stats: Stats | undefined) => stats?.isFile() && stats.size <= LIMITS.undoDiffBytes;
    const paths = [...this.files].slice(0, LIMITS.undoWeighedFiles).filter((path) => isSmall(statOf(path)));
    const committed = await committedContents(this.#place.root, paths);
    let lines = 0;
    for (const path of paths) {
      const content = contentOf(path);
      if (content && !content.includes(0)) lines += linesNotIn(content, committed.get(path)).length;
    }
    return lines;
  }

  /** Whether git has been read, and has a commit to give files back from. */
  async hasHistory(): Promise<boolean> {
    return Boolean((await this.#reading)?.commit);
  }

  #repository(): Promise<Repository> {
    this.#reading ??= readRepository(this.#place.root, this.#signal);
    return this.#reading;
  }

  /** The files below a folder that have a matching name, or lie in a folder that has. */
  async #atAnyDepth(base: string, matches: (name: string) => boolean, kinds: readonly Kind[]): Promise<string[]> {
    const namesOf = (path: string): string[] => path.slice(dirname(base).length + 1).split("/");
    const found = new Set(filesAt(base).filter((path) => namesOf(path).some((name) => matches(name))));
    const isUnlisted = (path: string): boolean =>
      Boolean(dotGitOf(path)) || repositoryAt(dirname(path)) !== repositoryAt(base);
    if ([...found].some(isUnlisted)) throw new Unmeasurable();
    return (await this.uncommitted(base, kinds)).filter((path) => found.has(path));
  }

  /** A linked worktree's history stays when it goes, and its ignored output is nobody's work. */
  async #inWorktree(root: string): Promise<string[]> {
    const place = { ...this.#place, root };
    const inner = new Stake(place, this.#signal);
    const [repository] = await Promise.all([inner.#repository(), this.#repository()]);
    const held = [...tipsOf(repository), ...repository.remotes];
    if ((await commitsOnlyIn(root, [repository.commit], held, this.#signal)).length > 0) throw new Unmeasurable();
    const files = await inner.uncommitted(root, ALL_KINDS);
    return files.filter((path) => inner.kinds.get(path) !== "ignored" || classOf(path, place) !== "generated");
  }

  /** The files of the repositories below a folder. Git lists no `.git`, nor what lies in a committed pointer to one. */
  #unlisted(base: string, isTaken: (path: string) => boolean): string[] {
    const own = join(this.#place.root, ".git");
    const enters = (path: string): boolean => basename(path) !== ".git" && !DISPOSABLE.test(basename(path));
    const isEntered = statOf(base)?.isDirectory() && !DISPOSABLE.test(base.slice(this.#place.root.length));
    const below = isEntered ? listBelow(base, LIMITS.undoFiles, enters) : [];
    if (!below || base.slice(this.#place.root.length).split("/").includes(".git")) throw new Unmeasurable();
    const taken = [base, ...below].filter((path) => (isIgnoreFile(path) || basename(path) === ".git") && isTaken(path));
    if (taken.includes(own)) throw new Unmeasurable();
    this.changesIgnores ||= taken.some(isIgnoreFile);
    return taken.filter((path) => !isIgnoreFile(path)).flatMap((path) => filesAt(dirname(path)));
  }

  /** Files whose changes git does not report: behind a clean filter, or marked `assume-unchanged` or `skip-worktree`. */
  async #unwatched(scope: string): Promise<string[]> {
    const listed = await gitRecords(this.#place.root, ["ls-files", "-v", "-z", "--", scope], { signal: this.#signal });
    const marked = listed.filter((line) => /^[a-zS] /.test(line)).map((line) => line.slice(2));
    return [...marked, ...(await filteredIn(this.#place.root, this.#signal))];
  }
}
