// What the undo store holds, as format 1. A field added later must be optional.
import { isAbsolute } from "node:path";
import * as v from "valibot";

export const UNDO_FORMAT: 1 = 1;

const skips = {
  "too-large": "larger than modules.undo.maxFileMb",
  "large-ignored": "past the share of modules.undo.maxCaptureMb that ignored files get",
  "capture-full": "past modules.undo.maxCaptureMb",
  "too-many": "too many files",
  "too-slow": "past modules.undo.timeoutMs",
  "no-space": "the disk is too full",
  generated: "dependencies, or a tool's cache",
  ignored: "ignored, and modules.undo.ignoredFiles is off",
  "too-wide": "a home or system folder",
  unreadable: "it could not be read",
  special: "not a regular file",
  "no-git": "git could not read the repository",
} as const;

export type Skip = keyof typeof skips;

/** Why a path has no copy. */
export const SKIPS: Readonly<Record<Skip, string>> = skips;

/** What is at a path. A path with no entry was never looked at. `owner` is `uid:gid`. */
export type Entry =
  | { kind: "absent" }
  | { kind: "file"; hash: string; mode: number; size: number; owner?: string | undefined }
  | { kind: "link"; target: string; owner?: string | undefined }
  | { kind: "folder"; mode: number; owner?: string | undefined }
  | Tracked
  /** `stamp` changes when it does. */
  | { kind: "skipped"; why: Skip; stamp: string };

/** Committed and unchanged, so git has it. */
export interface Tracked {
  kind: "tracked";
  root: string;
  /** Its mode and object id. */
  blob: string;
  /** For a file that was looked at, and was too large to copy. */
  stamp?: string | undefined;
  /** The folder with git's objects, where the call removed the worktree at `root`. */
  gitFolder?: string | undefined;
}

/** Who made a change that its call does not account for: most likely the user, or either of them. */
export type Author = "user" | "either";

export interface FileChange {
  type: "file";
  path: string;
  before: Entry;
  after: Entry;
  /** Its content is new at this path, and yet older than the call. */
  moved?: boolean | undefined;
  /** Its earlier content was committed, or is of an ignored file that holds neither secrets nor a database. */
  worth?: "committed" | "ignored" | undefined;
  /** A call named it. */
  named?: boolean | undefined;
  /** Who else may have made the change: a process that had it open for writing, or another Pi. */
  writer?: string | undefined;
  by?: Author | undefined;
}

/** A value is empty for what does not exist. `repository.ts` says how each is written. */
export interface GitChange {
  type: "ref" | "head" | "stash" | "index";
  root: string;
  name: string;
  before: string;
  after: string;
  /** Of the index: a sparse checkout leaves this file off the disk. */
  sparse?: boolean | undefined;
  /** As for a file. */
  writer?: string | undefined;
  by?: Author | undefined;
}

export type Change = FileChange | GitChange;

/** What a step knows of a repository's commits. */
export interface Commits {
  /** HEAD after the step, as the value of a change. */
  head: string;
  /** Those that no ref held before it. */
  made: string[];
  /** Those of the other branches, and of the stashes, that it left alone and may have taken files from. */
  branches: string[];
  stashes: string[];
}

/** One entry of the history: what a call, or calls that ran side by side, changed. An undo or a redo is one too. */
export interface Step {
  format: 1;
  id: string;
  at: number;
  kind: "call" | "undo" | "redo";
  session: string;
  /** The same for all the steps that follow one message of the user's. */
  prompt: string;
  /** The start of that message. */
  said?: string | undefined;
  /** The sessions that this one was forked from, the nearest first, each with the time of that fork. */
  forks?: { session: string; at: number }[] | undefined;
  calls: { id: string; title: string }[];
  changes: Change[];
  /** Git objects that the earlier state needs, and that no ref held afterwards. */
  packs: { root: string; hash: string }[];
  /** When its capture began. */
  began?: number | undefined;
  /** Files that it left as they were, and that a file or commit of its making may be a copy of, or belong with. */
  unchanged?: Record<string, Entry> | undefined;
  /** By root. */
  repositories?: Record<string, Commits> | undefined;
  /** The user was told that a whole copy would be kept, so only its age can delete it. */
  promised?: boolean | undefined;
  /** The steps that it took back, and the paths if it took only some. */
  reverts?: { ids: string[]; only?: string[] | undefined } | undefined;
  /** A restore that has not ended: the process at work on it. */
  owner?: string | undefined;
  /** Pi ended during the call, so later changes may be counted as the call's. */
  interrupted?: boolean | undefined;
}

const hash = v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/));
const text = v.string();
/** A relative one would be taken from wherever Pi happens to run. */
const path = v.pipe(text, v.check(isAbsolute), v.excludes("\0"));
const mode = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(0o7777));
const owner = v.optional(v.pipe(text, v.regex(/^\d+:\d+$/)));
const oids = v.array(v.pipe(text, v.regex(/^[0-9a-f]{40,64}$/)));
const flag = v.optional(v.boolean());
const by = v.optional(v.picklist(["user", "either"]));
/** What a `Date` can hold. */
const time = v.pipe(v.number(), v.minValue(0), v.maxValue(8.64e15));

const entry = v.variant("kind", [
  v.object({ kind: v.literal("absent") }),
  v.object({ kind: v.literal("file"), hash, mode, size: v.number(), owner }),
  v.object({ kind: v.literal("link"), target: text, owner }),
  v.object({ kind: v.literal("folder"), mode, owner }),
  v.object({
    kind: v.literal("tracked"),
    root: path,
    blob: text,
    stamp: v.optional(text),
    gitFolder: v.optional(path),
  }),
  v.object({ kind: v.literal("skipped"), why: v.picklist(Object.keys(skips) as Skip[]), stamp: text }),
]);

const change = v.variant("type", [
  v.object({
    type: v.literal("file"),
    path,
    before: entry,
    after: entry,
    moved: flag,
    named: flag,
    worth: v.optional(v.picklist(["committed", "ignored"])),
    writer: v.optional(text),
    by,
  }),
  v.object({
    type: v.picklist(["ref", "head", "stash", "index"]),
    root: path,
    name: text,
    before: text,
    after: text,
    sparse: flag,
    writer: v.optional(text),
    by,
  }),
]);

const ofCalls = {
  format: v.literal(UNDO_FORMAT),
  session: text,
  prompt: text,
  said: v.optional(text),
  forks: v.optional(v.array(v.object({ session: text, at: time }))),
  calls: v.array(v.object({ id: text, title: text })),
};

export const StepSchema: v.GenericSchema<unknown, Step> = v.object({
  ...ofCalls,
  id: v.pipe(text, v.regex(/^[0-9a-f]+$/)),
  at: time,
  kind: v.picklist(["call", "undo", "redo"]),
  changes: v.array(change),
  packs: v.array(v.object({ root: path, hash })),
  began: v.optional(time),
  unchanged: v.optional(v.record(path, entry)),
  repositories: v.optional(v.record(path, v.object({ head: text, made: oids, branches: oids, stashes: oids }))),
  promised: flag,
  reverts: v.optional(v.object({ ids: v.array(text), only: v.optional(v.array(text)) })),
  owner: v.optional(text),
  interrupted: flag,
});

const repository = v.looseObject({
  root: path,
  branch: text,
  commit: text,
  refs: v.record(text, text),
  stash: text,
  dirty: v.array(v.tuple([text, v.object({ head: text, index: text })])),
});

/** The record of calls that are under way. */
export const OpenStepSchema: v.GenericSchema = v.object({
  ...ofCalls,
  snapshot: v.object({
    at: time,
    entries: v.record(path, entry),
    named: v.array(path),
    read: v.optional(v.array(text)),
    writers: v.optional(v.record(text, text)),
    listed: v.array(path),
    own: v.optional(v.array(path)),
    sources: v.optional(v.record(path, entry)),
    ties: v.optional(v.record(path, v.object({ gitFolder: path, entries: v.record(path, entry) }))),
    indexes: v.optional(v.record(path, hash)),
    repositories: v.array(repository),
    packs: v.record(path, hash),
  }),
});

export const ABSENT: Entry = { kind: "absent" };

export function isFileChange(change: Change): change is FileChange {
  return change.type === "file";
}

export function isGitChange(change: Change): change is GitChange {
  return change.type !== "file";
}

/** What a change is to. Two changes to one thing have the same key. */
export function keyOf(change: Change): string {
  return isFileChange(change) ? change.path : `${change.type}\0${change.root}\0${change.name}`;
}

/** Whether two entries hold the same, whatever their modes. */
export function sameContent(a: Entry, b: Entry): boolean {
  if (a.kind === "file" && b.kind === "file") return a.hash === b.hash;
  if (a.kind === "link" && b.kind === "link") return a.target === b.target;
  if (a.kind === "skipped" && b.kind === "skipped") return a.stamp === b.stamp;
  return a.kind === b.kind && a.kind !== "tracked";
}

export function sameEntry(a: Entry, b: Entry): boolean {
  const [first, second] = [ownerOf(a), ownerOf(b)];
  const hasSameOwner = first === undefined || second === undefined || first === second;
  const hasSameMode = !("mode" in a && "mode" in b) || a.mode === b.mode;
  return sameContent(a, b) && hasSameMode && hasSameOwner;
}

export function ownerOf(entry: Entry): string | undefined {
  return "owner" in entry ? entry.owner : undefined;
}

/** Whether it can be written back. */
export function hasContent({ kind }: Entry): boolean {
  return kind === "file" || kind === "link" || kind === "tracked";
}

/** The stored contents that a step needs. A restore that is under way needs both sides. */
export function hashesIn({ changes, packs, owner }: Pick<Step, "changes" | "packs" | "owner">): string[] {
  const entries = changes.filter(isFileChange).flatMap(({ before, after }) => (owner ? [before, after] : [before]));
  return [...entries.flatMap((each) => (each.kind === "file" ? [each.hash] : [])), ...packs.map((pack) => pack.hash)];
}

/** What a step left in its files. The store keeps those that it has room for, to tell them from later edits. */
export function resultsIn({ changes }: Pick<Step, "changes">): string[] {
  return changes.filter(isFileChange).flatMap(({ after }) => (after.kind === "file" ? after.hash : []));
}
