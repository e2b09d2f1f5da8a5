// Where a disk ignores letter case or Unicode form, git, the agent and the disk may each spell one path differently.
import { basename, dirname, join } from "node:path";
import { identityOf, namesIn } from "./disk.ts";

/** The same for all spellings that some disk takes for one name. */
export const folded = (path: string): string => path.normalize("NFC").toLowerCase();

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

/** Gives each file one name: the first under which it was met. */
export class Spellings {
  readonly #chosen = new Map<string, string>();
  readonly #byFolded = new Map<string, string[]>();

  of(path: string): string {
    const folder = dirname(path);
    const known = folder === path ? path : this.#chosen.get(path);
    if (known !== undefined) return known;
    const chosenFolder = this.of(folder);
    const own = chosenFolder === folder ? path : join(chosenFolder, basename(path));
    const key = folded(own);
    const alike = this.#byFolded.get(key) ?? [];
    const earlier = alike.find((each) => each === own || (dirname(each) === chosenFolder && areOne(each, own)));
    if (earlier === undefined) this.#byFolded.set(key, [...alike, own]);
    this.#chosen.set(path, earlier ?? own);
    return earlier ?? own;
  }
}
