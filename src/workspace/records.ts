// What the undo store holds, as format 1. A field added later must be optional.
import { isAbsolute } from "node:path";
import * as v from "valibot";

export const UNDO_FORMAT: 1 = 1;

/** Why a path has no copy. */
export const SKIPS = {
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

export type Skip = keyof typeof SKIPS;
export type Unsaved = [path: string, why: Skip];

const text = v.string();
const flag = v.optional(v.boolean());
const hash = v.pipe(text, v.regex(/^[0-9a-f]{64}$/));
const oids = v.array(v.pipe(text, v.regex(/^[0-9a-f]{40,64}$/)));
/** A relative one would be taken from wherever Pi happens to run. */
const path = v.pipe(text, v.check(isAbsolute), v.excludes("\0"));
const mode = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(0o7777));
/** `uid:gid`. */
const owner = v.optional(v.pipe(text, v.regex(/^\d+:\d+$/)));
/** What a `Date` can hold. */
const time = v.pipe(v.number(), v.minValue(0), v.maxValue(8.64e15));

/** Committed and unchanged, so git has it. */
const tracked = v.object({
  kind: v.literal("tracked"),
  root: path,
  /** Its mode and object id. */
  blob: text,
  /** For a file that was looked at, and was too large to copy. */
  stamp: v.optional(text),
  /** The folder with git's objects, where the call removed the worktree at `root`. */
  gitFolder: v.optional(path),
});

/** What is at a path. A path with no entry was never looked at. */
const entry = v.variant("kind", [
  v.object({ kind: v.literal("absent") }),
  v.object({ kind: v.literal("file"), hash, mode, size: v.number(), owner }),
  v.object({ kind: v.literal("link"), target: text, owner }),
  v.object({ kind: v.literal("folder"), mode, owner }),
  tracked,
  /** `stamp` changes when it does. */
  v.object({ kind: v.literal("skipped"), why: v.picklist(Object.keys(SKIPS) as Skip[]), stamp: text }),
]);

const doubts = {
  /** Who else may have made the change: a process that had the file open for writing, or another Pi. */
  writer: v.optional(text),
  /** Who made a change that its call does not account for: most likely the user, or either of them. */
  by: v.optional(v.picklist(["user", "either"])),
};

const fileChange = v.object({
  type: v.literal("file"),
  path,
  before: entry,
  after: entry,
  /** Its content is new at this path, and yet older than the call. */
  moved: flag,
  /** A call named it. */
  named: flag,
  /** Its earlier content was committed, or is of an ignored file that holds neither secrets nor a database. */
  worth: v.optional(v.picklist(["committed", "ignored"])),
  ...doubts,
});

/** A value is empty for what does not exist. `repository.ts` says how each is written. */
const gitChange = v.object({
  type: v.picklist(["ref", "head", "stash", "index"]),
  root: path,
  name: text,
  before: text,
  after: text,
  /** Of the index: a sparse checkout leaves this file off the disk. */
  sparse: flag,
  ...doubts,
});

/** What a step knows of a repository's commits. */
const commits = v.object({
  /** HEAD after the step, as the value of a change. */
  head: text,
  /** Those that no ref held before it. */
  made: oids,
  /** Those of the other branches, and of the stashes, that it left alone and may have taken files from. */
  branches: oids,
  stashes: oids,
});

/** What is known of a step before its calls run. */
const ofCalls = {
  format: v.literal(UNDO_FORMAT),
  session: text,
  /** The same for all the steps that follow one message of the user's. */
  prompt: text,
  /** The start of that message. */
  said: v.optional(text),
  /** The sessions that this one was forked from, the nearest first, each with the time of that fork. */
  forks: v.optional(v.array(v.object({ session: text, at: time }))),
  calls: v.array(v.object({ id: text, title: text })),
  /** The user was told that a whole copy would be kept, so only its age can delete it. */
  promised: flag,
};

/** One entry of the history: what a call, or calls that ran side by side, changed. An undo or a redo is one too. */
const step = v.object({
  ...ofCalls,
  id: v.pipe(text, v.regex(/^[0-9a-f]+$/)),
  at: time,
  kind: v.picklist(["call", "undo", "redo"]),
  changes: v.array(v.variant("type", [fileChange, gitChange])),
  /** Git objects that the earlier state needs, and that no ref held afterwards. */
  packs: v.array(v.object({ root: path, hash })),
  /** When its capture began. */
  began: v.optional(time),
  /** Files that it left as they were, and that a file or commit of its making may be a copy of, or belong with. */
  unchanged: v.optional(v.record(path, entry)),
  /** By root. */
  repositories: v.optional(v.record(path, commits)),
  /** The steps that it took back, and the paths if it took only some. */
  reverts: v.optional(v.object({ ids: v.array(text), only: v.optional(v.array(text)) })),
  /** A restore that has not ended: the process at work on it. */
  owner: v.optional(text),
  /** Pi ended during the call, so later changes may be counted as the call's. */
  interrupted: flag,
});

const names = v.optional(v.array(text), []);

/** A path that differs from HEAD. Both values are `mode oid`, or empty. */
const dirty = v.object({
  head: text,
  /** During a conflict, one line for each stage, ending in its number. `INTENT` after `git add -N`. */
  index: text,
});

const repository = v.object({
  root: path,
  /** The branch's full name, or `HEAD` when detached. */
  branch: text,
  /** Empty before the first commit. */
  commit: text,
  /** Branches and tags, by their full names. Under reftable, also the state of a merge or a pick. */
  refs: v.record(text, text),
  /** Branches that another worktree has checked out. What happens to them is its doing. */
  elsewhere: names,
  remotes: names,
  /** One `oid message` to a line, the oldest first. */
  stash: text,
  dirty: v.array(v.tuple([text, dirty])),
  /** From the root. A folder that git did not enter ends in a slash. */
  untracked: names,
  ignored: names,
  /** As `filteredIn` gives them. Only a capture asks. */
  filtered: v.optional(v.array(text)),
});

/** The state before a call. */
const snapshot = v.object({
  at: time,
  entries: v.record(path, entry),
  /** The paths that the calls named. */
  named: v.array(path),
  /** Folders in which all that exists has an entry. */
  listed: v.array(path),
  /** What Pi and pi-jev write during a call. It may lie in the project, and is never the call's doing. */
  own: v.optional(v.array(path), []),
  /** The files and folders that the calls are known to read. */
  read: names,
  /** By path: the process that held a part of a database open for writing. It may be gone when the call ends. */
  writers: v.optional(v.record(text, text), {}),
  /** Files that the calls read, and of which neither git nor the capture knows. */
  sources: v.optional(v.record(path, entry), {}),
  /** A call pushes and does not fetch, so the commits that a remote gains are its own. */
  onlyPushes: flag,
  repositories: v.array(repository),
  /** By root: the commits of the other branches and of the stashes, in case the call prunes them. */
  packs: v.record(path, hash),
  /** By root: what ties a worktree or a submodule to git, in case the call removes it. */
  ties: v.optional(v.record(path, v.object({ gitFolder: path, entries: v.record(path, entry) })), {}),
  /** By root: the copy of a sparse checkout's index. */
  indexes: v.optional(v.record(path, hash), {}),
});

/** Calls that are under way, and the state before them. */
const openStep = v.object({ ...ofCalls, snapshot });

export type Tracked = v.InferOutput<typeof tracked>;
export type Entry = v.InferOutput<typeof entry>;
export type FileChange = v.InferOutput<typeof fileChange>;
export type GitChange = v.InferOutput<typeof gitChange>;
export type Change = FileChange | GitChange;
export type Commits = v.InferOutput<typeof commits>;
export type Repository = v.InferOutput<typeof repository>;
export type Step = v.InferOutput<typeof step>;
export type Snapshot = v.InferOutput<typeof snapshot>;
export type OpenStep = v.InferOutput<typeof openStep>;

/** Each throws at a record that is damaged, or of another format. */
export const parseStep = (data: unknown): Step => v.parse(step, data);
export const parseOpenStep = (data: unknown): OpenStep => v.parse(openStep, data);

export function emptySnapshot(own: string[]): Snapshot {
  return v.parse(snapshot, { at: Date.now(), own, entries: {}, named: [], listed: [], repositories: [], packs: {} });
}
