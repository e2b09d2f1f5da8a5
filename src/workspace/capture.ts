// Before a call: saves what it could destroy and git could not give back.
import { basename, join, resolve, sep } from "node:path";
import { LRUCache } from "lru-cache";
import { LIMITS } from "../policy/limits.ts";
import { isWithin } from "../policy/paths.ts";
import type { Place } from "../shell/analysis.ts";
import { classOf, hasProject } from "../shell/paths.ts";
import { ancestorsOf } from "./names.ts";
import { type Entry, type Skip, sameEntry } from "./records.ts";
import {
  GITLINK,
  isRepository,
  operationPaths,
  packOf,
  type Repository,
  readRepository,
  stagedIn,
  submodulesOf,
  tipsOf,
} from "./repository.ts";
import { type Caps, listBelow, realEntry, realOf, Scan } from "./scan.ts";
import { hashOf, MIB, type UndoStore } from "./store.ts";

/** What a call may change. */
export interface Reach {
  /** Absolute paths that it is known to write or delete. */
  paths: string[];
  /** It may change anything in the repository. */
  isWide: boolean;
  /** The folders that it works in. It may change anything in their repositories too. */
  folders?: string[];
  /** It is known to delete, so all that the caps allow is saved, and not only what is small or precious. */
  destroys?: boolean;
  /** It may remove git objects at once, so they cannot be fetched afterwards. */
  prunes?: boolean;
}

/** A project, and where its copies go. `place` holds no links. */
export interface Workspace {
  place: Place;
  store: UndoStore;
  caps: Caps;
}

/** The state before a call, in a form that JSON keeps. */
export interface Snapshot {
  at: number;
  entries: Record<string, Entry>;
  /** The paths that the calls named. */
  named: string[];
  /** Folders in which all that exists has an entry, or is below one that was skipped. */
  listed: string[];
  /** What Pi and pi-jev write during a call. It may lie in the project, and is never the call's doing. */
  own?: string[];
  repositories: Repository[];
  /** By root: the commits of the other branches and of the stashes, in case the call prunes them. */
  packs: Record<string, string>;
}

const DATABASE = /\.(sqlite3?|db|duckdb|rdb|dump)(-wal|-shm|-journal)?$/i;

/** By the refs that it was made from. An empty hash says that there was nothing to pack, or too much. */
const packed = new LRUCache<string, string>({ max: LIMITS.undoRepositories });

export function realPlace({ cwd, root, home, agentDir }: Place): Place {
  return { cwd: realOf(cwd), root: realOf(root), home: realOf(home), agentDir: realOf(agentDir) };
}

export function workspaceAt(place: Place, store: (root: string) => UndoStore, caps: Caps): Workspace {
  const real = realPlace(place);
  return { place: real, store: store(real.root), caps };
}

export function isPrecious(path: string, place: Place): boolean {
  return (
    DATABASE.test(path) || /^\.env/.test(basename(path)) || ["dotenv", "credentials"].includes(classOf(path, place))
  );
}

export function isOwn(path: string, { own = [] }: Snapshot): boolean {
  return own.some((folder) => path === folder || path.startsWith(folder + sep));
}

export function isGenerated(path: string, place: Place): boolean {
  return classOf(path, place) === "generated";
}

/** The project's repository, and those that hold these folders. A home folder is none, even if git tracks it. */
function repositoriesOf(place: Place, folders: readonly string[]): string[] {
  const others = folders.filter((folder) => folder !== place.cwd).map(realOf);
  const roots = others.flatMap((folder) => [folder, ...ancestorsOf(folder)].find(isRepository) ?? []);
  return [...new Set([place.root, ...roots])].filter((root) => hasProject({ ...place, root }) && isRepository(root));
}

/** The picture before one call, or several that run side by side. The first look at a path counts. */
export class Capture {
  readonly snapshot: Snapshot = { at: Date.now(), entries: {}, named: [], listed: [], repositories: [], packs: {} };
  readonly #workspace: Workspace;
  #scan: Scan;
  #files = 0;
  #signal: AbortSignal | undefined;

  /** `own` adds to the files and folders that are Pi's or ours. */
  constructor(workspace: Workspace, own: readonly string[] = []) {
    const { agentDir, root } = workspace.place;
    const folders = [join(agentDir, "jev"), join(agentDir, "sessions"), ...own.map(realOf)];
    this.snapshot.own = folders.filter((folder) => !isWithin(folder, root));
    this.#workspace = workspace;
    this.#scan = new Scan(workspace.store, workspace.caps);
  }

  get bytes(): number {
    return this.#scan.bytes;
  }

  /** The paths that have no copy, and why. */
  get skipped(): [string, Skip][] {
    return Object.entries(this.snapshot.entries).flatMap(([path, entry]) =>
      entry.kind === "skipped" ? [[path, entry.why] as [string, Skip]] : [],
    );
  }

  /** Adds what one more call may change. What cannot be saved in time is marked as skipped. */
  async add(reach: Reach, abort?: AbortSignal): Promise<void> {
    const { place, store, caps } = this.#workspace;
    const { bytes } = this.#scan;
    this.#scan = Object.assign(new Scan(store, caps, performance.now() + caps.timeoutMs, abort), { bytes });
    this.#signal = reach.isWide
      ? AbortSignal.any([AbortSignal.timeout(caps.timeoutMs), ...(abort ? [abort] : [])])
      : undefined;
    // A write goes through a link, and a deletion takes the link itself.
    const paths = reach.paths.flatMap((path) => [realEntry(path), realOf(path)]);
    const named = [...new Set(paths)].filter((path) => !isOwn(path, this.snapshot));
    this.snapshot.named.push(...named);
    const roots = reach.isWide ? repositoriesOf(place, reach.folders ?? []) : [];
    const gitCovers = (path: string): boolean => roots.some((root) => isWithin(root, path));
    for (const path of named) await this.#named(path, gitCovers(path), reach);
    for (const root of roots) await this.#repository(root, { ...reach, paths: named });
  }

  async #save(path: string, skip?: Skip): Promise<Entry> {
    const { entries } = this.snapshot;
    const known = entries[path];
    // A sibling call that is known to delete may want what an earlier one left out.
    if (known && (known.kind !== "skipped" || skip)) return known;
    // Once a call has changed it, a second look would take that change for the earlier state.
    if (known && !sameEntry(known, this.#scan.skip(path, known.why))) return known;
    const why = skip ?? (++this.#files > LIMITS.undoFiles ? "too-many" : undefined);
    const entry = why ? this.#scan.skip(path, why) : await this.#scan.look(path, true);
    entries[path] = entry;
    for (const folder of ancestorsOf(path)) {
      if (entries[folder]) break;
      // What was a folder in HEAD may be a file by now, so this too is a copy.
      entries[folder] = await this.#scan.look(folder, true);
    }
    return entry;
  }

  /** Saves a folder with all in it, unless that is more than `most`. `skips` says which paths to leave out. */
  async #tree(folder: string, most: number, skips: (path: string) => Skip | undefined): Promise<boolean> {
    const paths = this.#scan.isLate ? undefined : listBelow(folder, most, (path) => !skips(path));
    if (!paths) return false;
    await this.#save(folder);
    for (const path of paths) await this.#save(path, skips(path));
    this.snapshot.listed.push(folder);
    return true;
  }

  #leaveOut(folder: string, why: Skip): void {
    if (!this.snapshot.listed.includes(folder)) this.snapshot.entries[folder] = this.#scan.skip(folder, why);
  }

  async #named(path: string, gitCovers: boolean, { destroys }: Reach): Promise<void> {
    const { place } = this.#workspace;
    if ((await this.#save(path)).kind !== "folder") return;
    if (!hasProject({ ...place, root: path }) || isWithin(path, place.agentDir))
      return this.#leaveOut(path, "too-wide");
    const skips = (each: string): Skip | undefined => {
      if (isOwn(each, this.snapshot)) return "special";
      if (basename(each) === ".git") return destroys ? undefined : "special";
      return basename(each) === "node_modules" ? "generated" : undefined;
    };
    // Git gives back neither modes nor empty folders, so a small folder is copied even if it is all committed.
    if (await this.#tree(path, LIMITS.undoSmallFolder, skips)) return;
    const takesHistory = destroys && (isRepository(path) || path.split("/").includes(".git"));
    if (gitCovers && !takesHistory) return;
    if (isGenerated(path, place)) return this.#leaveOut(path, "generated");
    if (!(await this.#tree(path, LIMITS.undoFiles, skips))) this.#leaveOut(path, "too-many");
  }

  async #repository(root: string, reach: Reach): Promise<void> {
    const { repositories } = this.snapshot;
    let repository = repositories.find((each) => each.root === root);
    if (repository && !reach.destroys) return;
    if (!repository) {
      if (repositories.length >= LIMITS.undoRepositories) return this.#leaveOut(root, "too-many");
      repository = await readRepository(root, this.#signal).catch(() => undefined);
      if (!repository) return this.#leaveOut(root, this.#scan.isLate ? "too-slow" : "no-git");
      repositories.push(repository);
      await this.#operation(root);
    }
    const inner = submodulesOf(root);
    const changed = repository.dirty.filter(([, { head, index }]) => !`${head}\n${index}`.includes(`${GITLINK} `));
    for (const name of [...changed.map(([path]) => path), ...repository.untracked]) {
      if (isOwn(join(root, name), this.snapshot)) continue;
      if (name.endsWith("/")) inner.push(resolve(root, name));
      else await this.#save(join(root, name));
    }
    await this.#ignored(repository, reach);
    await this.#pack(repository, reach);
    for (const folder of inner) {
      const goesWhole = reach.destroys && reach.paths.some((path) => path !== root && isWithin(path, folder));
      await (goesWhole ? this.#named(folder, false, reach) : this.#repository(folder, reach));
    }
  }

  /** Without the state of a merge or a rebase, the first commit after an undo would record a merge that is not there. */
  async #operation(root: string): Promise<void> {
    const { entries, listed } = this.snapshot;
    const { files, folders } = operationPaths(root);
    const below = folders.flatMap((folder) => (this.#scan.peek(folder) && listBelow(folder, LIMITS.undoFiles)) || []);
    for (const path of [...files, ...folders, ...below]) entries[path] ??= await this.#scan.look(path, true);
    listed.push(...folders);
  }

  async #ignored({ root, ignored }: Repository, { destroys, paths: named }: Reach): Promise<void> {
    const { caps } = this.#workspace;
    const place = { ...this.#workspace.place, root };
    const paths = ignored.map((name) => resolve(root, name));
    const skips = (path: string): Skip | undefined => {
      if (!caps.ignoredFiles) return "ignored";
      if (basename(path) === ".git" || isOwn(path, this.snapshot)) return "special";
      if (isPrecious(path, place)) return undefined;
      if (isGenerated(path, place)) return "generated";
      return !destroys && (this.#scan.peek(path)?.size ?? 0) > LIMITS.undoIgnoredBytes ? "large-ignored" : undefined;
    };
    let room = destroys ? LIMITS.undoFiles : LIMITS.undoIgnoredFiles;
    // The precious go first, while the caps still have room.
    for (const path of [...paths.filter((each) => isPrecious(each, place)), ...paths]) {
      if (this.snapshot.listed.includes(path)) continue;
      const skip = skips(path);
      const entry = await this.#save(path, skip);
      // Folders with names such as `tmp` and `out` hold work as often as output.
      const isAtRisk = destroys && (named.length === 0 || named.some((each) => isWithin(each, path)));
      if (skip === "generated" && isAtRisk && entry.kind === "skipped") {
        if (entry.stamp === "folder") await this.#tree(path, LIMITS.undoSmallFolder, () => undefined);
        else await this.#save(path);
      } else if (entry.kind === "folder") {
        const before = this.#files;
        if (!(await this.#tree(path, room, skips))) this.#leaveOut(path, "too-many");
        room -= this.#files - before;
      }
    }
  }

  async #pack(repository: Repository, { prunes }: Reach): Promise<void> {
    const { store, caps } = this.#workspace;
    const { root, commit, remotes } = repository;
    const others = tipsOf(repository).filter((oid) => oid !== commit);
    const wanted = prunes ? [...others, commit, ...stagedIn(repository)] : others;
    const key = hashOf([root, ...wanted].join());
    let hash = packed.get(key);
    if (hash === undefined || (hash && !store.holds(hash))) {
      const maxBytes = Math.min(caps.maxFileMb * MIB, store.freeBytes());
      const held = prunes ? remotes : [...remotes, commit];
      // Without it, the objects are still fetched after the call, unless that very call prunes them.
      const pack = await packOf(root, wanted, held, { maxBytes, signal: this.#signal }).catch(() => undefined);
      hash = pack ? store.hold(pack) : "";
      if (pack || !this.#signal?.aborted || this.#signal.reason.name === "TimeoutError") packed.set(key, hash);
    }
    if (hash) this.snapshot.packs[root] = hash;
  }
}
