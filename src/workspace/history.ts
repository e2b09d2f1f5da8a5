// Which steps still stand, and which of them a request means.
import { join } from "node:path";
import { isWithin } from "../policy/paths.ts";
import { type Change, isFileChange, type Step } from "./records.ts";

/** Steps to take back, the oldest first, each with only the changes that are meant. */
export interface Selection {
  kind: "undo" | "redo";
  steps: Step[];
  only?: string[] | undefined;
}

export interface Request {
  /** Everything since the user's last message that changed something. */
  prompt?: boolean | undefined;
  id?: string | undefined;
  /** Absolute paths of files or folders. */
  only?: string[] | undefined;
  /** The ids of tool calls. */
  calls?: ReadonlySet<string> | undefined;
  /** This session's steps go before those of another Pi. */
  session?: string | undefined;
}

function isUnder(change: Change, only: readonly string[] | undefined): boolean {
  if (!only) return true;
  const path = isFileChange(change) ? change.path : change.type === "index" && join(change.root, change.name);
  return path !== false && only.some((each) => isWithin(each, path));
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
  const stands = (change: Change, id: string): boolean => !byStep.get(id)?.some(({ only }) => isUnder(change, only));
  return history
    .filter(({ kind }) => kind === "call")
    .map((step) => ({ ...step, changes: step.changes.filter((change) => stands(change, step.id)) }));
}

function ownFirst(steps: Step[], history: readonly Step[], session: string | undefined): Step[] {
  const hasOwn = session !== undefined && history.some((step) => step.session === session);
  return hasOwn ? steps.filter((step) => step.session === session) : steps;
}

export function selectUndo(history: readonly Step[], { prompt, id, only, calls, session }: Request): Selection {
  // A step that is named is tried whole, since an earlier undo may have had to leave some of it.
  const candidates = id ? history.filter((step) => step.id === id) : standing(history);
  const meant = candidates
    .map((step) => ({ ...step, changes: step.changes.filter((change) => isUnder(change, only)) }))
    .filter(({ changes }) => changes.length > 0);
  if (calls) return { kind: "undo", steps: meant.filter((step) => step.calls.some((call) => calls.has(call.id))) };
  const steps = id || only ? meant : ownFirst(meant, history, session);
  const last = steps.at(-1);
  return { kind: "undo", only, steps: steps.filter((step) => (prompt ? step.prompt === last?.prompt : step === last)) };
}

export function selectRedo(history: readonly Step[], session?: string): Selection {
  const undos = standingUndos(history);
  const own = undos.filter((step) => step.session === session);
  return { kind: "redo", steps: (own.length > 0 ? own : undos).slice(-1) };
}
