import { relative } from "node:path";
import { counted } from "../../../events/text.ts";
import { isAgentsOwn, isNothing, OVERWRITES_WORK, REMOVES_WORK, type StakeFact } from "../../../machines/gate/stake.ts";

/** The stake of a call, with the paths that the log does not get. */
export interface Weighed {
  fact: StakeFact;
  files: string[];
  /** Those in which the user has a share, where that is known. */
  usersFiles: string[] | undefined;
  /** The commands that the rules only doubt, and that were measured too. */
  doubted: (readonly string[])[];
  root: string;
}

const NAMED_FILES = 3;

export const WORK_CONCERNS: Readonly<Record<string, string>> = {
  [OVERWRITES_WORK]: "It overwrites files that git cannot bring back.",
  [REMOVES_WORK]: "It deletes or wholly replaces uncommitted work that is not the agent's own.",
};

export const NOTHING_LOST: string =
  "no question asked, since all that this call removes is committed and unchanged, caches aside.";

function amountOf({ files = 0, lines = 0, commits = 0, stashes = 0, pending = 0 }: Partial<StakeFact>): string {
  const parts = [
    files > 0 && counted(files, "file"),
    lines > 0 && counted(lines, "uncommitted line"),
    commits > 0 && `${counted(commits, "commit")} that no other ref holds`,
    stashes > 0 && counted(stashes, "stash", "stashes"),
    pending > 0 && `${counted(pending, "file")} that another call is about to write`,
  ];
  return parts.filter(Boolean).join(", ");
}

function isAllUsers({ files, commits, stashes, users }: StakeFact): boolean {
  return users?.files === files && users.commits === commits && users.stashes === stashes;
}

/** From the log, which has no paths. */
export function stakeWords(fact: StakeFact): string {
  if (isNothing(fact)) return "nothing: all of it is committed and unchanged";
  const whose = isAgentsOwn(fact) ? "all the agent's own" : fact.users && `yours: ${amountOf(fact.users)}`;
  return [amountOf(fact), whose, `undo ${fact.copy ? "can keep a" : "keeps no"} whole copy`].filter(Boolean).join("; ");
}

function namesOf(files: readonly string[], root: string): string {
  const names = files.slice(0, NAMED_FILES).map((path) => relative(root, path));
  if (files.length > NAMED_FILES) names.push("…");
  return names.length > 0 ? ` (${names.join(", ")})` : "";
}

function lossLine({ fact, files, usersFiles = [], root }: Weighed): string {
  const all = `At stake: ${amountOf(fact)}${namesOf(files, root)}.`;
  if (!fact.users) return all;
  if (isAgentsOwn(fact)) return `${all} It is the agent's own work.`;
  if (isAllUsers(fact)) return `${all} It is your work.`;
  return `At stake: ${amountOf(fact)}. Your work is in ${amountOf(fact.users)}${namesOf(usersFiles, root)}, and the rest is the agent's.`;
}

/** For the dialog. */
export function stakeLines(stake: Weighed | undefined): string[] {
  if (!stake) return [];
  if (isNothing(stake.fact)) return ["At stake: nothing. All of it is committed and unchanged."];
  const copy = stake.fact.copy ? "A whole copy will be kept for /jev undo." : "No whole copy will be kept.";
  return [lossLine(stake), copy];
}
