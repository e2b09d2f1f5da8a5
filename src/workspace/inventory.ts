// Lists what a call could destroy and git could not give back, each file with its rank. It copies nothing.
import { join, resolve } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import { isOwn } from "./changes.ts";
import { isFolder, realOf } from "./disk.ts";
import { dotGitOf, isAtOrBelow, isInAny } from "./names.ts";
import type { Repository, Skip, Snapshot } from "./records.ts";
import {
  filteredIn,
  hasGitlink,
  isProject,
  isRepository,
  readRepository,
  repositoryAt,
  submodulesOf,
} from "./repository.ts";
import { type Listing, type Walking, walk } from "./walk.ts";
import type { Workspace } from "./workspace.ts";
import { installedFolderOf, isPrecious } from "./worth.ts";

/** What a call may change. All paths are absolute. */
export interface Reach {
  /** What it is known to write or delete. */
  paths: string[];
  /** Those of them that it deletes or empties. */
  deletes?: string[];
  reads?: string[];
  /** It may change anything in the repository. */
  isWide: boolean;
  /** The folders that it works in. It may change anything in their repositories too. */
  folders?: string[];
  /** It deletes files that it does not name, which may be ignored ones. */
  sweeps?: boolean;
  /** The revisions that it checks out. Git writes their files over ignored ones without a word. */
  revisions?: string[];
  /** It may remove git objects at once, so they cannot be fetched afterwards. */
  prunes?: boolean;
  /** It pushes and does not fetch, so the commits that a remote gains are its own. */
  onlyPushes?: boolean;
}

/** The order in which files are copied, after secrets and databases. `spare` files get only a share of the budget. */
export const RANKS = ["changed", "named", "untracked", "spare"] as const;
export type Rank = (typeof RANKS)[number];

export class Inventory {
  readonly files: Map<string, Rank> = new Map();
  /** Folders that were listed whole. */
  readonly listed: Set<string> = new Set();
  /** What was left out, and why. */
  readonly closed: Map<string, Skip> = new Map();
  /** The repositories that were read for the first time. */
  readonly repositories: Repository[] = [];
  /** The folders of all that were met, read or not. */
  readonly roots: Set<string> = new Set();
  readonly #begun = new Set<string>();
  readonly #workspace: Workspace;
  readonly #snapshot: Snapshot;
  readonly #reach: Reach;
  readonly #signal: AbortSignal;
  /** Ignored folders, and a project that is no repository. They are listed last, and share one limit. */
  readonly #spare: string[] = [];

  /** The paths of `reach` hold no links. `snapshot` has what earlier calls of the same group found. */
  constructor(workspace: Workspace, snapshot: Snapshot, reach: Reach, signal: AbortSignal) {
    this.#workspace = workspace;
    this.#snapshot = snapshot;
    this.#reach = reach;
    this.#signal = signal;
  }

  async take(): Promise<void> {
    const { place } = this.#workspace;
    const { paths, folders = [], isWide, sweeps } = this.#reach;
    const named = paths.filter(isFolder);
    if (isWide) {
      const others = [...folders.filter((folder) => folder !== place.cwd).map(realOf), ...named];
      for (const folder of [place.root, ...others]) this.#meet(repositoryAt(folder));
      if (isProject(place.root, place) && !isRepository(place.root)) this.#spare.push(place.root);
    }
    await this.#readNew();
    for (const folder of named) {
      const isTooWide = !isProject(folder, place) || isAtOrBelow(folder, place.agentDir);
      if (isTooWide) this.#close(folder, "too-wide");
      else this.#add(this.#listNamed(folder), "named");
    }
    if (!isWide) return;
    let room = sweeps ? LIMITS.undoFiles : LIMITS.undoSpareEntries;
    // A spare folder may hold repositories, which may have ignored folders of their own.
    do {
      const listing = this.#walk(this.#spare.splice(0), { most: room, repositories: "nothing" });
      this.#add(listing, sweeps ? "untracked" : "spare");
      room -= listing.files.length + listing.folders.length;
      await this.#readNew();
    } while (this.#spare.length > 0);
  }

  #meet(root: string | undefined): void {
    if (root !== undefined && isProject(root, this.#workspace.place)) this.roots.add(root);
  }

  /** Reads, side by side, the repositories that have been met and not read, and then those that they hold. */
  async #readNew(): Promise<void> {
    const fresh = [...this.roots].filter((root) => !this.#begun.has(root));
    if (fresh.length === 0) return;
    await Promise.all(fresh.map((root) => this.#read(root)));
    await this.#readNew();
  }

  async #read(root: string): Promise<void> {
    if (this.#begun.add(root).size > LIMITS.undoRepositories) return this.#close(root, "too-many");
    const known = this.#snapshot.repositories.find((each) => each.root === root);
    const { sweeps, deletes = [] } = this.#reach;
    // A sibling call that is known to delete may want what an earlier one left out.
    if (known && !sweeps && deletes.length === 0) return;
    try {
      const repository = known ?? (await readRepository(root, this.#signal));
      const whole = { ...repository, filtered: await filteredIn(root, this.#signal) };
      if (!known) this.repositories.push(whole);
      this.#addUncommitted(whole);
    } catch {
      this.#close(root, this.#signal.aborted ? "too-slow" : "no-git");
    }
  }

  #addUncommitted({ root, dirty, filtered = [], untracked, ignored }: Repository): void {
    for (const [name, { head, index }] of dirty) if (!hasGitlink(head, index)) this.#want(join(root, name), "changed");
    for (const name of filtered) this.#want(join(root, name), "changed");
    for (const name of untracked) {
      const installed = installedFolderOf(name);
      if (installed) this.#close(resolve(root, installed), "generated");
      else if (name.endsWith("/")) this.#meet(resolve(root, name));
      else this.#want(join(root, name), "untracked");
    }
    for (const name of ignored) this.#addIgnored(resolve(root, name), name.endsWith("/"));
    for (const folder of submodulesOf(root)) this.#meet(folder);
  }

  #addIgnored(path: string, isAFolder: boolean): void {
    const { sweeps, deletes = [] } = this.#reach;
    const isDeleted = isInAny(deletes, path);
    if (!this.#workspace.caps.ignoredFiles) this.#close(path, "ignored");
    else if (!isAFolder) this.#want(path, isDeleted || sweeps ? "named" : "spare");
    else if (isDeleted) this.#add(this.#walk([path], { most: LIMITS.undoFiles, repositories: "history" }), "named");
    else this.#spare.push(path);
  }

  #listNamed(folder: string): Listing {
    const isDeleted = this.#reach.deletes?.includes(folder) === true;
    const repositories = isDeleted ? "history" : "files";
    // Git gives back neither modes nor empty folders, so a small folder is copied even if it is all committed.
    const small = this.#walk([folder], { most: LIMITS.undoSmallFolder, repositories });
    if (![...small.closed.values()].includes("too-many")) return small;
    const takesHistory = isDeleted && (isRepository(folder) || dotGitOf(folder) !== undefined);
    const inner = isDeleted ? [...this.roots].filter((root) => isAtOrBelow(folder, root)) : [];
    const whole = takesHistory || !this.#isListedByGit(folder) ? [folder] : inner;
    return this.#walk(whole, { most: LIMITS.undoFiles, repositories });
  }

  #isListedByGit(folder: string): boolean {
    const root = repositoryAt(folder);
    const repository = [...this.repositories, ...this.#snapshot.repositories].find((each) => each.root === root);
    return repository?.ignored.every((name) => !isAtOrBelow(resolve(repository.root, name), folder)) === true;
  }

  #walk(tops: readonly string[], walking: Walking): Listing {
    const bars = (folder: string): Skip | undefined => {
      if (isOwn(folder, this.#snapshot)) return "special";
      return this.#signal.aborted ? "too-slow" : undefined;
    };
    return walk(tops, { ...walking, bars, keeps: (file) => isPrecious(file, this.#workspace.place) });
  }

  #add({ files, folders, closed, repositories }: Listing, rank: Rank): void {
    for (const path of files) this.#want(path, rank);
    for (const folder of folders) this.listed.add(folder);
    for (const [folder, why] of closed) this.#close(folder, why);
    for (const root of repositories) this.#meet(root);
  }

  #want(path: string, rank: Rank): void {
    const known = this.files.get(path);
    if (known && RANKS.indexOf(known) <= RANKS.indexOf(rank)) return;
    if (!isOwn(path, this.#snapshot)) this.files.set(path, rank);
  }

  #close(path: string, why: Skip): void {
    if (!this.closed.has(path)) this.closed.set(path, why);
  }
}
