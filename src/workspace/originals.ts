// What a step has to know of the user's files, so that its undo never removes their last copy.
import { join, resolve } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import type { Place } from "../shell/analysis.ts";
import { type Databases, familyOf } from "./databases.ts";
import { contentOf } from "./disk.ts";
import { ancestorsOf, dotGitOf } from "./names.ts";
import { type Entry, type FileChange, type Snapshot, sameContent } from "./records.ts";
import { sizeIn } from "./scan.ts";
import { folded } from "./spellings.ts";
import { isPrecious } from "./worth.ts";

const ARCHIVE = /\.(tar|tgz|zip|gz|bz2|xz|zst|7z|rar|bundle|dump|bak|backup|patch|diff)$/i;
const SQL = /\.sql$/i;

/** Whether a new file may hold another in a form that we cannot look into. Most `.sql` files are source, and no dump. */
export function mayHoldPacked(path: string, original: string, databases: Databases): boolean {
  return ARCHIVE.test(path) || (SQL.test(path) && databases.of(original) !== undefined);
}

/** A migration with no rows in it is no dump. */
function isSchemaOnly({ path, after }: FileChange): boolean {
  const text = SQL.test(path) && sizeOf(after) <= LIMITS.undoDiffBytes ? contentOf(path)?.toString() : undefined;
  return text !== undefined && /\b(create|alter|drop)\s/i.test(text) && !/\b(insert|copy|values)\b/i.test(text);
}

export const isArchive = (path: string): boolean => ARCHIVE.test(path) || SQL.test(path);

/** Tells whether an entry may have the content of one of these. Without a hash on both sides, the size decides. */
export function likenessTo(entries: readonly Entry[]): (entry: Entry) => boolean {
  const hashes = new Set(entries.flatMap((entry) => (entry.kind === "file" ? entry.hash : [])));
  const sizes = new Set(entries.map(sizeOf));
  const sizesWithoutHash = new Set(entries.filter(({ kind }) => kind === "skipped").map(sizeOf));
  return (entry) => {
    if (!(sizeOf(entry) > 0)) return false;
    if (entry.kind !== "file") return sizes.has(sizeOf(entry));
    return hashes.has(entry.hash) || sizesWithoutHash.has(entry.size);
  };
}

export function sizeOf(entry: Entry): number {
  if (entry.kind === "skipped") return sizeIn(entry.stamp);
  return entry.kind === "file" ? entry.size : 0;
}

/** Gives the worth that a file had before the call. Undefined is for uncommitted work, secrets and databases. */
export function worthIn({ repositories }: Snapshot, place: Place): (path: string) => FileChange["worth"] {
  const standing = new Map<string, FileChange["worth"]>();
  for (const { root, ignored } of repositories)
    for (const name of ignored) standing.set(folded(resolve(root, name)), "ignored");
  for (const { root, dirty, untracked, filtered = [] } of repositories) {
    for (const name of [...dirty.map(([path]) => path), ...untracked, ...filtered])
      standing.set(folded(join(root, name)), undefined);
  }
  for (const { root } of repositories) standing.set(folded(root), "committed");
  return (path) => {
    const nearest = [path, ...ancestorsOf(path)].map(folded).find((each) => standing.has(each));
    const worth = nearest === undefined || dotGitOf(path) ? undefined : standing.get(nearest);
    return worth === "ignored" && isPrecious(path, place) ? undefined : worth;
  };
}

/**
 * The files that a call left as they were, and that one of its changes rests on: what it copied, packed or committed,
 * and the other parts of a database.
 */
export function unchangedBeside(
  changes: readonly FileChange[],
  committed: readonly string[],
  snapshot: Snapshot,
  databases: Databases,
  worthOf: (path: string) => FileChange["worth"],
): Record<string, Entry> {
  const entries = { ...snapshot.sources, ...snapshot.entries };
  const changed = new Set(changes.map(({ path }) => path));
  const written = changes.filter(({ before, after }) => !sameContent(before, after));
  const isCopied = likenessTo(written.map(({ after }) => after));
  const filled = written.filter(({ after }) => sizeOf(after) > 0);
  const mayPack = filled.filter((change) => !isSchemaOnly(change)).map(({ path }) => path);
  // One of each kind tells as much as all of them.
  const archives = [ARCHIVE, SQL].flatMap((kind) => mayPack.find((path) => kind.test(path)) ?? []);
  const isPacked = (path: string): boolean => archives.some((archive) => mayHoldPacked(archive, path, databases));

  const isThere = (path: string): boolean =>
    ["file", "skipped"].includes(entries[path]?.kind ?? "") && !changed.has(path);
  const isUncommitted = (path: string): boolean => isThere(path) && worthOf(path) !== "committed";
  const all = Object.keys(entries);
  const paths = [
    ...[...changed].flatMap((path) => (databases.of(path) ? familyOf(path) : [])).filter(isThere),
    ...committed.filter(isUncommitted),
    ...(filled.length > 0 ? snapshot.read.filter(isUncommitted) : []),
    ...all.filter((path) => isCopied(entries[path] as Entry)).filter(isUncommitted),
    ...(archives.length > 0 ? all.filter(isUncommitted).filter(isPacked) : []),
  ];
  return Object.fromEntries(paths.slice(0, LIMITS.undoOriginals).map((path) => [path, entries[path] as Entry]));
}
