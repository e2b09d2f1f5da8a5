// Which steps still stand, and which of them a request means.
import { join } from "node:path";
import { fileChangesIn, isFileChange, keyOf, sameContent } from "./changes.ts";
import { mainFileOf } from "./databases.ts";
import { isInAny } from "./names.ts";
import type { Change, Step } from "./records.ts";

/** A step with only the changes that are meant. `rest` has its others. */
export interface Selected extends Step {
  rest?: Change[];
}

/** Steps to take back, the oldest first. */
export interface Selection {
  kind: "undo" | "redo";
  steps: Selected[];
  only?: string[] | undefined;
}

export interface Request {
  /** Everything since the user's last message that changed something. */
  prompt?: boolean | undefined;
  id?: string | undefined;
  /** Absolute paths of files or folders. */
  only?: string[] | undefined;
  /** All that this session did. */
  lineage?: Lineage | undefined;
  /** The ids of tool calls. */
  calls?: ReadonlySet<string> | undefined;
  /** This session's steps go before those of another Pi. */
  session?: string | undefined;
}

/** A session, with those that it was forked from. */
export type Lineage = Pick<Step, "session" | "forks">;

/** What a session did after it was forked is no part of the fork. */
export function isOfLineage(step: Step, { session, forks = [] }: Lineage): boolean {
  return step.session === session || forks.some((fork) => fork.session === step.session && step.at <= fork.at);
}

function isUnder(change: Change, only: readonly string[] | undefined): boolean {
  if (!only) return true;
  if (change.type !== "file" && change.type !== "index") return false;
  const path = isFileChange(change) ? change.path : join(change.root, change.name);
  // A database's side files go with it.
  return isInAny(only, path) || only.map(mainFileOf).includes(mainFileOf(path));
}

export function narrowed<S extends Step>(step: S, keeps: (change: Change) => boolean): S {
  return { ...step, changes: step.changes.filter(keeps) };
}

/** The undos that no redo has reversed. */
function standingUndos(history: readonly Step[]): Step[] {
  const redone = new Set(history.flatMap(({ kind, reverts }) => (kind === "redo" ? (reverts?.ids ?? []) : [])));
  return history.filter(({ kind, id }) => kind === "undo" && !redone.has(id));
}

/** Every call's step, with the changes that have not been undone. */
export function standing(history: readonly Step[]): Step[] {
  const undos = standingUndos(history).flatMap(({ reverts }) =>
    (reverts?.ids ?? []).map((id) => ({ id, only: reverts?.only })),
  );
  const byStep = Map.groupBy(undos, ({ id }) => id);
  const calls = history.filter(({ kind }) => kind === "call");
  return calls.map((step) => {
    const own = byStep.get(step.id) ?? [];
    return narrowed(step, (change) => !own.some(({ only }) => isUnder(change, only)));
  });
}

function ownFirst(steps: Step[], history: readonly Step[], session: string | undefined): Step[] {
  const hasOwn = session !== undefined && history.some((step) => step.session === session);
  return hasOwn ? steps.filter((step) => step.session === session) : steps;
}

/**
 * Two Pis whose calls overlapped may both have recorded one change. If the user saved the file in between, the capture
 * that began later has what was really lost.
 */
function withLatestCopies(step: Step, history: readonly Step[]): Step {
  const { began, at, session } = step;
  const overlaps = (other: Step): boolean => (other.began ?? 0) > (began ?? at) && (other.began ?? 0) < at;
  const others = history.filter((other) => other.session !== session && overlaps(other));
  const theirs = new Map(fileChangesIn(others).map((each) => [each.path, each]));
  const changes = step.changes.map((change) => {
    const other = theirs.get(keyOf(change));
    if (!other || !isFileChange(change)) return change;
    return sameContent(other.after, change.after) ? { ...change, before: other.before } : change;
  });
  return { ...step, changes };
}

/** Whether all of it may be a server's doing, or another Pi's. */
const isOthers = ({ changes }: Step): boolean => changes.every(({ writer }) => writer !== undefined);

function pick(steps: Step[], history: readonly Step[], request: Request): Step[] {
  const { prompt, id, only, calls, session, lineage } = request;
  if (lineage) return steps.filter((step) => isOfLineage(step, lineage));
  if (calls) return steps.filter((step) => step.calls.some((call) => calls.has(call.id)));
  const candidates = id || only ? steps : ownFirst(steps, history, session);
  // Such steps do not hide the agent's last one. They come along, to be named.
  const lastOwn = only ? -1 : candidates.findLastIndex((step) => !isOthers(step));
  const latest = candidates.slice(lastOwn);
  return prompt ? candidates.filter((step) => step.prompt === latest[0]?.prompt || latest.includes(step)) : latest;
}

/** Nobody reads the preview of a whole session closely, so what the user most likely saved is left unless it is named. */
function withUserAsWriter(change: Change): Change {
  return change.by === "user" ? { ...change, writer: change.writer ?? "you" } : change;
}

export function selectUndo(history: readonly Step[], request: Request): Selection {
  const { id, only } = request;
  // A step that is named is tried whole, since an earlier undo may have had to leave some of it.
  const candidates = id ? history.filter((step) => step.id === id) : standing(history);
  const meant = candidates
    .map((step) => narrowed(step, (change) => isUnder(change, only)))
    .filter(({ changes }) => changes.length > 0);
  const steps = pick(meant, history, request).map((step) => {
    const taken = new Set(step.changes);
    const rest = history.find((each) => each.id === step.id)?.changes.filter((change) => !taken.has(change));
    const { changes } = withLatestCopies(step, history);
    return { ...step, changes: request.lineage ? changes.map(withUserAsWriter) : changes, rest: rest ?? [] };
  });
  return { kind: "undo", only, steps };
}

export function selectRedo(history: readonly Step[], session?: string): Selection {
  const undos = standingUndos(history).filter(({ changes }) => changes.length > 0);
  const own = undos.filter((step) => step.session === session);
  return { kind: "redo", steps: (own.length > 0 ? own : undos).slice(-1) };
}
