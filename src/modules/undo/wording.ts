import { relative } from "node:path";
import { counted, firstOf, shortened } from "../../events/text.ts";
import type { UserReply } from "../../host/host.ts";
import { DELETES_UNSAVED } from "../../machines/undo/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { isWithin } from "../../policy/paths.ts";
import { isFileChange, isOfFolder, sameContent } from "../../workspace/changes.ts";
import { isOperation } from "../../workspace/git-folder.ts";
import type { Left } from "../../workspace/plan.ts";
import { type Change, SKIPS, type Step, type Unsaved } from "../../workspace/records.ts";

const NAMED_IN_NOTICE = 3;

const STOPPED = "pi-jev stopped this call, and it did not run.";

export const STORE_CLOSED: string = `${STOPPED} Its undo store is closed to the agent. The user can run /jev undo.`;
export const NO_COPY: string = `${STOPPED} It was allowed only because its files could be copied first, and they could not. Ask the user.`;

export const shortPath = (path: string, root: string): string =>
  isWithin(root, path) ? relative(root, path) || "." : path;

/** What a change is to, as the user would call it. */
export function nameOf(change: Change, root: string): string {
  if (isOperation(change)) return "the merge or rebase under way";
  if (isFileChange(change)) return shortPath(change.path, root);
  const { type, name } = change;
  const ref = name.replace("refs/heads/", "branch ").replace("refs/tags/", "tag ");
  const own = { ref, head: "HEAD", stash: "the stashes", index: `${name} in the index` }[type];
  return change.root === root ? own : `${own} of ${shortPath(change.root, root)}`;
}

export function eachNameOf(changes: readonly Change[], root: string): string[] {
  return changes.map((change) => nameOf(change, root));
}

export function some(names: readonly string[], most: number = NAMED_IN_NOTICE): string {
  return firstOf(names, most);
}

/** Such as `3 files, branch topic, the index`. */
export function summaryOf(changes: readonly Change[], root: string): string {
  const paths = changes.filter((change) => isFileChange(change) && !isOperation(change));
  const folders = paths.filter(isOfFolder).length;
  const files = paths.length - folders;
  const ofGit = changes.filter((change) => isOperation(change) || (change.type !== "file" && change.type !== "index"));
  const refs = [...new Set(eachNameOf(ofGit, root))];
  const parts = [
    files > 0 && counted(files, "file"),
    files === 0 && folders > 0 && counted(folders, "folder"),
    refs.length > 0 && some(refs),
    changes.some(({ type }) => type === "index") && "the index",
  ];
  return parts.filter(Boolean).join(", ") || "nothing";
}

/** What a restore does to one thing. */
export function actionOf(change: Change): "bring back" | "remove" | "revert" | "set mode" {
  const [was, is] = [change.before, change.after].map((side) =>
    typeof side === "string" ? side !== "" : side.kind !== "absent",
  );
  if (was !== is && change.type !== "stash") return is ? "bring back" : "remove";
  return isFileChange(change) && sameContent(change.before, change.after) ? "set mode" : "revert";
}

/** The changes that are worth a line each. A folder goes with its files, and the index and a merge are one thing each. */
export function listed(changes: readonly Change[]): Change[] {
  const isPlain = (change: Change): boolean => change.type !== "index" && !isOfFolder(change) && !isOperation(change);
  const own = [...changes.filter(isPlain), ...changes.filter(isOperation).slice(0, 1)];
  return own.length > 0 ? own : [...changes];
}

export function namesOf(changes: readonly Change[], root: string): string {
  return some(eachNameOf(listed(changes), root));
}

export function capped(lines: string[], most: number, noun: string): string[] {
  return lines.length > most
    ? [...lines.slice(0, most), `  … and ${counted(lines.length - most, `more ${noun}`)}`]
    : lines;
}

export function leftLines(left: readonly Left[], root: string): string[] {
  // An entry of the index says nothing new beside its file or HEAD.
  const plain = left.filter(({ change }) => change.type !== "index");
  const shown = (plain.length > 0 ? plain : left).toSorted(
    (a, b) => Number(isFileChange(a.change)) - Number(isFileChange(b.change)),
  );
  const lines = new Set(shown.map(({ change, why }) => `  ${nameOf(change, root)}: ${why}`));
  return left.length > 0 ? ["Left alone:", ...capped([...lines], LIMITS.undoListed, "path")] : [];
}

export function skippedWords(skipped: readonly Unsaved[], root: string): string {
  return some(skipped.map(([path, why]) => `${shortPath(path, root)} (${SKIPS[why]})`));
}

export function doomedConcern(doomed: readonly Unsaved[], root: string): string {
  return `It deletes what undo could not copy: ${skippedWords(doomed, root)}. (rule ${DELETES_UNSAVED})`;
}

/** What the model reads in place of the result of such a call. */
export function doomedStop(doomed: readonly Unsaved[], root: string, reply: UserReply | undefined): string {
  const next = reply
    ? "The user did not approve it. Do not try it another way."
    : "It needs the user's approval. Ask, or report this.";
  const said = reply?.message ? `The user denied it and says: ${reply.message}` : next;
  return `${STOPPED} ${doomedConcern(doomed, root)}\n${said}`;
}

export function titleOf({ calls }: Pick<Step, "calls">): string {
  const titles = calls.map(({ title }) => title);
  return some(titles, 2);
}

/** One file's part of a diff. */
export function diffLines(name: string, hunks: readonly string[], most: number): string[] {
  const lines = hunks.map((line) =>
    shortened(line.replace(/\r$/, "").replaceAll("\t", "  "), LIMITS.undoDiffLineChars),
  );
  return lines.length > 0 ? [`--- ${name}`, ...capped(lines, most, "line")] : [];
}
