// Turns a capture into a step of the history, after the call or after a crash.
import { LIMITS } from "../policy/limits.ts";
import { classOf } from "../shell/paths.ts";
import { type Expected, markAuthors, withoutOthers, withWriters } from "./authorship.ts";
import { hasContent, isFileChange, isInstalled } from "./changes.ts";
import { compare } from "./compare.ts";
import { Databases } from "./databases.ts";
import { pathsOf } from "./names.ts";
import { unchangedBeside, worthIn } from "./originals.ts";
import type { FileChange, OpenStep, Step, Unsaved } from "./records.ts";
import { budgetOf, Scan } from "./scan.ts";
import { MIB, newId } from "./store.ts";
import { sweep } from "./sweep.ts";
import type { Workspace } from "./workspace.ts";
import { isCache, isGenerated, isPrecious } from "./worth.ts";

interface Ending extends Pick<Step, "interrupted"> {
  /** Left out, every change counts as the calls'. */
  expected?: Expected;
}

export interface Recorded {
  /** There is none if the calls changed nothing. */
  step: Step | undefined;
  /** The files that changed, and whose earlier content has no copy. */
  unsaved: Unsaved[];
  /** The repositories whose dropped commits have no copy. */
  unpacked: string[];
}

/** The store is swept each time that it has grown by this share of its cap. */
const SWEEP_SHARE = 0.05;

/** An install is not worth a step, and nor is a build that removed nothing and left nothing to put back. */
function isMereOutput({ path, before, after, worth, named }: FileChange, { place }: Workspace): boolean {
  if (isInstalled(before)) return true;
  const isOutput = worth === "ignored" && !named && isGenerated(path, place);
  return isOutput && after.kind !== "absent" && (before.kind === "absent" || before.kind === "skipped");
}

async function stepOf(workspace: Workspace, open: OpenStep, { expected, interrupted }: Ending): Promise<Recorded> {
  const { store, place } = workspace;
  const { snapshot, ...about } = open;
  const { files: all, ofGit, packs, repositories, committed, unpacked } = await compare(workspace, snapshot);
  if (all.length + ofGit.length === 0) return { step: undefined, unsaved: [], unpacked };

  const named = new Set(snapshot.named);
  const worthOf = worthIn(snapshot, place);
  const seen = all.filter(({ path, before }) => !(before.kind === "skipped" && isCache(path)));
  for (const change of seen) {
    const worth = worthOf(change.path);
    change.named = named.has(change.path) || undefined;
    change.worth = worth === "committed" && !hasContent(change.before) ? undefined : worth;
  }
  const others = store.history(snapshot.at).filter(({ session }) => session !== open.session);
  const databases = new Databases(pathsOf(seen));
  const files = await withWriters(withoutOthers(seen, others, snapshot.at), snapshot, databases);
  const changes = [...files, ...withoutOthers(ofGit, others, snapshot.at)];
  if (expected) await markAuthors(workspace, changes, snapshot, expected);
  const unsaved = unsavedIn(files);
  if (changes.every((change) => isFileChange(change) && isMereOutput(change, workspace)))
    return { step: undefined, unsaved, unpacked };

  const unchanged = unchangedBeside(files, committed, snapshot, databases, worthOf);
  const heading = { ...about, kind: "call", id: newId(), at: store.nextTime(), began: snapshot.at } as const;
  return { step: { ...heading, changes, packs, unchanged, repositories, interrupted }, unsaved, unpacked };
}

/** Once the user has edited a file, only a copy can show what the agent did to it. Secrets and output are never shown. */
async function holdResults({ store, place, caps }: Workspace, { changes }: Step): Promise<void> {
  const budget = budgetOf(caps);
  const scan = new Scan(store, { ...budget, fileBytes: Math.min(budget.fileBytes, LIMITS.undoDiffBytes) });
  const isShown = ({ path, after, worth }: FileChange): boolean =>
    after.kind === "file" &&
    (worth !== "ignored" || caps.ignoredFiles) &&
    !["generated", "repository"].includes(classOf(path, place)) &&
    !isPrecious(path, place);
  const shown = changes.filter(isFileChange).filter(isShown);
  for (const { path } of shown.slice(0, LIMITS.reviewedFiles)) await scan.look(path, true);
}

/** Records what the calls changed. */
export async function record(workspace: Workspace, open: OpenStep, ending: Ending = {}): Promise<Recorded> {
  const { store, caps } = workspace;
  const recorded = await stepOf(workspace, open, ending);
  if (recorded.step) {
    await holdResults(workspace, recorded.step);
    store.save(recorded.step);
  }
  store.markClosed();
  if (store.heldBytes > Math.min(caps.maxCaptureMb, caps.maxTotalMb) * MIB) store.release();
  if (store.addedBytes > caps.maxTotalMb * MIB * SWEEP_SHARE) await sweep(store, caps);
  return recorded;
}

/** Records the calls during which a Pi died. */
export async function recover(workspace: Workspace): Promise<void> {
  for (const { store, open } of workspace.store.orphans(workspace.place.root)) {
    await record({ ...workspace, store }, open, { interrupted: true });
    store.release();
  }
}

/** The project's steps, with those of a Pi that died. Rejects if a later release has written one. */
export async function readHistory(workspace: Workspace): Promise<{ steps: Step[]; damaged: string[] }> {
  await recover(workspace);
  return workspace.store.checkedHistory();
}

/** The files whose earlier content has no copy, but for those that an installer makes again or a server wrote. */
function unsavedIn(changes: readonly FileChange[]): Unsaved[] {
  const own = changes.filter(({ before, writer }) => !isInstalled(before) && writer === undefined);
  return own.flatMap(({ path, before }) => (before.kind === "skipped" ? [[path, before.why]] : []));
}
