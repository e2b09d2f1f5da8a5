// The user can save a file while a call runs, and the comparison sees that too. This marks the changes that the call
// does not account for.
import { basename, dirname } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import { isTracked } from "./checkout.ts";
import { committedContents } from "./contents.ts";
import { contentOf, statOf } from "./disk.ts";
import { differsInLayoutOnly } from "./lines.ts";
import { dotGitOf, liesIn, pathsOf } from "./names.ts";
import type { Change, FileChange, Snapshot } from "./records.ts";
import { isCreation, isFileChange, isGitChange } from "./records.ts";
import type { Workspace } from "./workspace.ts";
import { isGenerated, isLockFile, isManifest } from "./worth.ts";

/** From the narrowest. Nothing says that an `opaque` call writes, or that it does not. */
export const WRITES = ["none", "output", "opaque", "any"] as const;

/** What calls can be expected to change, beyond the paths that they name. */
export interface Expected {
  /** Which other files they write. `output` is what a test run or a commit's hook leaves, and no source. */
  writes: (typeof WRITES)[number];
  runsGit: boolean;
  formats: boolean;
  installs: boolean;
  endedAt: number;
  /** They sleep or poll, so their length says nothing of their work. */
  waits: boolean;
  /** The names that stand in the commands and in the scripts that those run. */
  mentions: ReadonlySet<string>;
  /** The files of `write` and `edit`, which are done in an instant. */
  atOnce: readonly string[];
}

/** What a test run records of its own results. */
const SNAPSHOT = /[\\/](__snapshots__|snapshots|testdata)[\\/]|\.(snap|golden)(\.new)?$/;

/** The files that a formatter has rewritten, with every word left as it was. */
async function reformatted({ store, place }: Workspace, changes: readonly FileChange[]): Promise<FileChange[]> {
  const edited = changes
    .filter(({ after }) => after.kind === "file" && after.size <= LIMITS.undoDiffBytes)
    .slice(0, LIMITS.undoWeighedFiles);
  const committed = await committedContents(place.root, pathsOf(edited.filter(isTracked)));
  const isReformatted = ({ path, before }: FileChange): boolean => {
    const earlier = before.kind === "file" ? contentOf(store.fileOf(before.hash)) : committed.get(path);
    const now = contentOf(path);
    return earlier !== undefined && now !== undefined && differsInLayoutOnly(earlier, now);
  };
  return edited.filter(isReformatted);
}

const mayWriteSource = ({ writes }: Expected): boolean => writes === "opaque" || writes === "any";

/** A person saves one file at a time. Most opaque calls change no source at all, so a lone change is as likely a save. */
function looksLikeSave([change, another]: readonly FileChange[], { writes, mentions }: Expected): boolean {
  return writes === "opaque" && !another && change?.after.kind === "file" && !mentions.has(basename(change.path));
}

/** A file tool's change is compared only when the slowest call of its message has ended. */
function wasSavedLater({ path }: FileChange, { at }: Snapshot, { atOnce, formats }: Expected): boolean {
  if (formats || !atOnce.includes(path)) return false;
  return (statOf(path)?.mtimeMs ?? 0) > at + LIMITS.undoBriefCallMs;
}

/** Those of the changes that the calls name, or that their installs make. */
function accountedFor(files: readonly FileChange[], named: ReadonlySet<string>, expected: Expected): Set<FileChange> {
  const { mentions, writes, runsGit, installs } = expected;
  // A new file also counts as named by a script that spells it out, and by a new folder that it lies in.
  const isMeant = (path: string): boolean => named.has(path) || (writes !== "none" && mentions.has(basename(path)));
  const made = new Set(pathsOf(files.filter(isCreation)).filter(isMeant));
  const isNamed = ({ path, before, after }: FileChange): boolean => {
    if (named.has(path) || (runsGit && dotGitOf(path))) return true;
    // A folder holds nothing of its own.
    if (after.kind === "folder" || before.kind === "folder") return true;
    return liesIn(after.kind === "absent" ? named : made, path);
  };
  // Nobody edits a lock file by hand, and a package manager changes the manifest with it.
  const relocked = new Set(pathsOf(files).filter(isLockFile).map(dirname));
  const isOfInstall = ({ path }: FileChange): boolean => {
    if (isLockFile(path)) return writes !== "none";
    const isManaged = installs || relocked.has(dirname(path));
    return isManaged && isManifest(path) && mayWriteSource(expected);
  };
  return new Set(files.filter((change) => isNamed(change) || isOfInstall(change)));
}

/** Sets `by` on each change that may be the user's. */
export async function markAuthors(
  workspace: Workspace,
  changes: Change[],
  snapshot: Snapshot,
  expected: Expected,
): Promise<void> {
  // A brief call is over before a person is likely to have saved anything.
  const wasBrief = !expected.waits && expected.endedAt - snapshot.at < LIMITS.undoBriefCallMs;
  const withinReach = wasBrief ? undefined : "either";
  const elsewhere = mayWriteSource(expected) ? withinReach : "user";
  if (!expected.runsGit) for (const change of changes.filter(isGitChange)) change.by = elsewhere;

  const files = changes.filter(isFileChange);
  const named = new Set(snapshot.named);
  const own = accountedFor(files, named, expected);
  const isOutput = ({ path, worth }: FileChange): boolean =>
    expected.writes !== "none" && (worth === "ignored" || SNAPSHOT.test(path) || isGenerated(path, workspace.place));
  const unexplained: FileChange[] = [];
  for (const change of files) {
    if (!wasBrief && wasSavedLater(change, snapshot, expected)) change.by = "either";
    else if (own.has(change)) continue;
    else if (isOutput(change) || liesIn(named, change.path)) change.by = withinReach;
    else unexplained.push(change);
  }
  const isSave = looksLikeSave(unexplained, expected);
  for (const change of unexplained) change.by = isSave ? "either" : elsewhere;

  const doubted = files.filter(({ by }) => by);
  if (expected.formats) for (const change of await reformatted(workspace, doubted)) change.by = undefined;
}
