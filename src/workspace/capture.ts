// Before a call: saves what it could destroy and git could not give back, the most precious first.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { LRUCache } from "lru-cache";
import { LIMITS } from "../policy/limits.ts";
import { classOf } from "../shell/paths.ts";
import { isOwn, sameEntry } from "./changes.ts";
import {
  copyDatabase,
  databasePartsAmong,
  familyOf,
  hasDatabaseName,
  isSideFile,
  mainFileOf,
  mainFilesAmong,
} from "./databases.ts";
import { exists, listBelow, realEntry, realOf, spellings } from "./disk.ts";
import { deadlineIn, gitRecords } from "./git.ts";
import { gitFolderOf, operationPaths, tieOf } from "./git-folder.ts";
import { Inventory, RANKS, type Rank, type Reach } from "./inventory.ts";
import { ancestorsOf, folded, gitNameOf, isAtOrBelow, liesIn, upFrom } from "./names.ts";
import { writersOf } from "./processes.ts";
import { type Entry, emptySnapshot, type Repository, type Skip, type Snapshot, type Unsaved } from "./records.ts";
import {
  filteredIn,
  isProject,
  packOf,
  readIndex,
  readRepository,
  repositoryAt,
  stagedIn,
  tipsOf,
} from "./repository.ts";
import { budgetOf, FOLDER_STAMP, Scan } from "./scan.ts";
import { hashOf, MIB } from "./store.ts";
import type { Workspace } from "./workspace.ts";
import { isPrecious } from "./worth.ts";

/** By the refs that it was made from. An empty hash says that there was nothing to pack, or too much. */
const packed = new LRUCache<string, string>({ max: LIMITS.undoRepositories });

/** These are left without a copy on purpose. */
const NO_LOSS: readonly Skip[] = ["generated", "ignored", "special"];

/** The files of a revision. A bare name may also be a branch that only the remote has so far. */
async function filesOf(root: string, revision: string, signal: AbortSignal): Promise<string[]> {
  const list = (name: string) =>
    gitRecords(root, ["ls-tree", "-r", "-z", "--name-only", "--end-of-options", name], { signal });
  const names = await list(revision)
    .catch(() => list(`origin/${revision}`))
    .catch(() => []);
  return names.map((name) => join(root, name));
}

/** The picture before one call, or several that run side by side. The first look at a path counts. */
export class Capture {
  readonly snapshot: Snapshot;
  readonly #workspace: Workspace;
  readonly #spelled = spellings();
  #scan: Scan;

  /** `own` adds to the files and folders that are Pi's or ours. */
  constructor(workspace: Workspace, own: readonly string[] = []) {
    const { agentDir, root } = workspace.place;
    const folders = [join(agentDir, "jev"), join(agentDir, "sessions"), ...own.map(realOf)];
    this.snapshot = emptySnapshot(folders.filter((folder) => !isAtOrBelow(folder, root)));
    this.#workspace = workspace;
    this.#scan = new Scan(workspace.store);
  }

  get bytes(): number {
    return this.#scan.bytes;
  }

  /** The paths that have no copy, and why. */
  get skipped(): Unsaved[] {
    return Object.entries(this.snapshot.entries).flatMap(([path, entry]) =>
      entry.kind === "skipped" ? [[path, entry.why] as Unsaved] : [],
    );
  }

  /** The names under which the snapshot has these paths. A link stands for itself. */
  keysOf(paths: Iterable<string>): string[] {
    const keys = new Set(Array.from(paths, realEntry).map(this.#spelled));
    return [...keys].filter((path) => !isOwn(path, this.snapshot));
  }

  /** What a call is known to delete, and could not be saved. */
  async doomedBy({ deletes = [], revisions = [] }: Reach): Promise<Unsaved[]> {
    const { place, caps } = this.#workspace;
    const isLoss = ([path, why]: Unsaved): boolean =>
      !NO_LOSS.includes(why) && !["temp", "cache"].includes(classOf(path, place));
    const unsaved = this.skipped.filter(isLoss);
    if (unsaved.length === 0) return [];

    const deleted = new Set(this.keysOf(deletes));
    const signal = AbortSignal.timeout(caps.timeoutMs);
    for (const { root, ignored } of revisions.length > 0 ? this.snapshot.repositories : []) {
      const ignoredPaths = new Set(ignored.map((name) => resolve(root, name)));
      const exposed = unsaved.flatMap(([path]) => (liesIn(ignoredPaths, path) ? path : []));
      if (exposed.length === 0) continue;
      for (const revision of revisions) {
        const written = new Set(await filesOf(root, revision, signal));
        for (const path of exposed) if (written.has(path)) deleted.add(path);
      }
    }
    return unsaved.filter(([path]) => liesIn(deleted, path));
  }

  /** Adds what one more call may change. What cannot be saved in time is marked as skipped. */
  async add(reach: Reach, abort?: AbortSignal): Promise<void> {
    const { store, caps, place } = this.#workspace;
    const { snapshot } = this;
    const signal = deadlineIn(caps.timeoutMs, abort);
    this.#scan = Object.assign(new Scan(store, { ...budgetOf(caps), signal }), { bytes: this.#scan.bytes });
    this.#spelled(place.root);
    // A write goes through a link, and a deletion takes the link itself.
    const paths = this.keysOf(new Set(reach.paths.flatMap((path) => [path, realOf(path)])));
    snapshot.named = snapshot.named.concat(paths);
    snapshot.onlyPushes ||= reach.onlyPushes;

    // These do not wait for git, which may be slow.
    const sides = paths.flatMap(familyOf).filter(isSideFile).filter(exists);
    await this.#saveAll(new Map(paths.concat(sides).map((path) => [path, "named"])));

    const deletes = this.keysOf(reach.deletes ?? []);
    const inventory = new Inventory(this.#workspace, snapshot, { ...reach, paths, deletes }, signal);
    await inventory.take();
    snapshot.repositories.push(...inventory.repositories);
    for (const repository of inventory.repositories) await this.#saveGitState(repository);
    await this.#saveAll(inventory.files);
    await this.#noteFolders(inventory);
    const parts = databasePartsAmong(Array.from(inventory.files.keys(), this.#spelled));
    for (const [path, writer] of await writersOf(parts)) snapshot.writers[path] ??= writer;

    const named = [...inventory.files].flatMap(([path, rank]) => (rank === "named" ? this.#spelled(path) : []));
    await this.#leaveToGit([...paths, ...named], signal);
    this.#noteSources(reach.reads ?? []);
    const packs = reach.prunes ? snapshot.repositories : inventory.repositories;
    for (const repository of packs) await this.#pack(repository, reach, signal);
  }

  /** Secrets and databases go first, then each rank in turn. Within one, small files go before large ones. */
  async #saveAll(wanted: ReadonlyMap<string, Rank>): Promise<void> {
    const { place } = this.#workspace;
    const withSides = mainFilesAmong(wanted.keys());
    const queue = [...wanted].map(([path, given]) => {
      // Uncommitted changes stand beside them, so that a large database cannot crowd out a day's work.
      const rank = isPrecious(path, place) || withSides.has(path) ? "changed" : given;
      const stats = this.#scan.peek(path);
      const isDatabase = hasDatabaseName(path) || withSides.has(mainFileOf(path));
      return { path: this.#spelled(path), rank, stats, size: stats?.size ?? 0, isDatabase };
    });
    queue.sort((a, b) => RANKS.indexOf(a.rank) - RANKS.indexOf(b.rank) || a.size - b.size);

    const whole = this.#scan.budget;
    for (const { path, rank, stats, isDatabase } of queue) {
      if (rank === "spare" && this.#scan.budget === whole) this.#narrowBudget();
      if (this.#isSettled(path)) continue;
      const entries = isDatabase
        ? await copyDatabase(this.#scan, path)
        : [[path, await this.#scan.look(path, true, stats)] as const];
      for (const [part, entry] of entries) {
        const isPastShare = rank === "spare" && entry.kind === "skipped" && entry.why === "capture-full";
        await this.#record(this.#spelled(part), isPastShare ? { ...entry, why: "large-ignored" } : entry);
      }
    }
    this.#scan.budget = whole;
  }

  /** Every call pays for the files that it is not known to touch, so those get a share of the budget. */
  #narrowBudget(): void {
    const { budget, bytes } = this.#scan;
    this.#scan.budget = {
      ...budget,
      totalBytes: Math.min(budget.totalBytes, bytes + budget.totalBytes * LIMITS.undoSpareShareOfBytes),
      deadline: Math.min(
        budget.deadline,
        performance.now() + this.#workspace.caps.timeoutMs * LIMITS.undoSpareShareOfTime,
      ),
    };
  }

  /** Once a call has changed a file that had no copy, a second look would take that change for the earlier state. */
  #isSettled(path: string): boolean {
    const known = this.snapshot.entries[path];
    if (known?.kind !== "skipped") return known !== undefined;
    return !sameEntry(known, this.#scan.skip(path, known.why));
  }

  async #record(path: string, entry: Entry): Promise<void> {
    const { entries } = this.snapshot;
    if (entries[path] === undefined || entries[path].kind === "skipped") entries[path] = entry;
    for (const folder of ancestorsOf(path)) {
      if (entries[folder]) break;
      // What was a folder in HEAD may be a file by now, so this too is a copy.
      entries[folder] = await this.#scan.look(folder, true);
    }
  }

  async #noteFolders({ listed, closed, roots }: Inventory): Promise<void> {
    const { snapshot } = this;
    const isListed = new Set(snapshot.listed.concat(Array.from(listed, this.#spelled)));
    snapshot.listed = [...isListed];
    for (const folder of [...listed, ...roots].map(this.#spelled))
      if (!this.#isSettled(folder)) await this.#record(folder, await this.#scan.look(folder, false));
    for (const [given, why] of closed) {
      const path = this.#spelled(given);
      const known = snapshot.entries[path];
      if (isListed.has(path) || (known && known.kind !== "folder")) continue;
      const entry = this.#scan.skip(path, why);
      await this.#record(path, entry);
      snapshot.entries[path] = entry;
    }
  }

  /** The state of a merge or a rebase, a sparse checkout's index, and what ties a worktree or a submodule to git. */
  async #saveGitState({ root }: Repository): Promise<void> {
    const { snapshot } = this;
    const scan = new Scan(this.#workspace.store, { fileBytes: this.#scan.budget.fileBytes });
    const withContents = (folder: string): string[] => [folder, ...(listBelow(folder, LIMITS.undoFiles) ?? [])];
    const gitFolder = gitFolderOf(root);

    // Without this, the first commit after an undo would record a merge that is not there.
    const { files, folders } = operationPaths(gitFolder);
    for (const path of [...files, ...folders.flatMap(withContents)]) {
      const entry = await scan.look(path, true);
      snapshot.entries[path] ??= entry;
      if (entry.kind === "folder" || folders.includes(path)) snapshot.listed.push(path);
    }

    if (existsSync(join(gitFolder, "info", "sparse-checkout"))) {
      const index = await new Scan(this.#workspace.store).look(join(gitFolder, "index"), true);
      if (index.kind === "file") snapshot.indexes[root] = index.hash;
    }

    const tie = root === this.#workspace.place.root ? undefined : tieOf(root, repositoryAt(join(root, "..")));
    if (!tie) return;
    const entries: Record<string, Entry> = {};
    for (const path of [...tie.files, ...tie.folders.flatMap(withContents)])
      entries[path] = await scan.look(path, true);
    snapshot.ties[root] = { gitFolder: tie.gitFolder, entries };
  }

  /** A file that is committed and unchanged needs no copy, however large it is. */
  async #leaveToGit(paths: readonly string[], signal: AbortSignal): Promise<void> {
    const { entries, repositories } = this.snapshot;
    const hasNoCopy = (path: string): boolean =>
      entries[path]?.kind === "skipped" && !entries[path].stamp.startsWith(FOLDER_STAMP);
    for (const [root, unsaved] of Map.groupBy(paths.filter(hasNoCopy), repositoryAt)) {
      if (root === undefined || !isProject(root, this.#workspace.place)) continue;
      try {
        const { dirty } = repositories.find((each) => each.root === root) ?? (await readRepository(root, signal));
        const changed = dirty.map(([name]) => name).concat(await filteredIn(root, signal));
        const isChanged = new Set(changed.map(folded));
        const index = await readIndex(root, { signal });
        for (const path of unsaved) {
          const [name, entry] = [gitNameOf(root, path), entries[path]];
          const indexed = index.get(name);
          if (indexed?.flag === "H" && !isChanged.has(folded(name)) && entry?.kind === "skipped")
            entries[path] = { kind: "tracked", root, blob: indexed.blob, stamp: entry.stamp };
        }
      } catch {
        // They stay without a copy, and are named.
      }
    }
  }

  /** A new file may be a copy of one of these, and outlive it. */
  #noteSources(reads: readonly string[]): void {
    const { snapshot } = this;
    const isUnknown = (path: string): boolean => {
      const isClosed = upFrom(path).some((each) => snapshot.entries[each]?.kind === "skipped");
      const isInRepository = snapshot.repositories.some(({ root }) => isAtOrBelow(root, path));
      return snapshot.entries[path] === undefined && (isClosed || !isInRepository);
    };
    const paths = reads.map(realOf);
    snapshot.read = snapshot.read.concat(paths);
    for (const path of paths.filter((each) => isUnknown(each) && this.#scan.peek(each)))
      snapshot.sources[path] ??= this.#scan.skip(path, "too-wide");
  }

  async #pack(repository: Repository, { prunes }: Reach, signal: AbortSignal): Promise<void> {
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
      const pack = await packOf(root, wanted, held, { maxBytes, signal }).catch(() => undefined);
      hash = pack ? store.hold(pack) : "";
      if (pack || !signal.aborted || signal.reason.name === "TimeoutError") packed.set(key, hash);
    }
    if (hash) this.snapshot.packs[root] = hash;
  }
}
