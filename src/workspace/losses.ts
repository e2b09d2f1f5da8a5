// Tells the loss of uncommitted work from ordinary change.
import { readFileSync } from "node:fs";
import { LIMITS } from "../policy/limits.ts";
import { isWithin } from "../policy/paths.ts";
import { classOf } from "../shell/paths.ts";
import { isLogIndex } from "./databases.ts";
import { gitBytes } from "./git.ts";
import { gitNameOf, raw } from "./names.ts";
import { type Change, type FileChange, isFileChange, isGitChange, type Step } from "./records.ts";
import { linesOf, oidsIn } from "./repository.ts";
import type { Workspace } from "./workspace.ts";

/** The lines that say something, without the spacing and the marks that a formatter changes. */
function wordedLines(content: Buffer | undefined): string[] {
  return (content?.toString("latin1").split("\n") ?? [])
    .map((line) => line.replace(/^(?:<{7}|={7}|>{7}).*|[\s"';,]+/g, ""))
    .filter(Boolean);
}

export function linesNotIn(content: Buffer, ...others: (Buffer | undefined)[]): number {
  const known = new Set(others.flatMap(wordedLines));
  return wordedLines(content).filter((line) => !known.has(line)).length;
}

export function contentOf(path: string): Buffer | undefined {
  try {
    return readFileSync(raw(path));
  } catch {
    return undefined;
  }
}

/** What a commit holds of each of these files. */
export async function committedContents(
  root: string,
  paths: readonly string[],
  commit = "HEAD",
): Promise<Map<string, Buffer>> {
  const asked = paths.filter((path) => isWithin(root, path) && !path.includes("\n"));
  const contents = new Map<string, Buffer>();
  if (asked.length === 0) return contents;
  const input = asked.map((path) => `${commit}:${gitNameOf(root, path)}\n`).join("");
  const output = await gitBytes(root, ["cat-file", "--batch"], { input }).catch(() => undefined);
  let at = 0;
  for (const path of output ? asked : []) {
    const end = output?.indexOf("\n", at) ?? 0;
    const size = /^\w+ \w+ (\d+)$/.exec(output?.toString("latin1", at, end) ?? "")?.[1];
    at = end + 1;
    if (!output || size === undefined) continue;
    contents.set(path, output.subarray(at, at + Number(size)));
    at += Number(size) + 1;
  }
  return contents;
}

/** The changes that deleted uncommitted work, or replaced most of it. Moving, stashing or committing it loses nothing. */
export async function lossesIn({ store, place }: Workspace, { changes, packs }: Step): Promise<Change[]> {
  const files = changes.filter(isFileChange);
  const stash = changes.find((change) => change.type === "stash");
  const stashGrowth = stash && !isFileChange(stash) ? linesOf(stash.after).length - linesOf(stash.before).length : 0;
  const arrived = new Set(files.map(({ after }) => (after.kind === "file" ? after.hash : "")));
  const isWork = ({ path, before, worth, writer }: FileChange): boolean =>
    before.kind === "file" &&
    worth !== "committed" &&
    writer === undefined &&
    !arrived.has(before.hash) &&
    !["temp", "generated", "cache", "repository"].includes(classOf(path, place));
  const work = stashGrowth > 0 ? [] : files.filter(isWork);
  const candidates = work.slice(0, LIMITS.undoWeighedFiles);
  const unweighed = work.slice(LIMITS.undoWeighedFiles).filter(({ after }) => after.kind === "absent");
  const paths = candidates.map(({ path }) => path);
  const head = changes.filter(isGitChange).find(({ type, root }) => type === "head" && root === place.root);
  const committed = await committedContents(place.root, paths, oidsIn(head?.before ?? "")[0]);
  const committedNow = head ? await committedContents(place.root, paths) : committed;
  const lostFiles = candidates.filter(({ path, before, after }) => {
    const content = before.kind === "file" && contentOf(store.fileOf(before.hash));
    if (!content || (content.includes(0) && after.kind !== "absent") || isLogIndex(path)) return false;
    const now = after.kind === "file" ? contentOf(path) : undefined;
    return (
      2 * linesNotIn(content, committed.get(path), committedNow.get(path), now) >
      linesNotIn(content, committed.get(path))
    );
  });
  const deletedRefs = changes.filter(({ type, after }) => type === "ref" && after === "" && packs.length > 0);
  // A stash that was popped has become files again.
  const droppedStash = stash && stashGrowth < 0 && !files.some(({ after }) => after.kind === "file") ? [stash] : [];
  return [...lostFiles, ...unweighed, ...deletedRefs, ...droppedStash];
}
