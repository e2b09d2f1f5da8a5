import type {
  ExtensionContext,
  SessionBeforeForkEvent,
  SessionStartEvent,
  SessionTreeEvent,
} from "@earendil-works/pi-coding-agent";
import type { Note } from "../../src/modules/stream.ts";
import { hasProject } from "../../src/shell/paths.ts";
import { notify, show } from "../display.ts";
import { callsIn } from "../messages.ts";
import type { Session } from "../session.ts";

const UNDO_NOTE = "jev-undo";
const NO_PROJECT =
  "this is a home or system folder, so undo covers only what a call names. Start Pi in a project to cover scripts too.";

/** The calls that the conversation leaves behind when it moves from one entry to another. */
function callsLeft({ sessionManager }: ExtensionContext, from: string | null, to: string | null): Set<string> {
  const branchTo = (id: string | null) => (id === null ? [] : sessionManager.getBranch(id));
  const kept = new Set(branchTo(to).map(({ id }) => id));
  const left = branchTo(from).filter(({ id }) => !kept.has(id));
  const calls = left.flatMap((entry) => (entry.type === "message" ? callsIn(entry.message) : []));
  return new Set(calls.map(({ toolCallId }) => toolCallId));
}

/**
 * What the fork that Pi is about to make leaves behind. Another extension may yet cancel it, so the offer waits for the
 * new session. Pi keeps this module loaded from one session to the next.
 */
let leftByFork = new Set<string>();

/** Offers to take back what these calls did. */
async function offerFiles(session: Session, ctx: ExtensionContext, calls: ReadonlySet<string>): Promise<void> {
  const { undo } = session.runtime;
  if (!ctx.hasUI || calls.size === 0 || !undo.hasStore) return;
  const { deskIn, take } = await import("../../src/commands/restoring.ts");
  const { leftLines } = await import("../../src/modules/undo/wording.ts");
  const terminal = (await import("../commands/terminal.ts")).terminalIn(session, ctx);
  try {
    const desk = await deskIn(session.runtime);
    const offer = await desk.offer("undo", { calls });
    if (offer?.changes.length) await take(desk, offer, {}, terminal, "take the files back too?");
    // There is nothing to ask, but the files are not as the conversation has them.
    else if (offer?.left.length) terminal.print(leftLines(offer.left, desk.workspace.place.root));
    else return;
  } catch (error) {
    return notify(ctx, { level: "warning", text: `the files were not taken back: ${(error as Error).message}` });
  }
  // The conversation no longer holds those calls, so the agent has nothing to unlearn.
  await undo.use(({ notices }) => notices.takeNews());
  show(ctx, terminal.lines);
}

export async function startUndo({ reason }: SessionStartEvent, session: Session, ctx: ExtensionContext): Promise<void> {
  const { runtime } = session;
  const { undo, scheduler } = runtime;
  const calls = leftByFork;
  leftByFork = new Set();
  if (undo.isLive && !hasProject(runtime.host.place)) runtime.warnOnce(NO_PROJECT);
  const tidy = () => undo.hasStore && undo.use((recording) => recording.tidy());
  scheduler.later(tidy);
  if (reason !== "fork") return;
  const offering = scheduler.watch(offerFiles(session, ctx, calls));
  // In the terminal, Pi's own word on the fork comes after this hook, and would replace ours.
  if (ctx.mode !== "tui") await offering;
}

export async function tellOfRestores(_: unknown, session: Session, ctx: ExtensionContext): Promise<Note | undefined> {
  const { undo } = session.runtime;
  const isFirstPrompt = !session.hasPrompted;
  session.hasPrompted = true;
  if (!undo.hasStore) return undefined;
  // A session that is resumed has missed whatever `pi-jev undo` did since its last reply.
  const branch = isFirstPrompt ? ctx.sessionManager.getBranch() : [];
  const last = branch.findLast((entry) => entry.type === "message" && entry.message.role === "assistant");
  const content = await undo.use(({ notices }) => notices.takeNews(last && Date.parse(last.timestamp)));
  return content === undefined ? undefined : { customType: UNDO_NOTE, content, display: false };
}

export function offerAfterMove(
  { oldLeafId, newLeafId }: SessionTreeEvent,
  session: Session,
  ctx: ExtensionContext,
): Promise<void> {
  return offerFiles(session, ctx, callsLeft(ctx, oldLeafId, newLeafId));
}

export function noteFork({ entryId }: SessionBeforeForkEvent, _: Session, ctx: ExtensionContext): void {
  leftByFork = callsLeft(ctx, ctx.sessionManager.getLeafId(), entryId);
}
