// Every content that a file has had in a session's steps, and what the agent made each from. A content that no step
// accounts for is the user's, so a file that the user has touched needs no record of that.

import { dirname } from "node:path";
import { changesTo, isCallsOwn, isDeletion, isFileChange, isGitChange, shrinks } from "./changes.ts";
import { liesIn, pathsOf } from "./names.ts";
import type { Entry, FileChange, Step } from "./records.ts";
import { oidsIn } from "./repository.ts";

/** One step, as the maker of versions and commits. */
export interface Making {
  step: Step;
  /** Of all versions, those up to this number were known when it ended. */
  order: number;
  /** What it read, packed, shortened or deleted. Any file that it wrote may hold that. */
  sources: Version[];
  /** The commits that it may have taken files from. */
  lenders: string[];
}

export interface Version {
  path: string;
  entry: Entry;
  order: number;
  /** Left out, the agent did not make it. */
  making?: Making | undefined;
  /** The file's earlier content, and the files that it is a copy of. */
  from: Version[];
  /** The commits that were checked out while it was in use. */
  heads: Set<string>;
}

/** Undefined for what holds nobody's work. */
function contentIdOf(entry: Entry): string | undefined {
  if (entry.kind === "file") return entry.size > 0 ? entry.hash : undefined;
  if (entry.kind === "link") return `link ${entry.target}`;
  if (entry.kind === "tracked") return entry.blob;
  return entry.kind === "skipped" ? entry.stamp : undefined;
}

/** A file with no copy has no hash by which its content could be found again, so any change may have taken it elsewhere. */
function isSource(change: FileChange): boolean {
  return change.worth === undefined && (shrinks(change) || change.before.kind === "skipped");
}

function lendersOf({ changes, repositories }: Step, root: string): string[] {
  const { branches = [], stashes = [] } = repositories?.[root] ?? {};
  const moved = changesTo(root, changes).filter(({ type }) => type !== "index");
  const tips = moved.flatMap(({ before, after }) => oidsIn(`${before}\n${after}`));
  return [...new Set(branches.concat(stashes, tips))];
}

export class Versions {
  /** By commit. */
  readonly makers: Map<string, Making> = new Map();
  /** Every commit that a step has had checked out or within reach. */
  readonly commits: Set<string> = new Set();
  /** Each path that a step has moved a file to, with where that file first was. */
  readonly movedFrom: Map<string, string> = new Map();
  /** When the session began. */
  readonly since: number;
  readonly #root: string;
  readonly #byPath = new Map<string, Map<string, Version>>();
  readonly #madeFolders = new Set<string>();
  /** `write` and `edit` do not look at git. The next step that does tells what was checked out. */
  #awaitingHead: Version[] = [];
  #count = 0;

  constructor(root: string, since: number) {
    this.since = since;
    this.#root = root;
  }

  hasSeen(path: string): boolean {
    return this.#byPath.has(path);
  }

  isInMadeFolder(path: string): boolean {
    return liesIn(this.#madeFolders, dirname(path));
  }

  find(path: string, entry: Entry): Version | undefined {
    return this.#byPath.get(path)?.get(contentIdOf(entry) ?? "");
  }

  /** Takes the session's next step. */
  add(step: Step): void {
    const files = step.changes.filter(isFileChange);
    const earlier = new Map(files.map((change) => [change, this.#note(change.path, change.before)]));
    const unchanged = Object.entries(step.unchanged ?? {}).flatMap(([path, entry]) => this.#note(path, entry));
    const taken = files.filter(isSource);
    const sources = unchanged.concat(taken.flatMap((change) => earlier.get(change) ?? []));
    const making: Making = { step, order: 0, sources, lenders: lendersOf(step, this.#root) };
    const used = [...earlier.values()].flat();
    this.#noteHead(step, [...used, ...unchanged]);
    for (const commit of making.lenders) this.commits.add(commit);

    const hasDeletedSource = taken.some(isDeletion);
    const deleted = new Set(pathsOf(files.filter(isDeletion)));
    const byContent = Map.groupBy(used, ({ entry }) => contentIdOf(entry));
    // After a crash, the comparison also saw whatever was done before the next Pi started.
    for (const change of step.interrupted ? [] : files.filter(isCallsOwn)) {
      const { path, before, after, moved } = change;
      if (before.kind === "absent" && after.kind === "folder") this.#madeFolders.add(path);
      const [original] = byContent.get(contentIdOf(after)) ?? [];
      if (original && deleted.has(original.path))
        this.movedFrom.set(path, this.movedFrom.get(original.path) ?? original.path);
      const isFromElsewhere = moved && !original && !hasDeletedSource;
      const from = [...(earlier.get(change) ?? []), ...(original ? [original] : [])];
      if (!isFromElsewhere) this.#note(path, after, making, from);
    }
    making.order = this.#count;
    const ownsCommits = !step.interrupted && step.changes.filter(isGitChange).every(isCallsOwn);
    for (const commit of ownsCommits ? (step.repositories?.[this.#root]?.made ?? []) : [])
      this.makers.set(commit, making);
  }

  /** A content stays whose it first was, also when a stash or an undo brings it back. Gives one version or none. */
  #note(path: string, entry: Entry, making?: Making, from: Version[] = []): Version[] {
    const id = contentIdOf(entry);
    if (id === undefined) return [];
    const known = this.#byPath.get(path) ?? new Map<string, Version>();
    const version = known.get(id) ?? { path, entry, order: ++this.#count, making, from, heads: new Set() };
    this.#byPath.set(path, known.set(id, version));
    return [version];
  }

  #noteHead({ changes, repositories }: Step, used: readonly Version[]): void {
    const [moved] = changesTo(this.#root, changes, "head");
    const head = moved?.before ?? repositories?.[this.#root]?.head;
    for (const version of used) this.#awaitingHead.push(version);
    if (head === undefined) return;
    for (const commit of oidsIn(head)) {
      this.commits.add(commit);
      for (const { heads } of this.#awaitingHead) heads.add(commit);
    }
    this.#awaitingHead = [];
  }
}

/** These versions and all that they were made from, the oldest first. */
export function ancestryOf(versions: readonly Version[]): Version[] {
  const all = new Set(versions);
  const makings = new Set<Making>();
  // The loop also visits what it adds.
  for (const { making, from } of all) {
    for (const each of from) all.add(each);
    if (!making || makings.has(making)) continue;
    makings.add(making);
    for (const each of making.sources) all.add(each);
  }
  return [...all].sort((a, b) => a.order - b.order);
}
