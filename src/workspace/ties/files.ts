// Files that stay with other files: the parts of a database, copies, and what lies below a link.
import { basename } from "node:path";
import { hashesOn, keyOf, sizeOf } from "../changes.ts";
import { isTracked } from "../checkout.ts";
import { isLogIndex } from "../databases.ts";
import { ancestorsOf } from "../names.ts";
import { isArchive, likenessTo, mayHoldPacked } from "../originals.ts";
import type { FileChange } from "../records.ts";
import { all, atRisk, BELOW_LINK, CHANGED_SINCE, isLostUnsaved, isWritten, type Stays, type Tie } from "./undoing.ts";

export const databases: Tie = ({ step, draft, files, comesBack, whyLeft }) => {
  const byDatabase = Map.groupBy(files, ({ path }) => draft.databases.of(path));
  return [...byDatabase].flatMap(([database, changes]) => {
    if (database === undefined) return [];
    const parts = draft.databases.partsOf(database);
    const known = new Set(changes.map(keyOf));
    const isOther = (part: string): boolean => !known.has(part) && !isLogIndex(part);
    // A part that the step has no record of, and that was written during it or after it, would not fit the rest.
    const isNewer = (part: string): boolean => {
      const stats = draft.untouchedAt(part);
      return stats?.isFile() === true && stats.size > 0 && stats.mtimeMs > (step.began ?? step.at) + 1;
    };
    const fromLaterSteps = draft.written.filter((path) => draft.databases.of(path) === database);
    const hasNewer = parts.filter(isOther).some(isNewer) || fromLaterSteps.some(isOther);
    const staying = changes.find((change) => !comesBack(change) && !isLogIndex(change.path));
    const why = staying && whyLeft(staying);
    return staying || hasNewer ? all(changes, why ?? `its database has ${CHANGED_SINCE}`) : [];
  });
};

/** A file that was moved, copied or packed stays while its original does not come back. */
export const copies: Tie = (undoing) => {
  const { draft, files, comesBack } = undoing;
  const originals = atRisk(undoing);
  const isCopy = likenessTo(originals.map(({ before }) => before));
  const returning = files.filter(comesBack);
  const hashes = new Set(hashesOn("before", returning));
  // A preview has not checked out the committed files, any of which may be the one.
  const hasUnknown = returning.some(isTracked);
  // What the step unpacked or copied from, and has gone since.
  const isGoneSource = ({ path, before, after }: FileChange): boolean =>
    before === after && (before.kind === "skipped" || isArchive(path)) && draft.entryAt(path)?.kind === "absent";
  const hasLostUnsaved = draft.hasLostUnsaved || originals.some(isLostUnsaved) || originals.some(isGoneSource);
  const packable = originals.filter(({ worth }) => worth !== "committed");

  return files.filter(isWritten).flatMap((change): Stays => {
    const { path, before, after, moved } = change;
    const isStranded = moved && !(after.kind === "file" && (hashes.has(after.hash) || hasUnknown));
    if (isStranded || isCopy(after)) return [[change, "it was moved or copied here, and may be the only copy"]];
    if (before.kind === "absent" && hasLostUnsaved && sizeOf(after) !== 0)
      return [[change, "it may hold the only copy of what was not saved"]];
    if (!isArchive(path)) return [];
    const packed = packable.find((other) => other !== change && mayHoldPacked(path, other.path, draft.databases));
    return packed ? [[change, `it may hold the only copy of ${basename(packed.path)}`]] : [];
  });
};

export const links: Tie = ({ draft, files }) => {
  const isLink = (folder: string): boolean =>
    draft.entryAt(folder) === undefined && draft.untouchedAt(folder)?.isSymbolicLink() === true;
  const comers = files.filter(({ path, before }) => before.kind !== "absent" && draft.entryAt(path)?.kind === "absent");
  const blocked = comers.filter(({ path }) => [...ancestorsOf(path)].some(isLink));
  return all(blocked, BELOW_LINK);
};
