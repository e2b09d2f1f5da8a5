// An undo or a redo that waits for a yes. `/jev` and the `pi-jev` command share it.
import { columns, counted } from "../../events/text.ts";
import { LIMITS } from "../../policy/limits.ts";
import { locate } from "../../policy/paths.ts";
import { isFileChange } from "../../workspace/changes.ts";
import { realEntry } from "../../workspace/disk.ts";
import { isOperation } from "../../workspace/git-folder.ts";
import { type Request, type Selection, selectRedo, selectUndo, standing } from "../../workspace/history.ts";
import { planRestore } from "../../workspace/plan.ts";
import { isAlive } from "../../workspace/processes.ts";
import { readHistory } from "../../workspace/recorder.ts";
import type { Step } from "../../workspace/records.ts";
import { finish, passOver, type Restored, restore } from "../../workspace/restore.ts";
import { Texts } from "../../workspace/texts.ts";
import { asWholeSession } from "../../workspace/whole-session.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { historyLines } from "./listing.ts";
import { actionOf, capped, diffLines, leftLines, listed, nameOf, summaryOf, titleOf } from "./wording.ts";

type Kind = Selection["kind"];

export interface Offer extends Restored {
  kind: Kind;
  steps: Step[];
  /** It is the rest of a restore that was cut short. */
  isResumed: boolean;
  /** The files of steps that could not be read, any of which may be the one that the user means. */
  damaged: string[];
  accept(): Promise<Restored>;
  /** For steps of which nothing can be put back: the next undo goes on to the one before. */
  passOver?(): void;
}

/** Reads the operands of `undo`: the id of a step, or paths, or both. */
export function requestOf({ store, place }: Workspace, operands: readonly string[]): Pick<Request, "id" | "only"> {
  const ids = new Set(store.history().map(({ id }) => id));
  const [id, another] = operands.filter((word) => ids.has(word));
  if (another) throw new Error("give one id at a time.");
  const pathOf = (word: string): string => realEntry(locate(word, place.cwd, place.home));
  const paths = operands.filter((word) => word !== id).map(pathOf);
  return { id, only: paths.length > 0 ? paths : undefined };
}

function damageLines(files: readonly string[]): string[] {
  if (files.length === 0) return [];
  return [`The history leaves out ${counted(files.length, "damaged step")}. The latest is ${files.at(-1)}`];
}

/** Undefined when there is nothing to take back. Rejects if a later release has written to the project's history. */
export async function offerFor(workspace: Workspace, kind: Kind, request: Request): Promise<Offer | undefined> {
  const { steps: history, damaged } = await readHistory(workspace);
  const unfinished = history.find(({ owner }) => owner !== undefined && !isAlive(owner));
  if (unfinished) {
    const accept = () => finish(workspace, unfinished);
    const own = unfinished.kind === "redo" ? "redo" : "undo";
    return { kind: own, steps: [unfinished], changes: unfinished.changes, left: [], isResumed: true, damaged, accept };
  }
  const selection = kind === "undo" ? selectUndo(history, request) : selectRedo(history, request.session);
  if (request.lineage) selection.steps = await asWholeSession(workspace, selection.steps);
  if (selection.steps.length === 0 && damaged.length > 0 && !request.calls)
    throw new Error(`no step that can be read is left to ${kind}. ${damageLines(damaged).join(" ")}`);
  if (selection.steps.length === 0) return undefined;
  const { changes, left } = await planRestore(workspace, selection, "preview");
  const accept = () => restore(workspace, selection, request.session);
  const offer = { kind, steps: selection.steps, changes, left, isResumed: false, damaged, accept };
  return selection.only ? offer : { ...offer, passOver: () => passOver(workspace, selection, request.session) };
}

/** Whether a yes would do anything. With no change and nothing left alone, it still marks the steps as undone. */
export function isActionable({ changes, left }: Offer): boolean {
  return changes.length > 0 || left.length === 0;
}

export function nothingTo(kind: Kind, { only }: Request, isOn: boolean): string {
  if (only) return "No recorded change has that id or path. --list shows the history.";
  return `There is nothing to ${kind}.${isOn ? "" : " Undo is off: the preset guard switches it on."}`;
}

function headingOf({ kind, steps, isResumed }: Offer): string {
  const calls = steps.flatMap((step) => step.calls);
  const what = calls.length > 2 ? `${counted(calls.length, "call")}, from ${calls[0]?.title}` : titleOf({ calls });
  if (isResumed) return `This ${kind} was interrupted, and has to finish first: ${what}`;
  return `${kind === "undo" ? "Undo" : "Redo"} ${what}`;
}

/** The diff is what the calls did, also where the restore is about to reverse it. */
export async function previewLines(workspace: Workspace, offer: Offer): Promise<string[]> {
  const { root } = workspace.place;
  const shown = listed(offer.changes);
  const diff: string[] = [];
  const files = shown.filter(isFileChange).filter((change) => !isOperation(change));
  const diffed = files.slice(0, LIMITS.undoDiffFiles);
  const texts = await Texts.read(workspace, diffed);
  for (const change of diffed) {
    const { path, before, after } = change;
    const hunks = await (offer.kind === "undo" ? texts.hunks(path, after, before) : texts.hunks(path, before, after));
    diff.push(...diffLines(nameOf(change, root), hunks, LIMITS.undoDiffLines));
  }
  const rows = shown.map((change) => [actionOf(change), nameOf(change, root)]);
  const wasCut = offer.steps.some(({ interrupted }) => interrupted);
  return [
    ...(diff.length > 0 ? ["What the agent did:", ...diff, ""] : []),
    headingOf(offer),
    ...capped(columns(rows, "  "), LIMITS.undoListed, "path"),
    ...leftLines(offer.left, root),
    ...damageLines(offer.damaged),
    ...(wasCut ? ["Pi ended during this call, so the list may include changes made since."] : []),
  ];
}

function retryLine({ kind, steps }: Offer, command: string): string[] {
  if (kind === "redo") return [];
  const [only, another] = steps;
  const retry = another
    ? `${command} undo --list has the ids, to try a step again.`
    : `${command} undo ${only?.id} tries this one again.`;
  return [`The next undo goes further back. ${retry}`];
}

/** "Put back" is said only when all of it is. */
export function resultLines(
  offer: Offer,
  { changes, left, stillStands }: Restored,
  root: string,
  command: string,
): string[] {
  const { kind } = offer;
  const what = summaryOf(changes, root);
  const back = changes.length > 0 ? ` ${command} ${kind === "undo" ? "redo" : "undo"} reverses this.` : "";
  if (left.length === 0) return [`${kind === "undo" ? "Put back" : "Redone:"} ${what}.${back}`];
  const next = stillStands ? [`The same ${kind} tries again.`] : retryLine(offer, command);
  return [`${kind === "undo" ? "Undone" : "Redone"} only in part: ${what}.${back}`, ...leftLines(left, root), ...next];
}

/** Answers an offer that a yes would not act on. With `passes`, the user has asked in earnest, and it is not made again. */
export function declineLines(offer: Offer, passes: boolean, command: string): string[] {
  if (passes) offer.passOver?.();
  return ["Nothing of it can come back.", ...(passes && offer.passOver ? retryLine(offer, command) : [])];
}

/** The project's steps, the oldest first, and which of them have been undone. */
export async function historyOf(
  workspace: Workspace,
): Promise<{ steps: Step[]; undone: Set<string>; lines: string[] }> {
  const { steps, damaged } = await readHistory(workspace);
  const undone = new Set(standing(steps).flatMap(({ id, changes }) => (changes.length === 0 ? [id] : [])));
  return { steps, undone, lines: [...historyLines(steps, undone, workspace.place.root), ...damageLines(damaged)] };
}
