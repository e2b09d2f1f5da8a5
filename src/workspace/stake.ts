// Measures what a call would destroy that git could not give back. Whatever cannot be told throws.
import type { Stats } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import picomatch from "picomatch";
import { LIMITS } from "../policy/limits.ts";
import { isWithin as isSpelledWithin } from "../policy/paths.ts";
import type { Place } from "../shell/analysis.ts";
import { globOf } from "../shell/pattern.ts";
import { committedContents } from "./contents.ts";
import { contentOf, listBelow, realEntry, realOf, statOf } from "./disk.ts";
import { gitRecords } from "./git.ts";
import { commonFolderOf, gitFolderOf } from "./git-folder.ts";
import { demand, HistoryStake } from "./history-stake.ts";
import { linesNotIn } from "./lines.ts";
import { dotGitOf, folded, isIgnoreFile } from "./names.ts";
import type { Repository } from "./records.ts";
import {
  commitsOnlyIn,
  filteredIn,
  isProject,
  isRepository,
  readRepository,
  repositoryAt,
  submodulesOf,
  tipsOf,
  treeChanges,
} from "./repository.ts";
import { isGenerated } from "./worth.ts";

/** Which of the files in a scope a command takes. */
export type Kind = "changed" | "untracked" | "ignored";
export const ALL_KINDS: readonly Kind[] = ["changed", "untracked", "ignored"];

/** Nobody keeps work in these. Other generated folders, such as `tmp` and `out`, count. */
const DISPOSABLE = /(^|\/)(node_modules|__pycache__|\.(pytest|mypy|ruff)_cache|\.DS_Store)(\/|$)/;

/** Where a disk ignores letter case, git and the command may spell one path differently. Elsewhere this only counts more. */
const isWithin = (folder: string, path: string): boolean => isSpelledWithin(folded(folder), folded(path));
const isLinkedWorktree = (root: string): boolean => isRepository(root) && commonFolderOf(root) !== gitFolderOf(root);

/** The files at or below a path. */
export function filesAt(
  path: string,
  enters = (folder: string): boolean => !DISPOSABLE.test(basename(folder)),
): string[] {
  const stats = statOf(path);
  if (!stats?.isDirectory()) return stats ? [path] : [];
  const below = listBelow(path, LIMITS.undoFiles, enters);
  demand(below);
  return below.filter((each) => !statOf(each)?.isDirectory());
}

/** A path, or a glob with a pattern in one name. */
class Scope {
  /** The real path before any pattern. */
  readonly base: string;
  /** The rest. Empty for a plain path. */
  readonly glob: string;
  readonly matches: (name: string) => boolean;

  constructor(given: string) {
    const parts = given.split("/");
    const globAt = parts.findIndex((part) => /[*?]/.test(part));
    this.glob = globAt < 0 ? "" : parts.splice(globAt).join("/");
    const named = realEntry(parts.join("/"));
    // Whether a link is followed depends on a slash that the analysis does not keep.
    demand(!statOf(named)?.isSymbolicLink());
    this.base = realOf(named);
    const pattern = this.glob.replace(/^\*\*\//, "");
    demand(!/[[\]{}()!\\/]/.test(pattern));
    this.matches = this.glob ? picomatch(pattern, { dot: true, nocase: true }) : () => true;
  }

  readonly has = (path: string): boolean => {
    const [name = ""] = path.slice(this.base.length + 1).split("/");
    return isWithin(this.base, path) && this.matches(name);
  };
}

/** The sum of what the parts of one command would take. */
export class Stake {
  readonly files: Set<string> = new Set();
  /** How git sees each file that has been looked at. */
  readonly kinds: Map<string, Kind> = new Map();
  /** The files of which the index's content goes too. */
  readonly staged: Set<string> = new Set();
  /** The files and folders within which it destroys. */
  readonly #scopes: string[] = [];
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
    demand(repositoryAt(folder) === this.#place.root && isProject(this.#place.root, this.#place));
  }

  /** Whether it destroys at a path, above it or below it. */
  reaches(given: string): boolean {
    const path = realEntry(given);
    return this.#scopes.some((scope) => isSpelledWithin(scope, path) || isSpelledWithin(path, scope));
  }

  /** The files of these kinds in a scope, which may be a glob. `removes`: the command takes committed files too. */
  async uncommitted(given: string, kinds: readonly Kind[], removes = false): Promise<string[]> {
    const { root } = this.#place;
    const scope = new Scope(given);
    const { base, glob } = scope;
    if (glob.startsWith("**/")) return this.#atAnyDepth(scope, kinds);
    this.#scopes.push(base);
    demand(isProject(base, this.#place));
    if (!glob && !isSpelledWithin(base, root) && isLinkedWorktree(base)) return this.#inWorktree(base);
    if (!isSpelledWithin(root, base) || !isRepository(root)) {
      // Nothing is known to be committed here, so all of it counts, and an empty answer is no all-clear.
      const all = filesAt(base, () => true).filter(scope.has);
      demand(all.length > 0 || !statOf(base));
      return all;
    }

    this.assertOwn(base);
    demand(!submodulesOf(root).some(scope.has));
    const files: string[] = [];
    for (const kind of kinds) {
      for (const name of await this.#namesOf(kind, base)) {
        const path = resolve(root, name);
        // Git lists an ignored folder as one entry, which may hold the whole scope.
        const reached = isWithin(path, base) ? base : path;
        if (reached !== base && !scope.has(path)) continue;
        for (const file of filesAt(reached)) {
          files.push(file);
          this.kinds.set(file, kind);
        }
      }
    }
    return files.filter(scope.has).concat(removes ? this.#unlisted(scope) : []);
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
    demand(base === pathspec || realOf(base) === base);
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
    const weighed = [...this.files].slice(0, LIMITS.undoWeighedFiles);
    const paths = weighed.filter((path) => isSmall(statOf(path)));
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
  async #atAnyDepth({ base, matches }: Scope, kinds: readonly Kind[]): Promise<string[]> {
    const isFound = (path: string): boolean => {
      const names = path.slice(dirname(base).length + 1).split("/");
      return names.some((name) => matches(name));
    };
    const found = new Set(filesAt(base).filter(isFound));
    const root = repositoryAt(base);
    for (const path of found) demand(!dotGitOf(path) && repositoryAt(dirname(path)) === root);
    return (await this.uncommitted(base, kinds)).filter((path) => found.has(path));
  }

  /** A linked worktree's history stays when it goes, and its ignored output is nobody's work. */
  async #inWorktree(root: string): Promise<string[]> {
    const place = { ...this.#place, root };
    const inner = new Stake(place, this.#signal);
    const [repository] = await Promise.all([inner.#repository(), this.#repository()]);
    const held = [...tipsOf(repository), ...repository.remotes];
    demand((await commitsOnlyIn(root, [repository.commit], held, this.#signal)).length === 0);
    const files = await inner.uncommitted(root, ALL_KINDS);
    return files.filter((path) => inner.kinds.get(path) !== "ignored" || !isGenerated(path, place));
  }

  /** The files of the repositories below a folder. Git lists no `.git`, nor what lies in a committed pointer to one. */
  #unlisted({ base, glob, has }: Scope): string[] {
    const { root } = this.#place;
    const way = base.slice(root.length);
    const isDotGit = (path: string): boolean => basename(path) === ".git";
    const enters = (path: string): boolean => !isDotGit(path) && !DISPOSABLE.test(basename(path));
    const isEntered = statOf(base)?.isDirectory() && !DISPOSABLE.test(way);
    const below = isEntered ? listBelow(base, LIMITS.undoFiles, enters) : [];
    demand(below && !dotGitOf(way));
    // A shell's `*` passes over names that begin with a dot.
    const passesOver = (path: string): boolean => glob.startsWith("*") && dirname(path) === base;
    const isTaken = (path: string): boolean => has(path) && !passesOver(path);
    const all = [base, ...below];
    const histories = all.filter(isDotGit).filter(isTaken);
    demand(!histories.includes(join(root, ".git")));
    this.changesIgnores ||= all.filter(isIgnoreFile).some(isTaken);
    return histories.flatMap((path) => filesAt(dirname(path)));
  }

  /** Git's names for the files and folders of one kind, caches aside. */
  async #namesOf(kind: Kind, base: string): Promise<string[]> {
    const { root, dirty, untracked, ignored } = await this.#repository();
    if (kind === "untracked") return untracked;
    if (kind === "ignored") return ignored.filter((name) => !DISPOSABLE.test(name));
    // Git reports no change behind a clean filter, nor to a file marked `assume-unchanged` or `skip-worktree`.
    const listed = await gitRecords(root, ["ls-files", "-v", "-z", "--", base], { signal: this.#signal });
    const marked = listed.filter((line) => /^[a-zS] /.test(line));
    const unwatched = marked.map((line) => line.slice(2)).concat(await filteredIn(root, this.#signal));
    return dirty.map(([name]) => name).concat(unwatched);
  }
}
