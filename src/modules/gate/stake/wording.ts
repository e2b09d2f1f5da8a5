import { relative } from "node:path";
import { counted } from "../../../events/text.ts";
import { isNothing, type Lift, OVERWRITES_WORK, type StakeFact } from "../../../machines/gate/stake.ts";

/** The stake of a call, with the paths that the log does not get. */
export interface Weighed {
  fact: StakeFact;
  files: string[];
  root: string;
}

const NAMED_FILES = 3;

export const OVERWRITE_CONCERN: string = `It overwrites files that git cannot bring back. (rule ${OVERWRITES_WORK})`;

function amountOf({ files, lines, commits, stashes, pending }: StakeFact): string {
  const parts = [
    files > 0 && counted(files, "file"),
    lines > 0 && counted(lines, "uncommitted line"),
    commits > 0 && `${counted(commits, "commit")} that no other ref holds`,
    stashes > 0 && counted(stashes, "stash", "stashes"),
    pending > 0 && `${counted(pending, "file")} that another call is about to write`,
  ];
  return parts.filter(Boolean).join(", ");
}

/** From the log, which has no paths. */
export function stakeWords(fact: StakeFact): string {
  if (isNothing(fact)) return "nothing: all of it is committed and unchanged";
  return `${amountOf(fact)}; undo ${fact.copy ? "can keep a" : "keeps no"} whole copy`;
}

/** For the dialog. */
export function stakeLines(stake: Weighed | undefined): string[] {
  if (!stake) return [];
  const { fact, files, root } = stake;
  if (isNothing(fact)) return ["At stake: nothing. All of it is committed and unchanged."];
  const names = [
    ...files.slice(0, NAMED_FILES).map((path) => relative(root, path)),
    ...(files.length > NAMED_FILES ? ["…"] : []),
  ];
  return [
    `At stake: ${amountOf(fact)}${names.length > 0 ? ` (${names.join(", ")})` : ""}.`,
    fact.copy ? "A whole copy will be kept for /jev undo." : "No whole copy will be kept.",
  ];
}

export function liftNotice(lift: Lift, stake: Weighed): string {
  return lift === "undoable"
    ? `no question asked, since a whole copy is kept (${amountOf(stake.fact)}). /jev undo puts it back.`
    : "no question asked, since all that this call removes is committed and unchanged, caches aside.";
}
