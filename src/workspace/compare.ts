// After a call: finds what really changed since the capture.
import { basename, join, resolve } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import { isGenerated, isOwn, type Snapshot, type Workspace } from "./capture.ts";
import { git } from "./git.ts";
import { ancestorsOf } from "./names.ts";
import {
  ABSENT,
  type Change,
  type Entry,
  type FileChange,
  type GitChange,
  isFileChange,
  type Skip,
  type Step,
  sameContent,
  sameEntry,
} from "./records.ts";
import {
  GITLINK,
  headOf,
  isRepository,
  oidsIn,
  packOf,
  type Repository,
  readRepository,
  stagedIn,
  tipsOf,
  treeChanges,
} from "./repository.ts";
import { listBelow, realOf, Scan } from "./scan.ts";
import { MIB } from "./store.ts";

export interface Difference extends Pick<Step, "changes" | "packs"> {
  /** Repositories that git could no longer read, so that changes to their committed files are not known. */
  unread: string[];
}

/** A file's times come from a coarser clock than `Date.now()`. */
const CLOCK_SLACK_MS = 20;

function refChanges(before: Repository, after: Repository): GitChange[] {
  const { root } = before;
  const isOthers = (name: string): boolean => after.elsewhere.includes(name);
  const names = Object.keys({ ...before.refs, ...after.refs }).filter((name) => !isOthers(name));
  const all: GitChange[] = [
    ...names.map(
      (name): GitChange => ({
        type: "ref",
        root,
        name,
        before: before.refs[name] ?? "",
        after: after.refs[name] ?? "",
      }),
    ),
    { type: "head", root, name: "HEAD", before: headOf(before), after: headOf(after) },
    { type: "stash", root, name: "stash", before: before.stash, after: after.stash },
  ];
  return all.filter((change) => change.before !== change.after);
}

/** Finds the moves that a birth time cannot show: one over another file, or of a file that has only just been made. */
function markMoves(changes: readonly FileChange[]): void {
  const contentOf = (entry: Entry): string | undefined =>
    entry.kind === "file" && entry.size > 0 ? entry.hash : undefined;
  const replaced = changes.filter(({ before, after }) => !sameContent(before, after));
  const displaced = new Set(replaced.flatMap(({ before }) => contentOf(before) ?? []));
  for (const change of replaced) if (displaced.has(contentOf(change.after) ?? "")) change.moved = true;
}

class Comparison {
  readonly difference: Difference = { changes: [], packs: [], unread: [] };
  readonly #workspace: Workspace;
  readonly #snapshot: Snapshot;
  readonly #scan: Scan;
  readonly #indexes = new Map<string, string>();
  /** Each path that may have changed, with what was there. */
  readonly #before: Map<string, Entry>;

  constructor(workspace: Workspace, snapshot: Snapshot) {
    this.#workspace = workspace;
    this.#snapshot = snapshot;
    this.#scan = new Scan(workspace.store, workspace.caps);
    this.#before = new Map(Object.entries(snapshot.entries));
  }

  async run(): Promise<void> {
    const { named, listed, repositories, entries } = this.#snapshot;
    const made = named.filter((path) => entries[path] && !["folder", "skipped"].includes(entries[path].kind));
    for (const folder of [...listed, ...made]) this.#noteNewBelow(folder);
    for (const before of repositories) {
      const isRead = await this.#tryRepository(before);
      if (!isRead && entries[join(before.root, ".git")]?.kind !== "folder") this.difference.unread.push(before.root);
    }
    // The loop also visits the paths that it adds.
    for (const [path, before] of this.#before) {
      if (isOwn(path, this.#snapshot)) continue;
      const after = before.kind === "skipped" ? this.#scan.skip(path, before.why) : await this.#scan.look(path, false);
      if (sameEntry(before, after)) continue;
      const moved = before.kind === "absent" && after.kind === "file" && this.#wasBornEarlier(path);
      this.difference.changes.push({ type: "file", path, before, after, ...(moved && { moved }) });
      if (before.kind === "absent") this.#noteIfNewFolder(resolve(path, ".."));
      // All that is in a folder that took a file's place is new, even the empty folders that git does not list.
      if (["file", "link", "tracked"].includes(before.kind)) this.#noteNewBelow(path);
    }
    markMoves(this.difference.changes.filter(isFileChange));
  }

  /** A file system that does not keep a time gives 0, and some round it down to two seconds. */
  #isEarlier(time = 0): boolean {
    return time > 0 && time < this.#snapshot.at - (time % 1000 === 0 ? 2000 : 0) - CLOCK_SLACK_MS;
  }

  /** A new hard link is old too, but its content has another name. */
  #wasBornEarlier(path: string): boolean {
    const stats = this.#scan.peek(path);
    return stats?.nlink === 1 && this.#isEarlier(stats.birthtimeMs);
  }

  /** On a mount whose clock is behind, nothing looks new, and so nothing is taken for untouched. */
  async #hasNewIndex(root: string): Promise<boolean> {
    if (!this.#indexes.has(root)) {
      const index = await git(root, ["rev-parse", "--git-path", "index"]);
      this.#indexes.set(root, realOf(resolve(root, index.trimEnd())));
    }
    return !this.#isEarlier(this.#scan.peek(this.#indexes.get(root) as string)?.ctimeMs);
  }

  /** Notes a path that git now lists, unless the call has only brought it into git's view. */
  async #noteListed(root: string, name: string, before: Entry): Promise<void> {
    const path = join(root, name);
    if (this.#before.has(path)) return;
    const folders = [...ancestorsOf(path)].filter((folder) => folder.length > root.length);
    // As when `skip-worktree` is taken off an edited file. A folder that was moved would have a new time.
    const isOld = [path, ...folders].every((each) => this.#isEarlier(this.#scan.peek(each)?.ctimeMs));
    const isUntouched = isOld && (await this.#hasNewIndex(root));
    // As when a nested repository loses its `.git`.
    const wasNested = this.#snapshot.repositories.some((inner) => folders.includes(inner.root));
    if (!isUntouched && !(wasNested && this.#wasBornEarlier(path))) this.#note(path, before);
  }

  /** Nothing is taken for new below a folder that the capture did not enter. */
  #note(path: string, before: Entry): void {
    if (this.#before.has(path)) return;
    const { entries, listed, repositories } = this.#snapshot;
    for (const folder of ancestorsOf(path)) {
      if (listed.includes(folder) || repositories.some(({ root }) => root === folder)) break;
      if (entries[folder]?.kind === "skipped") return;
      if (entries[folder] && entries[folder].kind !== "folder") break;
    }
    this.#before.set(path, before);
  }

  #noteNewBelow(folder: string): void {
    const { entries } = this.#snapshot;
    const enters = (path: string): boolean => entries[path]?.kind !== "skipped" && basename(path) !== "node_modules";
    if (!this.#scan.peek(folder)?.isDirectory()) return;
    for (const path of listBelow(folder, 2 * LIMITS.undoFiles, enters) ?? []) this.#note(path, ABSENT);
  }

  /** Git does not list folders, so one counts as the call's only if it was born after the capture. */
  #noteIfNewFolder(folder: string): void {
    if (!this.#before.has(folder) && (this.#scan.peek(folder)?.birthtimeMs ?? 0) > this.#snapshot.at)
      this.#note(folder, ABSENT);
  }

  /** False if the repository is gone, or another has taken its place. What was saved of it is compared all the same. */
  async #tryRepository(before: Repository): Promise<boolean> {
    try {
      if (!isRepository(before.root)) return false;
      await this.#repository(before, await readRepository(before.root));
      return true;
    } catch {
      return false;
    }
  }

  async #repository(before: Repository, after: Repository): Promise<void> {
    const { root } = before;
    const place = { ...this.#workspace.place, root };
    const moved = await treeChanges(root, before.commit, after.commit);
    const [dirtyBefore, dirtyAfter] = [new Map(before.dirty), new Map(after.dirty)];
    const changes = refChanges(before, after);
    for (const name of new Set([...moved.keys(), ...dirtyBefore.keys(), ...dirtyAfter.keys()])) {
      const [was, is] = [dirtyBefore.get(name), dirtyAfter.get(name)];
      const unmoved = (was ?? is)?.head ?? "";
      const [blob, newBlob] = moved.get(name) ?? [unmoved, unmoved];
      const index: GitChange = { type: "index", root, name, before: was?.index ?? blob, after: is?.index ?? newBlob };
      if (index.before !== index.after) changes.push(index);
      if (`${index.before}\n${index.after}`.includes(`${GITLINK} `)) continue;
      await this.#noteListed(root, name, blob ? { kind: "tracked", root, blob } : ABSENT);
    }
    for (const name of after.untracked.filter((each) => !each.endsWith("/")))
      await this.#noteListed(root, name, ABSENT);
    for (const name of after.ignored) {
      const path = resolve(root, name);
      if (isGenerated(path, place) || this.#snapshot.entries[path]?.kind === "skipped") continue;
      if (!name.endsWith("/")) this.#note(path, ABSENT);
      else if (!this.#snapshot.listed.includes(path) && !isRepository(path)) this.#noteNewBelow(path);
    }
    // With its own files saved, `.git` comes back as it was.
    if (this.#snapshot.entries[join(root, ".git")]?.kind === "folder" && this.#wasListed(join(root, ".git"))) return;
    this.difference.changes.push(...changes);
    if (changes.length > 0) await this.#pack(before, after, changes);
  }

  #wasListed(folder: string): boolean {
    return [folder, ...ancestorsOf(folder)].some((each) => this.#snapshot.listed.includes(each));
  }

  async #pack(before: Repository, after: Repository, changes: GitChange[]): Promise<void> {
    const { store, caps } = this.#workspace;
    const { root } = before;
    const wanted = wantedBy(changes, before);
    let hash: string | undefined;
    try {
      const maxBytes = Math.min(caps.maxCaptureMb * MIB, store.freeBytes());
      const pack = await packOf(root, wanted, [...tipsOf(after), after.commit], { maxBytes });
      hash = pack && store.hold(pack);
    } catch {
      hash = this.#snapshot.packs[root];
    }
    if (hash) this.difference.packs.push({ root, hash });
  }
}

/** The objects that the earlier side of these changes points to, but for committed blobs. */
export function wantedBy(changes: readonly GitChange[], before: Repository): string[] {
  const staged = new Set(stagedIn(before));
  return changes.flatMap(({ type, before: value }) =>
    oidsIn(value).filter((oid) => type !== "index" || staged.has(oid)),
  );
}

export async function compare(workspace: Workspace, snapshot: Snapshot): Promise<Difference> {
  const comparison = new Comparison(workspace, snapshot);
  await comparison.run();
  return comparison.difference;
}

/** The files whose earlier content has no copy, but for those that a build makes again. */
export function unsavedIn(changes: readonly Change[]): [string, Skip][] {
  return changes
    .filter(isFileChange)
    .flatMap(({ path, before }) =>
      before.kind === "skipped" && before.why !== "generated" ? [[path, before.why] as [string, Skip]] : [],
    );
}
