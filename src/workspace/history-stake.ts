// The commits and stashes that the parts of one command would drop.
import { git } from "./git.ts";
import type { Repository } from "./records.ts";
import { commitsOnlyIn, oidsIn, packOf, rangeOf } from "./repository.ts";

/** A stake is measured only while this holds. */
export function demand(condition: unknown): asserts condition {
  if (!condition) throw new Error("what is at stake cannot be told");
}

/** A branch that is spelled so means itself. */
const PLAIN_BRANCH = /^\w[\w./-]*$/;

export class HistoryStake {
  readonly stashes: Set<string> = new Set();
  readonly #root: string;
  readonly #repository: () => Promise<Repository>;
  readonly #signal: AbortSignal;
  /** Where each ref that it changes ends up. Undefined for one that is deleted. */
  readonly #moved = new Map<string, string | undefined>();
  /** The branch that an earlier part has switched to. It may hold a mark. */
  #switchedTo: string | undefined;

  constructor(root: string, repository: () => Promise<Repository>, signal: AbortSignal) {
    this.#root = root;
    this.#repository = repository;
    this.#signal = signal;
  }

  /** The parts that follow find this branch checked out. */
  switchTo(branch: string): void {
    this.#switchedTo = branch;
  }

  /** Moves the branch that is checked out by now. */
  async moveHead(commit: string): Promise<void> {
    this.#moved.set(await this.#head(), commit);
  }

  /** Without `movesTo`, it is deleted. */
  async addBranch(name: string, movesTo?: string): Promise<void> {
    const exists = Boolean((await this.#repository()).refs[`refs/heads/${name}`]);
    demand(exists || (movesTo && PLAIN_BRANCH.test(name)));
    this.#moved.set(`refs/heads/${name}`, movesTo && (await this.commitAt(movesTo)));
  }

  /** `position` counts from the newest of those that earlier parts have left. Left out, all go. */
  async addStashes(position: number | undefined): Promise<void> {
    const all = oidsIn((await this.#repository()).stash).reverse();
    const left = all.filter((oid) => !this.stashes.has(oid));
    const dropped = position === undefined ? left : left.slice(position, position + 1);
    demand(dropped.length > 0);
    for (const oid of dropped) this.stashes.add(oid);
  }

  /** For each stash, the commits that make it up. */
  async stashCommits(): Promise<string[][]> {
    const all: string[][] = [];
    for (const oid of this.stashes) all.push(await commitsOnlyIn(this.#root, [oid], [`${oid}^`], this.#signal));
    return all;
  }

  /** The newest of the commits that no branch, tag or remote would hold afterwards. */
  async commits(): Promise<string[]> {
    if (this.#moved.size === 0) return [];
    const { dropped, kept } = await this.#tips();
    return commitsOnlyIn(this.#root, dropped, kept, this.#signal);
  }

  async commitCount(): Promise<number> {
    if (this.#moved.size === 0) return 0;
    const { dropped, kept } = await this.#tips();
    const options = { lines: rangeOf(dropped, kept), signal: this.#signal };
    return Number(await git(this.#root, ["rev-list", "--count", "--stdin"], options));
  }

  /** Whether those commits and the stashes pack into this much. */
  async commitsFit(maxBytes: number): Promise<boolean> {
    if (this.#moved.size === 0 && this.stashes.size === 0) return true;
    const { dropped, kept } = await this.#tips();
    const options = { maxBytes: Math.floor(maxBytes), signal: this.#signal };
    const packing = packOf(this.#root, [...dropped, ...this.stashes], kept, options);
    return packing.then(() => true).catch(() => false);
  }

  /** The full name of the branch that is checked out by now. */
  async #head(): Promise<string> {
    const { branch, refs } = await this.#repository();
    if (this.#switchedTo === undefined) return branch;
    const name = `refs/heads/${this.#switchedTo}`;
    demand(refs[name] || this.#moved.get(name));
    return name;
  }

  /** What a revision means once the parts so far have run. */
  async commitAt(revision: string): Promise<string> {
    const [, name = "", steps = ""] = /^([^~^]*)(.*)$/.exec(revision) ?? [];
    const hasChanged = this.#switchedTo !== undefined || this.#moved.size > 0;
    demand(!hasChanged || !/@\{|ORIG_HEAD/.test(name));
    const isHead = name === "HEAD" || name === "@";
    const ref = isHead ? await this.#head() : `refs/heads/${name}`;
    const start = this.#moved.get(ref) ?? (isHead ? ref : name);
    const args = ["rev-parse", "--verify", "--end-of-options", `${start}${steps}^{commit}`];
    return (await git(this.#root, args, { signal: this.#signal })).trim();
  }

  async #tips(): Promise<{ dropped: string[]; kept: string[] }> {
    const { refs, remotes, commit } = await this.#repository();
    const before: Record<string, string> = { ...refs, HEAD: commit };
    const dropped = [...this.#moved.keys()].flatMap((name) => before[name] ?? []);
    const after = Object.values({ ...refs, ...Object.fromEntries(this.#moved) });
    return { dropped, kept: [...after.filter((oid) => oid !== undefined), ...remotes] };
  }
}
