// What a step has to know of the user's files, so that its undo never removes their last copy.
import { join, resolve } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import type { Place } from "../shell/analysis.ts";
import { sameContent, sizeOf } from "./changes.ts";
import { type Databases, familyOf } from "./databases.ts";
import { textAt } from "./disk.ts";
import { dotGitOf, folded, pathsOf, upFrom } from "./names.ts";
import type { Entry, FileChange, Snapshot } from "./records.ts";
import { isPrecious } from "./worth.ts";

const ARCHIVE = /\.(tar|tgz|zip|gz|bz2|xz|zst|7z|rar|bundle|dump|bak|backup|patch|diff)$/i;
const SQL = /\.sql$/i;

/** Whether a new file may hold another in a form that we cannot look into. Most `.sql` files are source, and no dump. */
export function mayHoldPacked(path: string, original: string, databases: Databases): boolean {
  return ARCHIVE.test(path) || (SQL.test(path) && databases.of(original) !== undefined);
}

/** A migration with no rows in it is no dump. */
function isSchemaOnly({ path, after }: FileChange): boolean {
  if (!SQL.test(path) || sizeOf(after) > LIMITS.undoDiffBytes) return false;
  const text = textAt(path);
  return /\b(create|alter|drop)\s/i.test(text) && !/\b(insert|copy|values)\b/i.test(text);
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

/** Gives the worth that a file had before the call. Undefined is for uncommitted work, secrets and databases. */
export function worthIn({ repositories }: Snapshot, place: Place): (path: string) => FileChange["worth"] {
  const standing = new Map<string, FileChange["worth"]>();
  for (const { root, ignored } of repositories)
    for (const name of ignored) standing.set(folded(resolve(root, name)), "ignored");
  for (const { root, dirty, untracked, filtered = [] } of repositories) {
    const uncommitted = dirty.map(([name]) => name).concat(untracked, filtered);
    for (const name of uncommitted) standing.set(folded(join(root, name)), undefined);
  }
  for (const { root } of repositories) standing.set(folded(root), "committed");
  return (path) => {
    if (dotGitOf(path)) return undefined;
    const nearest = upFrom(folded(path)).find((each) => standing.has(each));
    const worth = standing.get(nearest ?? "");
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
  const changed = new Set(pathsOf(changes));
  const isThere = (path: string): boolean =>
    ["file", "skipped"].includes(entries[path]?.kind ?? "") && !changed.has(path);
  const parts = [...changed].filter((path) => databases.of(path)).flatMap(familyOf);

  const written = changes.filter(({ before, after }) => !sameContent(before, after));
  const isCopied = likenessTo(written.map(({ after }) => after));
  const copied = Object.keys(entries).filter((path) => isCopied(entries[path] as Entry));
  const filled = written.filter(({ after }) => sizeOf(after) > 0);
  const read = filled.length > 0 ? snapshot.read : [];

  const mayPack = pathsOf(filled.filter((change) => !isSchemaOnly(change)));
  // One of each kind tells as much as all of them.
  const firstOf = (kind: RegExp) => mayPack.find((path) => kind.test(path)) ?? [];
  const archives = [ARCHIVE, SQL].flatMap(firstOf);
  const isPacked = (path: string): boolean => archives.some((archive) => mayHoldPacked(archive, path, databases));
  const packed = Object.keys(entries).filter(isPacked);

  const sources = committed.concat(read, copied, packed).filter((path) => worthOf(path) !== "committed");
  const paths = parts.concat(sources).filter(isThere).slice(0, LIMITS.undoOriginals);
  return Object.fromEntries(paths.map((path) => [path, entries[path] as Entry]));
}
