// The files and refs as they are now, and as a plan has left them so far. Nothing here changes any of them.
import type { Stats } from "node:fs";
import { LIMITS } from "../policy/limits.ts";
import {
  ABSENT,
  hasContent,
  isEmpty,
  isFileChange,
  isFolderOrAbsent,
  keyOf,
  sameContent,
  sameEntry,
} from "./changes.ts";
import { Databases, isLogIndex, isSideFile } from "./databases.ts";
import { listBelow } from "./disk.ts";
import { linesOnlyIn } from "./git.ts";
import { ancestorsOf, gitNameOf } from "./names.ts";
import type { Change, Entry, FileChange, GitChange, Repository } from "./records.ts";
import { headOf, type Indexed, isRepository, readIndex, readRepository } from "./repository.ts";
import type { Scan } from "./scan.ts";
import { MIB } from "./store.ts";
import type { Workspace } from "./workspace.ts";

/** A repository as it is now. */
export interface GitState {
  repository: Repository;
  index: Map<string, Indexed>;
  /** The present value of whatever a change is to. */
  valueFor(change: Pick<GitChange, "type" | "name">): string;
  isClean(name: string): boolean;
}

export async function readGitState(root: string): Promise<GitState> {
  const [repository, index] = await Promise.all([readRepository(root), readIndex(root)]);
  const dirty = new Map(repository.dirty);
  return {
    repository,
    index,
    valueFor({ type, name }) {
      if (type === "index") return dirty.get(name)?.index ?? index.get(name)?.blob ?? "";
      if (type === "ref") return repository.refs[name] ?? "";
      return type === "head" ? headOf(repository) : repository.stash;
    },
    isClean: (name) => !dirty.has(name) && index.get(name)?.flag === "H",
  };
}

/** The stashes without those that a change made, and with those that it dropped. Later ones stay where they are. */
function stashesBefore(now: string, { before, after }: GitChange): string {
  if (now === after) return before;
  const made = linesOnlyIn(after, before);
  const kept = linesOnlyIn(now, made.join("\n"));
  const all = new Set(kept.concat(linesOnlyIn(before, after)));
  return [...all].join("\n");
}

export class Draft {
  readonly gitStates: Map<string, GitState> = new Map();
  databases: Databases = new Databases([]);
  /** A step that it has gone back through lost a file of which there is no copy. */
  hasLostUnsaved = false;
  #writers = new Map<string, string>();
  readonly #scan: Scan;
  readonly #now = new Map<string, Entry>();
  readonly #files = new Map<string, Entry>();
  /** By key: what the plan has made of a ref, with the latest change to it. */
  readonly #values = new Map<string, GitChange>();

  constructor(scan: Scan) {
    this.#scan = scan;
  }

  /** Looks at all that these changes are to, and at the repositories at `roots`. It copies the present content of those in `saved`. */
  async read(
    { caps }: Workspace,
    changes: readonly Change[],
    saved: ReadonlySet<Change>,
    roots: readonly string[],
  ): Promise<void> {
    const files = changes.filter(isFileChange);
    for (const [path, own] of Map.groupBy(files, keyOf)) {
      const sizes = own.flatMap(({ before, after }) => [before, after]).map((each) => ("size" in each ? each.size : 0));
      // However large it is, what stands in the way of earlier content is saved, as long as the disk has room.
      const isInTheWay = own.some(({ before, after }) => hasContent(before) && !sameContent(before, after));
      this.#scan.budget.fileBytes = isInTheWay ? Infinity : Math.max(caps.maxFileMb * MIB, ...sizes);
      const isSaved = own.some((change) => saved.has(change));
      this.#now.set(path, await this.#scan.look(path, isSaved));
    }
    this.databases = new Databases(this.#now.keys());
    this.#writers = await this.databases.writersOf([...this.#now.keys()]);

    const rootOf = (change: Change): string[] => {
      if (!isFileChange(change)) return [change.root];
      return change.before.kind === "tracked" ? [change.before.root] : [];
    };
    for (const root of new Set([...changes.flatMap(rootOf), ...roots])) {
      const state = isRepository(root) && (await readGitState(root).catch(() => undefined));
      if (state) this.gitStates.set(root, state);
    }
  }

  /** The value of a repository's HEAD or stashes, as the plan has left it. */
  valueIn(root: string, type: "head" | "stash"): string {
    return this.valueFor({ type, root, name: type === "head" ? "HEAD" : type });
  }

  /** Undefined for a path that no change is to. */
  entryAt(path: string): Entry | undefined {
    return this.#files.get(path) ?? this.#now.get(path);
  }

  /** The process that has a file open for writing, or any other part of its database. */
  writerOf(path: string): string | undefined {
    return this.#writers.get(this.databases.unitOf(path));
  }

  /** What is on the disk at a path that the plan has not changed. */
  untouchedAt(path: string): Stats | undefined {
    return this.#files.has(path) ? undefined : this.#scan.peek(path);
  }

  /** The files that the plan has so far given other content. */
  get written(): string[] {
    const isFilled = (entry: Entry): boolean => hasContent(entry) && !isEmpty(entry);
    return [...this.#files].flatMap(([path, entry]) => (isFilled(entry) ? path : []));
  }

  isTouched(change: Change): boolean {
    return (isFileChange(change) ? this.#files : this.#values).has(keyOf(change));
  }

  valueFor(change: Pick<GitChange, "type" | "root" | "name">): string {
    const planned = this.#values.get(keyOf({ ...change, before: "", after: "" }));
    return planned?.after ?? this.gitStates.get(change.root)?.valueFor(change) ?? "";
  }

  /** The changes to a repository that the plan has so far. */
  plannedIn(root: string): GitChange[] {
    return [...this.#values.values()].filter((change) => change.root === root);
  }

  /** Whether a path has this content. */
  holds(path: string, entry: Entry): boolean {
    const current = this.entryAt(path) ?? ABSENT;
    const isUntouched = !this.#files.has(path);
    if (entry.kind === "skipped") return isUntouched && sameContent(this.#scan.skip(path, entry.why), entry);
    // Only a preview has these. It has not checked them out, and so takes them for what the step expects.
    if (current.kind === "tracked") return hasContent(entry);
    if (entry.kind === "tracked") {
      const [state, name] = [this.gitStates.get(entry.root), gitNameOf(entry.root, path)];
      return isUntouched && state?.isClean(name) === true && state.index.get(name)?.blob === entry.blob;
    }
    if (sameContent(current, entry)) return true;
    // Opening a database makes its side files, and closing it removes them.
    return isSideFile(path) && isEmpty(current) && isEmpty(entry);
  }

  /** Whether it is as the change left it. */
  isAsLeft(change: Change): boolean {
    if (!isFileChange(change)) return change.type === "stash" || this.valueFor(change) === change.after;
    const { path, before, after } = change;
    if (this.holds(path, after) || isLogIndex(path)) return true;
    const current = this.entryAt(path) ?? ABSENT;
    if (!hasContent(before) || !isFolderOrAbsent(current) || !isFolderOrAbsent(after)) return false;
    if (current.kind === "absent" || this.#files.has(path)) return true;
    // A folder that no call is known to have made gives way to a deleted file, if it will hold nothing.
    return listBelow(path, LIMITS.undoFiles)?.every((each) => this.entryAt(each)?.kind === "absent") === true;
  }

  /** Whether there is nothing of it to take back. */
  isBack(change: Change): boolean {
    if (!isFileChange(change)) {
      const now = this.valueFor(change);
      return now === (change.type === "stash" ? stashesBefore(now, change) : change.before);
    }
    const { path, before, after } = change;
    const current = this.entryAt(path) ?? ABSENT;
    if (current.kind === "tracked") return !hasContent(after) && hasContent(before);
    if (!this.holds(path, before)) return false;
    // A change of mode alone is taken back too.
    return !sameContent(before, after) || sameEntry(before, after) || sameEntry(current, before);
  }

  takeBack(change: Change): void {
    if (isFileChange(change)) return void this.#files.set(change.path, change.before);
    const state = this.gitStates.get(change.root) as GitState;
    const after = change.type === "stash" ? stashesBefore(this.valueFor(change), change) : change.before;
    const sparse = change.type === "index" && (change.sparse || state.index.get(change.name)?.flag === "S");
    this.#values.set(keyOf(change), {
      ...change,
      writer: undefined,
      before: state.valueFor(change),
      after,
      ...(sparse && { sparse }),
    });
  }

  /** From the present to what the plan has made of it. */
  async changes(): Promise<Change[]> {
    const planned = new Map<string, FileChange>();
    for (const [path, after] of this.#files) {
      const before = this.#now.get(path) ?? ABSENT;
      if (!sameEntry(before, after)) planned.set(path, { type: "file", path, before, after });
    }
    for (const { path, after } of [...planned.values()])
      if (after.kind !== "absent") await this.#addFolders(path, planned);
    const ofGit = [...this.#values.values()].filter(({ before, after }) => before !== after);
    return [...planned.values(), ...ofGit];
  }

  /** The folders that have to be made are part of the restore, so that a redo removes them again. */
  async #addFolders(path: string, planned: Map<string, FileChange>): Promise<void> {
    for (const folder of ancestorsOf(path)) {
      const known = planned.get(folder);
      if (known && known.after.kind !== "absent") return;
      const before = known?.before ?? (await this.#scan.look(folder, false));
      if (before.kind === "folder") return void planned.delete(folder);
      if (!known && before.kind !== "absent") return;
      const after: Entry = { kind: "folder", mode: 0o777 & ~process.umask() };
      planned.set(folder, { type: "file", path: folder, before, after });
    }
  }
}
