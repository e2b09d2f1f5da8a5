// Tells the loss of the user's uncommitted work from ordinary change, and from the agent's tidying of its own.
import { LIMITS } from "../policy/limits.ts";
import { classOf } from "../shell/paths.ts";
import { changesTo, hashesOn, isDeletion, isFileChange, isGitChange, mayBeAgents } from "./changes.ts";
import { committedContents } from "./contents.ts";
import { isLogIndex } from "./databases.ts";
import { contentOf } from "./disk.ts";
import { linesOf } from "./git.ts";
import { dotGitOf } from "./names.ts";
import type { Ownership } from "./ownership.ts";
import type { Change, FileChange, GitChange, Step } from "./records.ts";
import { commitsOnlyIn, oidsIn, readRefs, tipsOf } from "./repository.ts";
import type { Workspace } from "./workspace.ts";
import { isLockFile } from "./worth.ts";

/** Most steps take nothing, and never need it. */
type Owning = () => Ownership;

const stashGrowth = ({ before, after }: GitChange): number => linesOf(after).length - linesOf(before).length;

async function lostFiles({ store, place }: Workspace, { changes }: Step, owning: Owning): Promise<Change[]> {
  const files = changes.filter(isFileChange);
  const arrived = new Set(hashesOn("after", files));
  const isWork = ({ path, before, worth }: FileChange): boolean =>
    before.kind === "file" &&
    worth !== "committed" &&
    !arrived.has(before.hash) &&
    !isLockFile(path) &&
    !isLogIndex(path) &&
    !dotGitOf(path) &&
    !["temp", "generated", "cache", "repository"].includes(classOf(path, place));
  const work = files.filter(mayBeAgents).filter(isWork);
  if (work.length === 0) return [];
  const ownership = owning();
  const shares = await ownership.sharesOf(work.map(({ path, before }) => [path, before]));
  const users = work.map((change, at) => ({ change, share: shares[at] ?? [] })).filter(({ share }) => share.length > 0);

  const weighed = users.slice(0, LIMITS.undoWeighedFiles);
  const paths = weighed.map(({ change }) => change.path);
  const [head] = changesTo(place.root, changes, "head");
  const committed = await committedContents(place.root, paths, oidsIn(head?.before ?? "")[0]);
  const committedNow = head ? await committedContents(place.root, paths) : committed;
  const lost = weighed.filter(({ change: { path, before, after }, share }) => {
    const content = before.kind === "file" && contentOf(store.fileOf(before.hash));
    if (!content || (content.includes(0) && after.kind !== "absent")) return false;
    const now = after.kind === "file" ? contentOf(path) : undefined;
    const originals = share.filter((version) => version.path !== path).map((version) => contentOf(version.path));
    return ownership.dropsUsersLines(share, content, committed.get(path), [now, committedNow.get(path), ...originals]);
  });
  const unweighed = users.slice(LIMITS.undoWeighedFiles).filter(({ change }) => isDeletion(change));
  return [...lost, ...unweighed].map(({ change }) => change);
}

async function heldUsersWork({ root, before }: GitChange, ownership: Ownership): Promise<boolean> {
  const commits = await commitsOnlyIn(root, oidsIn(before), [...tipsOf(await readRefs(root)), "HEAD"]);
  return (await ownership.usersCommits(commits)).length > 0;
}

/** The changes that deleted such work, or replaced most of it. Moving, stashing or committing it loses nothing. */
export async function lossesIn(workspace: Workspace, step: Step, owning: Owning): Promise<Change[]> {
  const ofGit = step.changes.filter(isGitChange).filter(({ by }) => by !== "user");
  const stash = ofGit.find(({ type }) => type === "stash");
  const growth = stash ? stashGrowth(stash) : 0;
  const lost = growth > 0 ? [] : await lostFiles(workspace, step, owning);

  const deleted = ofGit.filter(({ type, after }) => type === "ref" && after === "" && step.packs.length > 0);
  // A stash that was popped has become files again.
  const wroteFiles = hashesOn("after", step.changes).length > 0;
  const dropped = stash && growth < 0 && !wroteFiles ? [stash] : [];
  for (const change of [...deleted, ...dropped]) if (await heldUsersWork(change, owning())) lost.push(change);
  return lost;
}
