// Whose work a file or a commit is. It is the agent's only if nothing of the user's would go with it.
import { join } from "node:path";
import { LIMITS } from "../policy/limits.ts";
import { ABSENT, isEmpty, isFileChange, sameContent } from "./changes.ts";
import { committedContents, contentsIn, entriesFor, isContentOf } from "./contents.ts";
import { contentOf } from "./disk.ts";
import { git } from "./git.ts";
import { dropsMostOf, linesAlsoIn, linesNotIn, type Text } from "./lines.ts";
import type { Entry } from "./records.ts";
import { commitsOnlyIn, namesChangedBy, readRefs, tipsOf } from "./repository.ts";
import { budgetOf, Scan } from "./scan.ts";
import { ancestryOf, type Making, type Version, type Versions } from "./versions.ts";
import type { Workspace } from "./workspace.ts";

/** The contents of the user's that a file was made from, and that are nowhere else. None, and it is the agent's. */
export type UsersShare = readonly Version[];

/** Where a content of the user's would be safe. */
interface Keeping {
  /** The commit that stays checked out. */
  base: string;
  /** Whether a file stays on the disk. */
  stays(path: string): boolean;
}

/** Past this many, a share only tells that there is one. */
const MOST_SHARES = 8;
/** A commit's time is in whole seconds. */
const SECOND_MS = 1000;

function joined(shares: readonly (UsersShare | undefined)[]): UsersShare {
  const all = new Set(shares.flatMap((share) => share ?? []));
  return [...all].slice(0, MOST_SHARES + 1);
}

/** The value under a key, which is made on first use. */
function remembered<Key, Value>(known: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!known.has(key)) known.set(key, make());
  return known.get(key) as Value;
}

const unseen = (path: string, entry: Entry): Version => ({ path, entry, order: 0, from: [], heads: new Set() });

/** The answers about one moment. Make a new one for each call. */
export class Ownership {
  readonly versions: Versions;
  readonly #workspace: Workspace;
  readonly #root: string;
  readonly #signal: AbortSignal;
  readonly #borrowed = new Map<Making, Promise<ReadonlySet<string>>>();
  readonly #commits = new Map<string, Promise<boolean>>();
  readonly #dropped = new Set<string>();
  #gone: Promise<ReadonlySet<string>> | undefined;

  constructor(workspace: Workspace, versions: Versions) {
    this.versions = versions;
    this.#workspace = workspace;
    this.#root = workspace.place.root;
    this.#signal = AbortSignal.timeout(workspace.caps.timeoutMs);
  }

  /** The user's share in each of these contents, if they all went. */
  async sharesOf(files: readonly (readonly [path: string, entry: Entry])[]): Promise<UsersShare[]> {
    const taken = new Set(files.map(([path]) => path));
    const found = files.map(([path, entry]) => this.versions.find(path, entry));
    const made = found.filter((version): version is Version => version?.making !== undefined);
    const shares = await this.#shares(made, { base: "HEAD", stays: (path) => !taken.has(path) });
    return files.map(([path, entry], at) => {
      const version = found[at];
      if (isEmpty(entry)) return [];
      return (version?.making && shares.get(version)) || [unseen(path, entry)];
    });
  }

  /** Those of the files in which the user has a share, as they are now. Of `staged` ones, the index's content counts too. */
  async usersFiles(paths: readonly string[], staged: readonly string[] = []): Promise<Map<string, UsersShare>> {
    const scan = new Scan(this.#workspace.store, budgetOf(this.#workspace.caps));
    const files: [string, Entry][] = [];
    for (const path of paths) {
      const needsLook = this.versions.hasSeen(path) || scan.peek(path)?.size === 0;
      files.push([path, needsLook ? await scan.look(path, false) : scan.skip(path, "unreadable")]);
    }
    const inIndex = await committedContents(this.#root, staged, "");
    for (const path of staged) {
      const content = inIndex.get(path);
      // A file in conflict has no one content there, and each of its sides is a commit's.
      const entries = content ? entriesFor(content) : [ABSENT];
      const known = entries.find((entry) => this.versions.find(path, entry));
      files.push([path, known ?? (entries[0] as Entry)]);
    }
    const shares = await this.sharesOf(files);
    const users = new Map<string, UsersShare>();
    for (const [at, [path]] of files.entries())
      if (shares[at]?.length) users.set(path, joined([users.get(path), shares[at]]));
    return users;
  }

  /** Whether no heir has most of a text's uncommitted lines that came from the user. Where those cannot be told, all count. */
  dropsUsersLines(share: UsersShare, content: Buffer, committed: Text, heirs: readonly Text[]): boolean {
    const { store } = this.#workspace;
    const lines = linesNotIn(content, committed);
    const texts = share.map(({ entry }) => (entry.kind === "file" ? contentOf(store.fileOf(entry.hash)) : undefined));
    const isTold = share.length <= MOST_SHARES && !texts.includes(undefined);
    return dropsMostOf(isTold ? linesAlsoIn(lines, texts) : lines, content, heirs);
  }

  /** Those of these commits, which go together, that hold work of the user's. */
  async usersCommits(commits: readonly string[]): Promise<string[]> {
    if (commits.length > LIMITS.ownedCommits) return [...commits];
    for (const commit of commits) this.#dropped.add(commit);
    const users: string[] = [];
    for (const commit of commits) if (!(await this.#isAgents(commit))) users.push(commit);
    return users;
  }

  async #shares(versions: readonly Version[], keeping: Keeping): Promise<Map<Version, UsersShare>> {
    const ancestry = ancestryOf(versions);
    const isKept = this.#keeper(ancestry, keeping);
    const shares = new Map<Version, UsersShare>();
    const ofSources = new Map<Making, UsersShare>();
    const shareIn = (some: readonly Version[]): UsersShare => joined(some.map((each) => shares.get(each)));
    const inherited = (making: Making, from: readonly Version[]): UsersShare =>
      joined([shareIn(from), remembered(ofSources, making, () => shareIn(making.sources))]);
    for (const version of ancestry) {
      const { path, making, from } = version;
      const isMade = making !== undefined && !(await this.#borrowedBy(making)).has(path);
      const share = isMade ? inherited(making, from) : [version];
      shares.set(version, share.length > 0 && (await isKept(version)) ? [] : share);
    }
    return shares;
  }

  /** Tells whether a version is in a file that stays, or in a commit that does. Git is asked once, and only if need be. */
  #keeper(versions: readonly Version[], { base, stays }: Keeping): (version: Version) => Promise<boolean> {
    const scan = new Scan(this.#workspace.store, budgetOf(this.#workspace.caps));
    let reading: Promise<Map<string, Buffer>> | undefined;
    const read = async (): Promise<Map<string, Buffer>> => {
      const gone = await this.#goneCommits();
      const isHeld = (commit: string): boolean => !gone.has(commit) && !this.#dropped.has(commit);
      const wanted = versions.flatMap(({ path, heads }) =>
        [base, ...[...heads].filter(isHeld)].map((commit) => [commit, path] as const),
      );
      return contentsIn(this.#root, wanted, this.#signal);
    };
    return async ({ path, entry, heads }) => {
      if (stays(path) && sameContent(await scan.lookAgain(path, entry), entry)) return true;
      reading ??= read();
      const contents = await reading;
      const committed = [base, ...heads].flatMap((commit) => contents.get(`${commit}:${path}`) ?? []);
      return committed.some((content) => isContentOf(entry, content));
    };
  }

  /** The commits that these lead to, and that no ref holds. */
  async #unheld(commits: readonly string[]): Promise<string[]> {
    if (commits.length === 0) return [];
    const refs = await readRefs(this.#root, this.#signal);
    return commitsOnlyIn(this.#root, commits, [...tipsOf(refs), ...refs.remotes, "HEAD"], this.#signal);
  }

  /** The commits that the session has met, and that no ref holds any more. */
  #goneCommits(): Promise<ReadonlySet<string>> {
    const met = [...this.versions.commits];
    this.#gone ??= this.#unheld(met).then((commits) => new Set(commits));
    return this.#gone;
  }

  /** The files that a step may have taken from a stash or a commit of the user's that has gone since. */
  #borrowedBy(making: Making): Promise<ReadonlySet<string>> {
    return remembered(this.#borrowed, making, async () => {
      const gone = making.lenders.length > 0 ? await this.#goneCommits() : new Set();
      const lenders = making.lenders.filter((commit) => gone.has(commit));
      const commits = await this.#unheld(lenders);
      const users: string[] = [];
      for (const commit of commits) {
        const maker = this.versions.makers.get(commit);
        const isEarlier = maker && maker.step.at < making.step.at && commits.length <= LIMITS.ownedCommits;
        if (maker !== making && !(isEarlier && (await this.#isAgents(commit)))) users.push(commit);
      }
      return new Set(await this.#pathsChangedBy(users));
    });
  }

  async #pathsChangedBy(commits: readonly string[]): Promise<string[]> {
    return (await namesChangedBy(this.#root, commits, this.#signal)).map((name) => join(this.#root, name));
  }

  #isAgents(commit: string): Promise<boolean> {
    return remembered(this.#commits, commit, () => this.#holdsOnlyAgentsWork(commit));
  }

  async #holdsOnlyAgentsWork(commit: string): Promise<boolean> {
    const making = this.versions.makers.get(commit);
    if (!making) return false;
    const { step, order } = making;
    // A commit that was fetched, or rescued from the reflog, is new to the refs too.
    const seconds = await git(this.#root, ["log", "-1", "--no-show-signature", "--format=%ct", commit, "--"]);
    if ((Number(seconds) + 1) * SECOND_MS < (step.began ?? step.at)) return false;
    const paths = await this.#pathsChangedBy([commit]);
    const borrowed = await this.#borrowedBy(making);
    if (paths.some((path) => borrowed.has(path))) return false;

    const changes = new Map(step.changes.filter(isFileChange).map((change) => [change.path, change]));
    const versions = [];
    for (const [path, content] of await committedContents(this.#root, paths, commit)) {
      const known = entriesFor(content)
        .map((entry) => this.versions.find(path, entry))
        .find((version) => version && version.order <= order);
      const change = changes.get(path);
      if (known) versions.push(known);
      else if (step.unchanged?.[path] || change?.by || change?.writer) return false;
      // No file had this content when the step began or ended, so the step made it from what was there.
      else versions.push(change && this.versions.find(path, change.before), ...making.sources);
    }
    const held = versions.filter((version) => version !== undefined);
    const shares = await this.#shares(held, { base: `${commit}^`, stays: () => false });
    return held.every((version) => shares.get(version)?.length === 0);
  }
}
