import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { callsIn } from "../calls.ts";
import { notify, show } from "../display.ts";
import type { Extension } from "../extension.ts";
import type { Session } from "../session.ts";

const UNDO_NOTE = "jev-undo";

const callIdsIn = (entries: readonly SessionEntry[]): string[] =>
  entries
    .flatMap((entry) => (entry.type === "message" ? callsIn(entry.message) : []))
    .map(({ toolCallId }) => toolCallId);

/** The calls that the conversation leaves behind when it moves from one entry to another. */
function callsLeft({ sessionManager }: ExtensionContext, from: string | null, to: string | null): Set<string> {
  const kept = new Set(to === null ? [] : sessionManager.getBranch(to).map(({ id }) => id));
  return new Set(from === null ? [] : callIdsIn(sessionManager.getBranch(from).filter(({ id }) => !kept.has(id))));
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
  const { offerRestore } = await import("../commands/undo.ts");
  const lines = await offerRestore(session, ctx, "undo", { calls }).catch((error) => {
    notify(ctx, { level: "warning", text: `the files were not taken back: ${error.message}` });
  });
  if (!lines) return;
  // The conversation no longer holds those calls, so the agent has nothing to unlearn.
  await undo.use((recording) => recording.takeNews());
  show(ctx, lines);
}

export function hookUndo(extension: Extension): void {
  const { pi } = extension;
  let isFirstPrompt = true;

  pi.on(
    "session_start",
    extension.guarded(async ({ reason }, session, ctx) => {
      const { undo, scheduler } = session.runtime;
      const calls = leftByFork;
      leftByFork = new Set();
      undo.warnOfReach();
      scheduler.later(() => undo.hasStore && undo.use((recording) => recording.tidy()));
      if (reason !== "fork") return;
      const offering = scheduler.watch(offerFiles(session, ctx, calls));
      // In the terminal, Pi's own word on the fork comes after this hook, and would replace ours.
      if (ctx.mode !== "tui") await offering;
    }),
  );
  pi.on(
    "before_agent_start",
    extension.guarded(async (_, { runtime: { undo } }, ctx) => {
      const wasFirst = isFirstPrompt;
      isFirstPrompt = false;
      if (!undo.hasStore) return undefined;
      // A session that is resumed has missed whatever `pi-jev undo` did since its last reply.
      const branch = wasFirst ? ctx.sessionManager.getBranch() : [];
      const last = branch.findLast((entry) => entry.type === "message" && entry.message.role === "assistant");
      const content = await undo.use((recording) => recording.takeNews(last && Date.parse(last.timestamp)));
      return content === undefined ? undefined : { message: { customType: UNDO_NOTE, content, display: false } };
    }),
  );
  pi.on(
    "session_tree",
    extension.guarded(({ oldLeafId, newLeafId }, session, ctx) =>
      offerFiles(session, ctx, callsLeft(ctx, oldLeafId, newLeafId)),
    ),
  );
  pi.on(
    "session_before_fork",
    extension.guarded(({ entryId }, _, ctx) => {
      leftByFork = callsLeft(ctx, ctx.sessionManager.getLeafId(), entryId);
      return undefined;
    }),
  );
}
