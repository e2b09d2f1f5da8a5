// The user can save a file while a call runs, and the comparison sees that too. This marks the changes that the call
// does not account for.
import { basename, dirname } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import { classOf } from "../shell/paths.ts";
import { committedContents } from "./contents.ts";
import { contentOf, statOf } from "./disk.ts";
import { differsInLayoutOnly } from "./lines.ts";
import { ancestorsOf, dotGitOf } from "./names.ts";
import type { Change, FileChange, GitChange, Snapshot } from "./records.ts";
import type { Workspace } from "./workspace.ts";
import { isLockFile, isManifest } from "./worth.ts";

/** From the narrowest. Nothing says that an `opaque` call writes, or that it does not. */
export const WRITES: readonly ["none", "output", "opaque", "any"] = ["none", "output", "opaque", "any"];

/** What calls can be expected to change, beyond the paths that they name. */
export interface Expected {
  /** Which other files they write. `output` is what a test run or a commit's hook leaves, and no source. */
  writes: (typeof WRITES)[number];
  runsGit: boolean;
  formats: boolean;
  installs: boolean;
  /** They sleep or poll, so their length says nothing of their work. */
  waits: boolean;
  /** The names that stand in the commands and in the scripts that those run. */
  mentions: ReadonlySet<string>;
  /** The files of `write` and `edit`, which are done in an instant. */
  atOnce: readonly string[];
}

type Author = Change["by"];

/** What a test run records of its own results. */
const SNAPSHOT = /[\\/](__snapshots__|snapshots|testdata)[\\/]|\.(snap|golden)(\.new)?$/;

/** The files that a formatter has rewritten, with every word left as it was. */
async function reformatted({ store, place }: Workspace, changes: readonly FileChange[]): Promise<Set<FileChange>> {
  const edited = changes
    .filter(({ after }) => after.kind === "file" && after.size <= LIMITS.undoDiffBytes)
    .slice(0, LIMITS.undoWeighedFiles);
  const clean = edited.filter(({ before }) => before.kind === "tracked").map(({ path }) => path);
  const committed = await committedContents(place.root, clean);
  const isReformatted = ({ path, before }: FileChange): boolean => {
    const earlier = before.kind === "file" ? contentOf(store.fileOf(before.hash)) : committed.get(path);
    const now = contentOf(path);
    return earlier !== undefined && now !== undefined && differsInLayoutOnly(earlier, now);
  };
  return new Set(edited.filter(isReformatted));
}

export class Authorship {
  readonly #snapshot: Snapshot;
  readonly #expected: Expected;
  readonly #named: ReadonlySet<string>;
  /** The calls were over before a person is likely to have saved anything. */
  readonly #wasBrief: boolean;
  readonly #mayWriteSource: boolean;

  /** Make it as the calls end. */
  constructor(snapshot: Snapshot, expected: Expected) {
    this.#snapshot = snapshot;
    this.#expected = expected;
    this.#named = new Set(snapshot.named);
    this.#wasBrief = !expected.waits && Date.now() - snapshot.at < LIMITS.undoBriefCallMs;
    this.#mayWriteSource = expected.writes === "opaque" || expected.writes === "any";
  }

  ofRefs(changes: readonly GitChange[]): GitChange[] {
    if (this.#expected.runsGit) return [...changes];
    const by = this.#ofUnexplained(false);
    return changes.map((change) => ({ ...change, by }));
  }

  async ofFiles(workspace: Workspace, changes: readonly FileChange[]): Promise<FileChange[]> {
    const { formats, writes } = this.#expected;
    const made = new Set(changes.filter(({ before }) => before.kind === "absent").map(({ path }) => path));
    const relocked = new Set(changes.filter(({ path }) => isLockFile(path)).map(({ path }) => dirname(path)));
    const isOutput = ({ path, worth }: FileChange): boolean =>
      writes !== "none" &&
      (worth === "ignored" || SNAPSHOT.test(path) || classOf(path, workspace.place) === "generated");
    const doubts = new Map<FileChange, Author>();
    const unexplained: FileChange[] = [];
    for (const change of changes) {
      if (this.#wasSavedLater(change)) doubts.set(change, "either");
      else if (this.#isNamed(change, made) || this.#isOfInstall(change, relocked)) continue;
      else if (isOutput(change) || this.#isInNamedFolder(change.path)) doubts.set(change, this.#ofUnexplained(true));
      else unexplained.push(change);
    }
    const by = this.#ofUnexplained(false) ?? (this.#looksLikeSave(unexplained) ? "either" : undefined);
    for (const change of unexplained) doubts.set(change, by);
    const doubted = changes.filter((change) => doubts.get(change));
    const formatted = formats ? await reformatted(workspace, doubted) : new Set();
    return changes.map((change) => ({ ...change, by: formatted.has(change) ? undefined : doubts.get(change) }));
  }

  #isInNamedFolder(path: string): boolean {
    return [...ancestorsOf(path)].some((folder) => this.#named.has(folder));
  }

  #ofUnexplained(isWithinReach: boolean): Author {
    if (!this.#mayWriteSource && !isWithinReach) return "user";
    return this.#wasBrief ? undefined : "either";
  }

  /** A person saves one file at a time. Most opaque calls change no source at all, so a lone change is as likely a save. */
  #looksLikeSave([change, another]: readonly FileChange[]): boolean {
    const { writes, mentions } = this.#expected;
    return writes === "opaque" && !another && change?.after.kind === "file" && !mentions.has(basename(change.path));
  }

  /** A file tool's change is compared only when the slowest call of its message has ended. */
  #wasSavedLater({ path }: FileChange): boolean {
    const { atOnce, formats } = this.#expected;
    if (this.#wasBrief || formats || !atOnce.includes(path)) return false;
    const stats = statOf(path);
    return stats !== undefined && stats.mtimeMs > this.#snapshot.at + LIMITS.undoBriefCallMs;
  }

  /** A new file also counts as named by a script that spells it out, and by a new folder that it lies in. */
  #isNamed({ path, before, after }: FileChange, made: ReadonlySet<string>): boolean {
    const { mentions, writes, runsGit } = this.#expected;
    if (this.#named.has(path) || (runsGit && dotGitOf(path))) return true;
    // A folder holds nothing of its own.
    if (after.kind === "folder" || before.kind === "folder") return true;
    if (after.kind === "absent") return this.#isInNamedFolder(path);
    const isMeant = (each: string): boolean =>
      this.#named.has(each) || (writes !== "none" && mentions.has(basename(each)));
    return [path, ...ancestorsOf(path)].filter((each) => made.has(each)).some(isMeant);
  }

  /** Nobody edits a lock file by hand, and a package manager changes the manifest with it. */
  #isOfInstall({ path }: FileChange, relocked: ReadonlySet<string>): boolean {
    const { writes, installs } = this.#expected;
    if (isLockFile(path)) return writes !== "none";
    return this.#mayWriteSource && isManifest(path) && (installs || relocked.has(dirname(path)));
  }
}
