// Where a disk ignores letter case or Unicode form, git, the agent and the disk may each spell one path differently.
import { basename, dirname, join } from "node:path";
import { identityOf, namesIn } from "./disk.ts";
import { folded } from "./names.ts";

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

/** A function that gives each file one name: the first under which it was met. */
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
