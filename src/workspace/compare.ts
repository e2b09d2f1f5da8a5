// After a call: finds what really changed since the capture.
import { dirname, join, resolve } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import { ABSENT, hasContent, isOwn, sameContent, sameEntry } from "./changes.ts";
import { gitPlaceOf } from "./checkout.ts";
import { compareGit } from "./compare-git.ts";
import { namesIn, spellings } from "./disk.ts";
import { gitFolderOf, worktreesOf } from "./git-folder.ts";
import { ancestorsOf } from "./names.ts";
import type { Entry, FileChange, GitChange, Repository, Skip, Snapshot, Step } from "./records.ts";
import { hasGitlink, isRepository, packOf, readRepository, tipsOf, treeChanges, wantedBy } from "./repository.ts";
import { budgetOf, FOLDER_STAMP, Scan, stampOf } from "./scan.ts";
import { MIB } from "./store.ts";
import { walk } from "./walk.ts";
import type { Workspace } from "./workspace.ts";
import { installedFolderOf, isGenerated } from "./worth.ts";

export interface Difference extends Pick<Step, "packs"> {
  files: FileChange[];
  ofGit: GitChange[];
  repositories: NonNullable<Step["repositories"]>;
  /** The files that the call staged or committed. */
  committed: string[];
  /** Repositories whose dropped commits have no copy. Git has them until it next prunes. */
  unpacked: string[];
}

/** A file's times come from a coarser clock than `Date.now()`. */
const CLOCK_SLACK_MS = 20;

class Comparison {
  readonly difference: Difference = { files: [], ofGit: [], packs: [], repositories: {}, committed: [], unpacked: [] };
  readonly #workspace: Workspace;
  readonly #snapshot: Snapshot;
  readonly #signal: AbortSignal;
  readonly #scan: Scan;
  readonly #spelled = spellings();
  readonly #listed: ReadonlySet<string>;
  /** Each path that may have changed, with what was there. */
  readonly #before: Map<string, Entry>;
  /** The paths that git now lists in another way, though the call has not touched them. */
  readonly #untouched = new Set<string>();

  constructor(workspace: Workspace, snapshot: Snapshot) {
    this.#workspace = workspace;
    this.#snapshot = snapshot;
    this.#signal = AbortSignal.timeout(workspace.caps.timeoutMs);
    this.#scan = new Scan(workspace.store, budgetOf(workspace.caps));
    this.#listed = new Set(snapshot.listed);
    this.#before = new Map(Object.entries(snapshot.entries));
    for (const path of this.#before.keys()) this.#spelled(path);
  }

  async run(): Promise<void> {
    const { named, repositories, entries } = this.#snapshot;
    const reading = repositories.map(({ root }) => readRepository(root, this.#signal).catch(() => undefined));
    // The files that were copied are compared while git works, so that a slow git cannot use up their time.
    const early = new Map<string, Entry | undefined>();
    for (const [path, before] of this.#before) early.set(path, await this.#after(path, before));
    for (const [at, before] of repositories.entries()) await this.#repository(before, await reading[at]);
    for (const folder of this.#listed) this.#noteNewIn(folder);
    for (const path of named) if (entries[path]?.kind === "absent") this.#noteNewBelow(path);

    // The loop also visits the paths that it adds.
    for (const [path, before] of this.#before) {
      const after = early.has(path) ? early.get(path) : await this.#after(path, before);
      if (!after || isOwn(path, this.#snapshot)) continue;
      const moved = this.#wasMovedHere(path, before, after);
      this.difference.files.push({ type: "file", path, before, after, ...(moved && { moved }) });
      if (before.kind === "absent") this.#noteIfNewFolder(dirname(path));
      // All that is in a folder that took a file's place is new, even the empty folders that git does not list.
      if (hasContent(before)) this.#noteNewBelow(path);
    }
  }

  /** Undefined if it is as before. */
  async #after(path: string, before: Entry): Promise<Entry | undefined> {
    const stats = before.kind === "tracked" ? this.#scan.peek(path) : undefined;
    if (before.kind === "tracked" && stats && stampOf(stats) === before.stamp) return undefined;
    const after = await this.#scan.lookAgain(path, before);
    return sameEntry(before, after) ? undefined : after;
  }

  /** A file system that does not keep a time gives 0, and some round it down to two seconds. */
  #isEarlier(time = 0): boolean {
    const rounding = time % 1000 === 0 ? 2000 : 0;
    return time > 0 && time + rounding + CLOCK_SLACK_MS < this.#snapshot.at;
  }

  /** A new hard link is old too, but its content has another name. */
  #wasBornEarlier(path: string): boolean {
    const stats = this.#scan.peek(path);
    return stats?.isFile() === true && stats.nlink === 1 && this.#isEarlier(stats.birthtimeMs);
  }

  /** An edit leaves a file's birth as it was too, but not the time of its content. */
  #wasMovedHere(path: string, before: Entry, after: Entry): boolean {
    if (!this.#wasBornEarlier(path)) return false;
    if (before.kind === "absent") return true;
    const { mtimeMs, ctimeMs } = this.#scan.peek(path) ?? {};
    const hasOtherContent = before.kind === "tracked" || (before.kind === "file" && !sameContent(before, after));
    return hasOtherContent && this.#isEarlier(mtimeMs) && !this.#isEarlier(ctimeMs);
  }

  /** Notes a path that git now lists, unless the call has only brought it into git's view. */
  #noteListed(root: string, name: string, before: Entry): void {
    const path = this.#spelled(join(root, name));
    if (this.#before.has(path)) return;
    const isOld = (each: string): boolean => this.#isEarlier(this.#scan.peek(each)?.ctimeMs);
    const folders = [...ancestorsOf(path)].filter((folder) => folder.length > root.length);
    // As when `skip-worktree` is taken off an edited file. A folder that was moved would have a new time. On a mount
    // whose clock is behind, the index looks old too, and so nothing is taken for untouched.
    const way = [path, ...folders];
    const isUntouched = way.every(isOld) && !isOld(join(gitFolderOf(root), "index"));
    // As when a nested repository loses its `.git`.
    const wasNested = this.#snapshot.repositories.some((inner) => folders.includes(inner.root));
    if (isUntouched) for (const each of way) this.#untouched.add(each);
    else if (!(wasNested && this.#wasBornEarlier(path))) this.#note(path, before);
  }

  /** Nothing is taken for new below a folder that the capture did not enter. */
  #note(given: string, before: Entry): void {
    const path = this.#spelled(given);
    if (this.#before.has(path) || this.#untouched.has(path)) return;
    const { entries, repositories } = this.#snapshot;
    for (const folder of before.kind === "absent" ? ancestorsOf(path) : []) {
      if (this.#listed.has(folder) || repositories.some(({ root }) => root === folder)) break;
      if (entries[folder]?.kind === "skipped") return;
      if (entries[folder] && entries[folder].kind !== "folder") break;
    }
    this.#before.set(path, before);
  }

  /** In a folder that the capture listed, whatever has no entry is new. */
  #noteNewIn(folder: string): void {
    const stats = this.#scan.peek(folder);
    if (!stats?.isDirectory() || this.#isEarlier(stats.ctimeMs)) return;
    for (const name of namesIn(folder)) {
      const path = this.#spelled(join(folder, name));
      if (this.#snapshot.entries[path] || installedFolderOf(name)) continue;
      this.#note(path, ABSENT);
      this.#noteNewBelow(path);
    }
  }

  #noteNewBelow(folder: string): void {
    if (!this.#scan.peek(folder)?.isDirectory()) return;
    const bars = (path: string): Skip | undefined =>
      this.#snapshot.entries[path]?.kind === "skipped" || isOwn(path, this.#snapshot) ? "special" : undefined;
    const { files, folders } = walk([folder], { most: LIMITS.undoFiles, repositories: "history", bars });
    for (const path of [...folders.filter((each) => each !== folder), ...files]) this.#note(path, ABSENT);
  }

  /** Git does not list folders, so one counts as the call's only if it was born after the capture. */
  #noteIfNewFolder(folder: string): void {
    if (!this.#before.has(folder) && (this.#scan.peek(folder)?.birthtimeMs ?? 0) > this.#snapshot.at)
      this.#note(folder, ABSENT);
  }

  /** What was saved of a repository is compared even if it is gone, or git can no longer read it. */
  async #repository(before: Repository, after: Repository | undefined): Promise<void> {
    const { root } = before;
    const dotGit = join(root, ".git");
    const tie = this.#snapshot.ties[root];
    // With its own files saved, `.git` comes back as it was.
    const isSaved = this.#listed.has(dotGit);
    try {
      if (tie && !isRepository(root)) await this.#noteRemoved(before, tie);
      else if (after && isRepository(root)) await this.#noteChanged(before, after, isSaved);
      else throw new Error("git cannot read it");
    } catch {
      if (isSaved || this.#before.has(dotGit)) return;
      const why = this.#signal.aborted ? "too-slow" : "no-git";
      const now = isRepository(root) ? await this.#scan.look(dotGit, false) : ABSENT;
      const earlier: Entry = { kind: "skipped", why, stamp: FOLDER_STAMP };
      this.difference.files.push({ type: "file", path: dotGit, before: earlier, after: now });
    }
  }

  /** A worktree or a submodule that is gone comes back with its tie to git, and with its committed files. */
  async #noteRemoved(before: Repository, { gitFolder, entries }: Snapshot["ties"][string]): Promise<void> {
    for (const [path, entry] of Object.entries(entries)) if (!this.#before.has(path)) this.#before.set(path, entry);
    const { root, commit } = before;
    const [, env] = gitPlaceOf({ root, gitFolder });
    for (const [name, [, blob]] of await treeChanges(gitFolder, "", commit, { env, signal: this.#signal })) {
      if (hasGitlink(blob)) continue;
      const path = this.#spelled(join(root, name));
      const known = this.#before.get(path);
      if (known?.kind === "tracked") known.gitFolder = gitFolder;
      if (!this.#scan.peek(path)) this.#note(path, { kind: "tracked", root, blob, gitFolder });
    }
  }

  async #noteChanged(before: Repository, after: Repository, isSaved: boolean): Promise<void> {
    const { root } = before;
    const { store, place } = this.#workspace;
    const index = this.#snapshot.indexes[root];
    const later = this.#snapshot.onlyPushes ? { ...after, remotes: [] } : after;
    const indexFile = index && store.fileOf(index);
    const { changes, files, commits, committed } = await compareGit(before, later, indexFile, this.#signal);
    for (const [name, entry] of files) this.#noteListed(root, name, entry);
    for (const name of after.untracked.filter((each) => !installedFolderOf(each))) {
      // Only a repository is listed as a folder. What a new one holds is never removed, and so it is named.
      if (name.endsWith("/")) this.#noteIfNewFolder(resolve(root, name));
      else this.#noteListed(root, name, ABSENT);
    }
    for (const name of after.ignored) {
      const path = this.#spelled(resolve(root, name));
      if (this.#listed.has(path) || this.#before.get(path)?.kind === "skipped") continue;
      // New output is no loss, and may be vast.
      if (isGenerated(path, { ...place, root })) continue;
      if (!name.endsWith("/")) this.#note(path, ABSENT);
      else if (!isRepository(path)) this.#noteNewBelow(path);
    }
    // As with any new repository, what a new worktree holds is never removed.
    for (const worktree of worktreesOf(root)) this.#noteIfNewFolder(worktree);
    if (isSaved) return;
    const { difference } = this;
    difference.ofGit = difference.ofGit.concat(changes);
    difference.repositories[root] = commits;
    for (const name of committed) difference.committed.push(this.#spelled(join(root, name)));
    if (changes.length > 0) await this.#pack(before, after, changes);
  }

  /** Keeps the objects that the earlier state needs, and that no ref holds any more. */
  async #pack(before: Repository, after: Repository, changes: GitChange[]): Promise<void> {
    const { store, caps } = this.#workspace;
    const { root } = before;
    let hash: string | undefined;
    try {
      const maxBytes = Math.min(caps.maxCaptureMb * MIB, store.freeBytes());
      const wanted = wantedBy(changes, before);
      const packWithout = (held: string[]) => packOf(root, wanted, held, { maxBytes, signal: this.#signal });
      const tips = [...tipsOf(after), after.commit];
      // The next fetch may drop a remote's branch, so that counts only where there is too much otherwise.
      const pack = await packWithout(tips).catch(() => packWithout(tips.concat(after.remotes)));
      hash = pack && store.hold(pack);
    } catch {
      hash = this.#snapshot.packs[root];
      if (!hash) this.difference.unpacked.push(root);
    }
    if (hash) this.difference.packs.push({ root, hash });
  }
}

/** It ends within `modules.undo.timeoutMs`. What it could not look at by then counts as changed without a copy. */
export async function compare(workspace: Workspace, snapshot: Snapshot): Promise<Difference> {
  const comparison = new Comparison(workspace, snapshot);
  await comparison.run();
  return comparison.difference;
}
