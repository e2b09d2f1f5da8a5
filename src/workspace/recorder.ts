// Turns a capture into a step of the history, after the call or after a crash.
import { isDeepStrictEqual } from "node:util";
import type { Snapshot, Workspace } from "./capture.ts";
import { compare } from "./compare.ts";
import { type Change, isFileChange, keyOf, type Step } from "./records.ts";
import { MIB, newId } from "./store.ts";

/** Calls that are under way, and the state before them. */
export interface OpenStep extends Pick<Step, "format" | "session" | "prompt" | "calls"> {
  snapshot: Snapshot;
}

/** The store is swept each time that it has grown by this share of its cap. */
const SWEEP_SHARE = 0.05;

/** Leaves out what another Pi in the same project has meanwhile recorded as its own doing, and mere build output. */
function ownChanges(changes: Change[], { store }: Workspace, { snapshot, session }: OpenStep): Change[] {
  const others = store.history(snapshot.at).filter((step) => step.session !== session);
  const theirs = new Map(others.flatMap((step) => step.changes).map((change) => [keyOf(change), change.after]));
  const isTheirs = (change: Change): boolean =>
    isDeepStrictEqual(theirs.get(keyOf(change)), change.after) && !snapshot.named.includes(keyOf(change));
  const isOutput = (change: Change): boolean =>
    isFileChange(change) && change.before.kind === "skipped" && change.before.why === "generated";
  const own = changes.filter((change) => !isTheirs(change));
  return own.every(isOutput) ? [] : own;
}

/** Records what the calls changed. There is no step if they changed nothing. */
export async function record(
  workspace: Workspace,
  open: OpenStep,
  interrupted?: true,
): Promise<{ step: Step | undefined; unread: string[] }> {
  const { store, caps } = workspace;
  const { snapshot, ...about } = open;
  const { changes: all, packs, unread } = await compare(workspace, snapshot);
  const changes = ownChanges(all, workspace, open);
  const step: Step = { ...about, id: newId(), at: store.nextTime(), kind: "call", changes, packs, interrupted };
  if (changes.length > 0) store.save(step);
  store.markClosed();
  if (store.heldBytes > Math.min(caps.maxCaptureMb, caps.maxTotalMb) * MIB) store.release();
  if (store.addedBytes > caps.maxTotalMb * MIB * SWEEP_SHARE) await store.sweep(caps);
  return { step: changes.length > 0 ? step : undefined, unread };
}

/** Records the calls during which a Pi died. */
export async function recover(workspace: Workspace): Promise<void> {
  for (const { store, capture } of workspace.store.orphans(workspace.place.root)) {
    await record({ ...workspace, store }, capture as OpenStep, true);
    store.release();
  }
}
