// What the undo store holds, as format 1. A field added later must be optional.
import { isAbsolute } from "node:path";
import * as v from "valibot";

export const UNDO_FORMAT: 1 = 1;

const skips = {
  "too-large": "larger than modules.undo.maxFileMb",
  "large-ignored": "a large ignored file",
  "capture-full": "past modules.undo.maxCaptureMb",
  "too-many": "too many files",
  "too-slow": "past modules.undo.timeoutMs",
  "no-space": "the disk is too full",
  generated: "build output or dependencies",
  ignored: "ignored, and modules.undo.ignoredFiles is off",
  "too-wide": "a home or system folder",
  unreadable: "it could not be read",
  special: "not a regular file",
  "no-git": "git could not read the repository",
} as const;

export type Skip = keyof typeof skips;

/** Why a path has no copy. */
export const SKIPS: Readonly<Record<Skip, string>> = skips;

/** What is at a path. A path with no entry was never looked at. */
export type Entry =
  | { kind: "absent" }
  | { kind: "file"; hash: string; mode: number; size: number }
  | { kind: "link"; target: string }
  | { kind: "folder"; mode: number }
  /** Committed and unchanged, so git has it. `blob` is its mode and object id. */
  | { kind: "tracked"; root: string; blob: string }
  /** `stamp` changes when it does. */
  | { kind: "skipped"; why: Skip; stamp: string };

export interface FileChange {
  type: "file";
  path: string;
  before: Entry;
  after: Entry;
  /** Its content is new at this path, and yet older than the call. */
  moved?: boolean | undefined;
}

/** A value is empty for what does not exist. `repository.ts` says how each is written. */
export interface GitChange {
  type: "ref" | "head" | "stash" | "index";
  root: string;
  name: string;
  before: string;
  after: string;
}

export type Change = FileChange | GitChange;

/** One entry of the history: what a call, or calls that ran side by side, changed. An undo or a redo is one too. */
export interface Step {
  format: 1;
  id: string;
  at: number;
  kind: "call" | "undo" | "redo";
  session: string;
  /** The same for all the steps that follow one message of the user's. */
  prompt: string;
  calls: { id: string; title: string }[];
  changes: Change[];
  /** Git objects that the earlier state needs, and that no ref held afterwards. */
  packs: { root: string; hash: string }[];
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
/** What a `Date` can hold. */
const time = v.pipe(v.number(), v.minValue(0), v.maxValue(8.64e15));

const entry = v.variant("kind", [
  v.object({ kind: v.literal("absent") }),
  v.object({ kind: v.literal("file"), hash, mode, size: v.number() }),
  v.object({ kind: v.literal("link"), target: text }),
  v.object({ kind: v.literal("folder"), mode }),
  v.object({ kind: v.literal("tracked"), root: path, blob: text }),
  v.object({ kind: v.literal("skipped"), why: v.picklist(Object.keys(skips) as Skip[]), stamp: text }),
]);

const change = v.variant("type", [
  v.object({ type: v.literal("file"), path, before: entry, after: entry, moved: v.optional(v.boolean()) }),
  v.object({ type: v.picklist(["ref", "head", "stash", "index"]), root: path, name: text, before: text, after: text }),
]);

const ofCalls = {
  format: v.literal(UNDO_FORMAT),
  session: text,
  prompt: text,
  calls: v.array(v.object({ id: text, title: text })),
};

export const StepSchema: v.GenericSchema<unknown, Step> = v.object({
  ...ofCalls,
  id: v.pipe(text, v.regex(/^[0-9a-f]+$/)),
  at: time,
  kind: v.picklist(["call", "undo", "redo"]),
  changes: v.array(change),
  packs: v.array(v.object({ root: path, hash })),
  reverts: v.optional(v.object({ ids: v.array(text), only: v.optional(v.array(text)) })),
  owner: v.optional(text),
  interrupted: v.optional(v.boolean()),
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
    listed: v.array(path),
    own: v.optional(v.array(path)),
    repositories: v.array(repository),
    packs: v.record(path, hash),
  }),
});

export const ABSENT: Entry = { kind: "absent" };

export function isFileChange(change: Change): change is FileChange {
  return change.type === "file";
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
  return sameContent(a, b) && (!("mode" in a && "mode" in b) || a.mode === b.mode);
}

/** The stored contents that a step needs. A restore that is under way needs both sides. */
export function hashesIn({ changes, packs, owner }: Step): string[] {
  const entries = changes.filter(isFileChange).flatMap(({ before, after }) => (owner ? [before, after] : [before]));
  return [...entries.flatMap((each) => (each.kind === "file" ? [each.hash] : [])), ...packs.map((pack) => pack.hash)];
}
