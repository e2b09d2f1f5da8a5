// What belongs together comes back together or stays, and nothing goes that may hold a last copy. Each tie is a rule
// that looks at one step, given what is known to stay, and names what has to stay with that.

import { join } from "node:path";
import { isUnsaved, sameContent, shrinks } from "../changes.ts";
import { isLogIndex } from "../databases.ts";
import type { Draft } from "../draft.ts";
import { folded } from "../names.ts";
import type { Change, FileChange, GitChange, Step } from "../records.ts";

/** One step, while its undo is planned. */
export interface Undoing {
  step: Step;
  draft: Draft;
  /** All its changes, meant or not, and the files that it left unchanged. */
  files: FileChange[];
  ofGit: GitChange[];
  /** Whether it is about to be taken back. */
  isDue(change: Change): boolean;
  /** Whether its earlier state will be there afterwards. */
  comesBack(change: Change): boolean;
  /** Why it stays, if it was meant and stays. */
  whyLeft(change: Change): string | undefined;
}

export type Stays = [change: Change, why: string][];
export type Tie = (undoing: Undoing) => Stays | Promise<Stays>;

export const CHANGED_SINCE: string = "changed since";
export const BELOW_LINK: string = "a folder above it has become a link";
export const inUseBy = (writer: string): string => `${writer} has it open for writing`;

export const all = (changes: readonly Change[], why: string): Stays => changes.map((change) => [change, why]);
export const isWritten = ({ before, after }: FileChange): boolean =>
  (after.kind === "file" || after.kind === "skipped") && !sameContent(before, after);

/** Whether a file with no copy was deleted or cut short. */
export const isLostUnsaved = (change: FileChange): boolean => isUnsaved(change.before) && shrinks(change);

/** The files whose earlier content will be nowhere on the disk. */
export function atRisk({ files, comesBack }: Undoing): FileChange[] {
  const hadContent = files.filter(({ before }) => before.kind === "file" || isUnsaved(before));
  return hadContent.filter((change) => !comesBack(change) && !isLogIndex(change.path));
}

/** The file of a change to the index, in the spelling by which ties compare paths. */
export const indexedPathOf = ({ root, name }: GitChange): string => folded(join(root, name));
