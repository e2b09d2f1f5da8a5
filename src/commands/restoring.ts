// What `undo`, `redo` and `diff` do.
import type { Runtime } from "../modules/runtime.ts";
import {
  declineLines,
  historyOf,
  isActionable,
  nothingTo,
  type Offer,
  offerFor,
  previewLines,
  requestOf,
  resultLines,
} from "../modules/undo/offer.ts";
import { reviewLines, reviewOf } from "../modules/undo/review.ts";
import { actionOf, eachNameOf, nameOf, summaryOf } from "../modules/undo/wording.ts";
import { modeOf } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import type { Setup } from "../reports/setup.ts";
import { type Lineage, type Request, selectUndo } from "../workspace/history.ts";
import { readHistory } from "../workspace/recorder.ts";
import type { Change } from "../workspace/records.ts";
import type { Restored } from "../workspace/restore.ts";
import { type Workspace, workspaceAt } from "../workspace/workspace.ts";
import { EXIT, printJson, type Terminal } from "./command.ts";

export interface Options {
  prompt?: boolean;
  session?: boolean;
  list?: boolean;
  purge?: boolean;
  stat?: boolean;
  yes?: boolean;
  json?: boolean;
}

/** In Pi, a restore takes its turn with the captures, and is logged. */
interface Desk {
  workspace: Workspace;
  /** In Pi its own session, and in a shell the latest that changed something. */
  lineage(): Lineage;
  offer(kind: Offer["kind"], request: Request): Promise<Offer | undefined>;
  accept(offer: Offer): Promise<Restored>;
}

export async function deskIn({ undo, host }: Runtime): Promise<Desk> {
  const { workspace, lineage } = await undo.use((recording) => recording);
  return {
    workspace,
    lineage: () => lineage,
    offer: (kind, request) => undo.use(() => offerFor(workspace, kind, { ...request, session: host.session.id })),
    accept: (offer) => undo.use((recording) => recording.accept(offer)),
  };
}

function deskFor({ config, host, folders }: Setup): Desk {
  const workspace = workspaceAt(host.place, folders.undo, config.modules.undo);
  const lineage = (): Lineage => workspace.store.history().findLast(({ kind }) => kind === "call") ?? { session: "" };
  return {
    workspace,
    lineage,
    offer: (kind, request) => offerFor(workspace, kind, request),
    accept: (offer) => offer.accept(),
  };
}

async function withDesk(terminal: Terminal, work: (desk: Desk, setup: Setup) => Promise<void>): Promise<void> {
  // A fault in a setting must not stand between users and their files.
  const setup = await terminal.setup(true);
  const desk = terminal.runtime ? await deskIn(terminal.runtime) : deskFor(setup);
  try {
    await work(desk, setup);
  } finally {
    if (!terminal.runtime) desk.workspace.store.release();
  }
}

function report(terminal: Terminal, { json }: Options, value: unknown, lines: string[]): void {
  if (json) printJson(terminal, value);
  else terminal.print(lines);
}

function jsonOf({ changes, left }: Restored, root: string): object {
  const about = (change: Change) => ({ type: change.type, name: nameOf(change, root) });
  return {
    changes: changes.map((change) => ({ ...about(change), action: actionOf(change) })),
    left: left.map(({ change, why }) => ({ ...about(change), why })),
  };
}

async function list(workspace: Workspace, options: Options, terminal: Terminal): Promise<void> {
  const { steps, undone, lines } = await historyOf(workspace);
  const rows = steps.toReversed().map(({ id, at, kind, said, calls, changes }) => ({
    id,
    at: new Date(at).toISOString(),
    kind,
    undone: undone.has(id),
    prompt: said,
    calls: calls.map(({ title }) => title),
    changed: eachNameOf(changes, workspace.place.root),
  }));
  report(terminal, options, { steps: rows }, lines);
}

async function purge({ store }: Workspace, options: Options, terminal: Terminal): Promise<void> {
  const question = "delete the undo history of every project?";
  const isAgreed = options.yes || !terminal.canAsk || (!options.json && (await terminal.agree(question, true)));
  if (isAgreed) store.purge();
  report(terminal, options, { purged: isAgreed }, [isAgreed ? `Emptied ${store.folder}` : "Nothing was changed."]);
}

/** Shows a restore, and makes it on a yes. With `question`, the user has not asked for it. */
export async function take(
  desk: Desk,
  offer: Offer,
  options: Options,
  terminal: Terminal,
  question?: string,
): Promise<void> {
  const { root } = desk.workspace.place;
  const { yes = false, json } = options;
  const isSentWhole = terminal.canAsk && !json;
  const asked = `${question ?? `${offer.kind} this?`} (${summaryOf(offer.changes, root)})`;
  if (!json) terminal.print(await previewLines(desk.workspace, offer));
  const isApplied =
    isActionable(offer) && (yes || (isSentWhole && (await terminal.agree(asked, question !== undefined))));
  const result = isApplied ? await desk.accept(offer) : offer;

  let lines = [isSentWhole ? "Nothing was changed." : "Nothing was changed. Add --yes to do it."];
  if (isApplied) lines = resultLines(offer, result, root, terminal.program);
  if (!isActionable(offer)) lines = declineLines(offer, yes || isSentWhole, terminal.program);
  const value = { applied: isApplied, steps: offer.steps.map(({ id }) => id), ...jsonOf(result, root) };
  report(terminal, options, value, lines);
  if (result.left.length > 0) terminal.exit(EXIT.finding);
}

export async function runRestore(
  kind: Offer["kind"],
  operands: string[],
  options: Options,
  terminal: Terminal,
): Promise<void> {
  const asked = [options.purge, options.list, operands.length > 0 || options.prompt || options.session].filter(Boolean);
  if (asked.length > 1) throw new Error("--list and --purge each stand alone.");
  await withDesk(terminal, async (desk, setup) => {
    const { workspace } = desk;
    if (options.list) return await list(workspace, options, terminal);
    if (terminal.isBusy)
      throw new Error("the agent is still at work. Stop it first, so that it does not write over the restore.");
    if (options.purge) return await purge(workspace, options, terminal);
    const lineage = options.session ? desk.lineage() : undefined;
    const request = { prompt: options.prompt, lineage, ...requestOf(workspace, operands) };
    if (lineage && request.id) throw new Error("give an id or --session, and not both.");
    const offer = await desk.offer(kind, request);
    if (offer) return await take(desk, offer, options, terminal);
    const why = nothingTo(kind, request, modeOf(setup.config, "undo") === "live");
    if (operands.length > 0) throw new Error(why);
    report(terminal, options, { applied: false, steps: [], changes: [], left: [] }, [why]);
  });
}

export function runDiff(operands: string[], { stat, json }: Options, terminal: Terminal): Promise<void> {
  return withDesk(terminal, async (desk, { config }) => {
    const { workspace } = desk;
    const { steps: history } = await readHistory(workspace);
    const { id, only } = requestOf(workspace, operands);
    const start = history.find((step) => step.id === id);
    const { steps } = selectUndo(history, { only, lineage: desk.lineage() });
    if (only && steps.length === 0)
      throw new Error("no change of this session has that id or path. undo --list shows the history.");

    const later = steps.filter(({ at }) => at > (start?.at ?? 0));
    const review = await reviewOf(workspace, later, only !== undefined);
    if (json) return printJson(terminal, review);
    const session = terminal.runtime ? "this session" : "the latest session";
    const mostLines = only ? Infinity : LIMITS.reviewedLines;
    terminal.print(reviewLines(review, start ? `since step ${id}` : `in ${session}`, stat ? 0 : mostLines));
    if (modeOf(config, "undo") !== "live")
      terminal.warn("undo is off, so changes are not being recorded. The preset guard switches it on.");
  });
}
