// Looks at the disk, by names that need not be UTF-8. Nothing here writes.
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { folded, nameOf, raw } from "./names.ts";

/** Undefined where the work fails, as on a file that has gone or is another user's. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Of a link, the link itself. Undefined if nothing is there, and it throws if that cannot be told. */
export const statOf = (path: string): fs.Stats | undefined => fs.lstatSync(raw(path), { throwIfNoEntry: false });
export const exists = (path: string): boolean => fs.existsSync(raw(path));
export const isFolder = (path: string): boolean => attempt(() => statOf(path)?.isDirectory()) === true;
export const contentOf = (path: string): Buffer | undefined => attempt(() => fs.readFileSync(raw(path)));
export const textAt = (path: string): string => contentOf(path)?.toString() ?? "";

/** Where a link leads. */
export const targetOf = (link: string): string => nameOf(fs.readlinkSync(raw(link), "buffer"));

/** The same for all the names of one file. */
export function identityOf(path: string, stat: fs.StatSyncFn = fs.lstatSync): string | undefined {
  const stats = attempt(() => stat(raw(path), { bigint: true, throwIfNoEntry: false }));
  return stats && `${stats.dev}:${stats.ino}`;
}

/** None where the folder cannot be listed. */
export function namesIn(folder: string): string[] {
  const names = attempt(() => fs.readdirSync(raw(folder), "buffer"));
  return names?.map(nameOf) ?? [];
}

/** Each path in a folder, and whether it is a folder itself. Undefined where that cannot be listed. */
export function entriesIn(folder: string): { path: string; isFolder: boolean }[] | undefined {
  const entries = attempt(() => fs.readdirSync(raw(folder), { encoding: "buffer", withFileTypes: true }));
  return entries?.map((entry) => ({ path: join(folder, nameOf(entry.name)), isFolder: entry.isDirectory() }));
}

/** All that is below a folder, or undefined if that is more than `most` or cannot be listed. No link is followed. */
export function listBelow(
  top: string,
  most: number,
  enters = (_folder: string): boolean => true,
): string[] | undefined {
  const found: string[] = [];
  const folders = [top];
  for (const folder of folders) {
    const entries = entriesIn(folder);
    if (!entries || found.length + entries.length > most) return undefined;
    for (const { path, isFolder } of entries) {
      found.push(path);
      if (isFolder && enters(path)) folders.push(path);
    }
  }
  return found;
}

/** The path with every link in it followed, as far as it exists. */
export function realOf(path: string): string {
  const real = attempt(() => fs.realpathSync.native(raw(path), "buffer"));
  if (real) return nameOf(real);
  return dirname(path) === path ? path : realEntry(path);
}

/** The path with the links above it followed. It may itself be one. */
export function realEntry(path: string): string {
  return join(realOf(dirname(path)), basename(path));
}

/** Tried on a name in the folder, or else in the nearest one above it that has a name with letters. */
function ignoresCase(folder: string): boolean {
  const names = namesIn(folder);
  const name = names.find((each) => /[a-z]/i.test(each));
  if (name === undefined) return dirname(folder) !== folder && ignoresCase(dirname(folder));
  const other = name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase();
  return !names.includes(other) && identityOf(join(folder, other)) !== undefined;
}

/** For two names in one folder that differ only in spelling. */
function areOne(first: string, second: string): boolean {
  const identity = identityOf(first);
  if (identity !== identityOf(second)) return false;
  if (identity === undefined) return ignoresCase(dirname(first));
  // Two hard links share an inode too, and are both listed.
  const names = namesIn(dirname(first));
  return !(names.includes(basename(first)) && names.includes(basename(second)));
}

/**
 * Where a disk ignores letter case or Unicode form, git, the agent and the disk may each spell one path differently.
 * The function that this makes gives each file one name: the first under which it was met.
 */
export function spellings(): (path: string) => string {
  const chosen = new Map<string, string>();
  const byFolded = new Map<string, string[]>();
  return function spelled(path: string): string {
    const given = dirname(path);
    const known = given === path ? path : chosen.get(path);
    if (known !== undefined) return known;
    const folder = spelled(given);
    const own = folder === given ? path : join(folder, basename(path));
    const key = folded(own);
    const alike = byFolded.get(key) ?? [];
    const isSame = (each: string): boolean => each === own || (dirname(each) === folder && areOne(each, own));
    const earlier = alike.find(isSame);
    if (earlier === undefined) byFolded.set(key, [...alike, own]);
    chosen.set(path, earlier ?? own);
    return earlier ?? own;
  };
}
