// Carries out a plan. The journal is written first and each part may be done twice, so an interrupted restore can finish.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import type { Workspace } from "./capture.ts";
import { wantedBy } from "./compare.ts";
import { git } from "./git.ts";
import { raw } from "./names.ts";
import { CHANGED_SINCE, gitValues, type Left, type Plan } from "./plan.ts";
import {
  type Change,
  type FileChange,
  type GitChange,
  isFileChange,
  type Step,
  sameContent,
  sameEntry,
  UNDO_FORMAT,
} from "./records.ts";
import { INTENT, linesOf, oidsIn, packOf, readRepository, tipsOf } from "./repository.ts";
import { realOf, Scan } from "./scan.ts";
import { MIB, newId } from "./store.ts";

export interface Restored {
  changes: Change[];
  left: Left[];
}

/** Its id begins so under SHA-1 and under SHA-256. */
const EMPTY_BLOB = / (e69de29bb2d1d643|473a0f4c3be8a936)/;
const REFLOG = ["-m", "pi-jev undo"];

/** Notes what fails, and goes on with the rest. */
class Restore {
  readonly left = new Map<Change, string>();
  /** Something went wrong that may go right the next time. */
  hasFailed = false;
  readonly #workspace: Workspace;
  readonly #step: Step;

  constructor(workspace: Workspace, step: Step) {
    this.#workspace = workspace;
    this.#step = step;
  }

  async run(): Promise<void> {
    const { changes } = this.#step;
    const files = changes.filter(isFileChange).sort((a, b) => (a.path < b.path ? -1 : 1));
    for (const change of files.toReversed()) await this.#attempt([change], () => this.#clear(change));
    for (const change of files) await this.#attempt([change], () => this.#write(change));
    // Last, since a folder's own mode may forbid writing into it.
    for (const change of files.toReversed()) {
      const { path, after } = change;
      if (after.kind === "folder") await this.#attempt([change], async () => fs.chmodSync(raw(path), after.mode));
    }
    const ofGit = changes.filter((change) => !isFileChange(change)) as GitChange[];
    for (const [root, own] of Map.groupBy(ofGit, (change) => change.root))
      await this.#attempt(own, () => this.#repository(root, own));
  }

  async #attempt(changes: Change[], work: () => Promise<unknown>): Promise<void> {
    if (changes.every((change) => this.left.has(change))) return;
    try {
      await work();
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      const isInUse = code === "ENOTEMPTY";
      this.hasFailed ||= !isInUse;
      for (const change of changes)
        this.left.set(change, isInUse ? "it holds other files" : (message.split(", ")[0] ?? ""));
    }
  }

  /** A fresh look each time, since an earlier part of the restore may have replaced a link above the path. */
  #look(path: string): ReturnType<Scan["look"]> {
    return new Scan(this.#workspace.store, this.#workspace.caps).look(path, false);
  }

  /** Removes what has to go, and what a rename could not replace. */
  async #clear(change: FileChange): Promise<void> {
    const { path, before, after } = change;
    const isInTheWay = after.kind === "absent" || (before.kind === "folder") !== (after.kind === "folder");
    if (before.kind === "absent" || !isInTheWay) return;
    const now = await this.#look(path);
    if (now.kind === "absent" || sameContent(now, after)) return;
    if (!sameContent(now, before)) this.left.set(change, CHANGED_SINCE);
    else if (now.kind === "folder") fs.rmdirSync(raw(path));
    else fs.unlinkSync(raw(path));
  }

  async #write(change: FileChange): Promise<void> {
    const { path, before, after } = change;
    if (after.kind === "absent") return;
    const now = await this.#look(path);
    if (sameEntry(now, after)) return;
    if (now.kind !== "absent" && !sameContent(now, before) && !sameContent(now, after))
      return void this.left.set(change, CHANGED_SINCE);
    if (realOf(dirname(path)) !== dirname(path))
      return void this.left.set(change, "a folder above it has become a link");
    if (after.kind === "folder") return void (now.kind === "absent" && fs.mkdirSync(raw(path), 0o700));
    const draft = raw(join(dirname(path), `.pi-jev-${this.#step.id}.tmp`));
    try {
      fs.rmSync(draft, { force: true });
      if (after.kind === "link") fs.symlinkSync(raw(after.target), draft);
      else if (after.kind === "file") {
        fs.writeFileSync(draft, this.#workspace.store.read(after.hash), { mode: 0o600, flag: "wx" });
        fs.chmodSync(draft, after.mode);
      }
      fs.renameSync(draft, raw(path));
    } finally {
      fs.rmSync(draft, { force: true });
    }
  }

  async #repository(root: string, changes: GitChange[]): Promise<void> {
    const repository = await readRepository(root);
    const presentOf = await gitValues(repository);
    const due = changes.filter((change) => presentOf(change) !== change.after);
    const index: GitChange[] = [];
    // Deletions go first, since a branch `a` bars a branch `a/b`.
    for (const change of due.sort((a, b) => Number(a.after !== "") - Number(b.after !== ""))) {
      const { type, name, before, after } = change;
      // Moving its branch has already moved HEAD, and removing a file that was added with `-N` changes how git lists it.
      const hasFollowed =
        (type === "head" && before.startsWith(`${repository.branch} `)) ||
        (before === INTENT && EMPTY_BLOB.test(presentOf(change)));
      const isAsPlanned = presentOf(change) === before || hasFollowed;
      if (type === "stash") await this.#attempt([change], () => setStash(change, repository.stash));
      else if (!isAsPlanned) this.left.set(change, CHANGED_SINCE);
      else if (type === "index") index.push(change);
      else if (type === "head") await this.#attempt([change], () => setHead(change));
      else
        await this.#attempt([change], () =>
          git(root, ["update-ref", ...REFLOG, ...(after ? [name, after] : ["-d", name]), before]),
        );
    }
    await this.#attempt(index, () => setIndex(root, index));
  }
}

function setHead({ root, after }: GitChange): Promise<string> {
  const [branch = "", commit = ""] = after.split(" ");
  if (branch === "HEAD") return git(root, ["update-ref", ...REFLOG, "--no-deref", "HEAD", commit]);
  return git(root, ["symbolic-ref", ...REFLOG, "HEAD", branch]);
}

/** Git can add a stash only on top, so those above the first difference are taken off and put back. */
async function setStash({ root, before, after }: GitChange, present: string): Promise<void> {
  const now = linesOf(present);
  const goal = [...new Set([...linesOf(after), ...now.filter((line) => !linesOf(before).includes(line))])];
  for (const oid of oidsIn(goal.join("\n"))) await git(root, ["cat-file", "commit", oid]);
  const differsAt = now.findIndex((line, at) => line !== goal[at]);
  const kept = differsAt < 0 ? now.length : differsAt;
  for (const _ of now.slice(kept)) await git(root, ["stash", "drop", "-q"]);
  for (const line of goal.slice(kept)) {
    const [oid = "", ...message] = line.split(" ");
    await git(root, ["update-ref", "--create-reflog", "-m", message.join(" ") || "stash", "refs/stash", oid]);
  }
}

async function setIndex(root: string, changes: GitChange[]): Promise<void> {
  const format = (await git(root, ["rev-parse", "--show-object-format"])).trim();
  const removal = `0 ${"0".repeat(format === "sha256" ? 64 : 40)}`;
  const added = changes.filter(({ after }) => after !== INTENT);
  const lines = [
    ...changes.map(({ name }) => `${removal}\t${name}\0`),
    ...added.flatMap(({ name, after }) => linesOf(after).map((entry) => `${entry}\t${name}\0`)),
  ];
  await git(root, ["update-index", "-z", "--index-info"], { input: lines.join("") });
  const intents = changes.filter(({ after }) => after === INTENT).map(({ name }) => `${name}\0`);
  const fromInput = ["--pathspec-from-file=-", "--pathspec-file-nul"];
  if (intents.length > 0) await git(root, ["add", "-N", "-f", ...fromInput], { input: intents.join("") });
}

/** The commits and staged contents that the restore would leave to git's garbage collection. */
async function packsFor({ store, caps }: Workspace, { changes, repositories }: Plan): Promise<Step["packs"]> {
  const packs: Step["packs"] = [];
  for (const [root, repository] of repositories) {
    const own = changes.filter((change) => !isFileChange(change) && change.root === root) as GitChange[];
    const moved = new Set(own.map(({ name }) => name));
    const refs = Object.fromEntries(Object.entries(repository.refs).filter(([name]) => !moved.has(name)));
    const targets = own.filter(({ type }) => type !== "index").flatMap(({ after }) => oidsIn(after));
    const [wanted, stay] = [wantedBy(own, repository), tipsOf({ refs, stash: "" })];
    const options = { maxBytes: caps.maxTotalMb * MIB };
    // A target that git has lost cannot be named as held.
    const pack = await packOf(root, wanted, [...stay, ...targets], options).catch(() =>
      packOf(root, wanted, stay, options),
    );
    if (pack) packs.push({ root, hash: store.hold(pack) });
  }
  return packs;
}

/** Does what a journal says, or the rest of it. */
export async function finish(workspace: Workspace, step: Step): Promise<Restored> {
  const work = new Restore(workspace, step);
  await work.run();
  const changes = step.changes.filter((change) => !work.left.has(change));
  // After a failure the steps still stand, so that the same command tries again.
  workspace.store.save({ ...step, changes, owner: undefined, reverts: work.hasFailed ? undefined : step.reverts });
  return { changes, left: [...work.left].map(([change, why]) => ({ change, why })) };
}

/** Rejects, with nothing changed, if the present state cannot be saved first. */
export async function restore(workspace: Workspace, plan: Plan, session = ""): Promise<Restored> {
  const { store } = workspace;
  const { kind, steps, only } = plan.selection;
  const step: Step = {
    format: UNDO_FORMAT,
    id: newId(),
    at: store.nextTime(),
    kind,
    session,
    prompt: "",
    calls: steps.flatMap(({ calls }) => calls),
    changes: plan.changes,
    packs: await packsFor(workspace, plan),
    reverts: { ids: steps.map(({ id }) => id), only },
    owner: store.owner,
  };
  store.save(step);
  const { changes, left } = await finish(workspace, step);
  return { changes, left: [...plan.left, ...left] };
}
