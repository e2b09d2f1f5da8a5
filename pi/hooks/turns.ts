// A run of the agent: its turns, its messages and its end.
import type {
  AgentBeforeSettleEvent,
  ExtensionContext,
  MessageEndEvent,
  MessageUpdateEvent,
} from "@earendil-works/pi-coding-agent";
import { type Action, actionOf, type SessionEvent } from "../../src/modules/stream.ts";
import { modeOf } from "../../src/policy/config.ts";
import { entryOf } from "../../src/store/session-entries.ts";
import { catalogueOf } from "../auto-model.ts";
import { notify } from "../display.ts";
import { callsIn, isCompleted, type Message, textOf } from "../messages.ts";
import type { Session } from "../session.ts";
import { situationOf } from "../situation.ts";
import { StreamedCalls } from "../streamed-calls.ts";

const STALE_THINKING = /bound to a different conversation|invalid .?signature.? in .?thinking/i;
const MEND = "the provider refuses the session's earlier thinking, because something before it changed. Run /jev mend.";

const adviceEntry = (content: string) =>
  ({ type: "custom_message", customType: "jev-watchdog", content, display: true }) as const;

async function publishMessage(message: Message, session: Session, ctx: ExtensionContext): Promise<Action[]> {
  const { stream } = session.runtime;
  if (message.role === "user") {
    const [text, isRouted] = [textOf(message.content), session.hasRoutedPrompt];
    session.hasRoutedPrompt = false;
    await stream.publish({ type: "prompt", text });
    if (isRouted) return [];
    // A follow-up typed during a run has no `before_agent_start`.
    return stream.publish({ type: "route.due", prompt: text, look: situationOf(session, message.content) }, ctx.signal);
  }
  if (message.role === "toolResult") {
    const { toolCallId, isError, content } = message;
    return stream.publish({ type: "result.delivered", toolCallId, text: textOf(content), isError }, ctx.signal);
  }
  if (message.role !== "assistant") return [];
  if (STALE_THINKING.test(message.errorMessage ?? "")) notify(ctx, { level: "warning", text: MEND });
  const reply = { text: textOf(message.content), calls: callsIn(message), completed: isCompleted(message) };
  return stream.publish({ type: "reply.ended", ...reply }, ctx.signal);
}

export function startTurn(_: unknown, session: Session): Promise<unknown> {
  session.streamed = new StreamedCalls();
  return session.runtime.stream.publish({ type: "turn.started", look: situationOf(session, "") });
}

/** This hook comes for every token, and only a live gate has a use for it. */
export async function updateMessage(
  event: MessageUpdateEvent,
  { runtime, streamed }: Session,
  ctx: ExtensionContext,
): Promise<void> {
  if (modeOf(runtime.config, "gate") === "live" && streamed.take(event.assistantMessageEvent))
    await runtime.stream.publish({ type: "calls.written", calls: streamed.whole }, ctx.signal);
}

export async function endMessage({ message }: MessageEndEvent, session: Session, ctx: ExtensionContext): Promise<void> {
  const advice = actionOf(await publishMessage(message, session, ctx), "advise");
  if (advice) session.turnEnd.set("advice", () => [adviceEntry(advice.text)]);
}

function failureIn(session: Session): SessionEvent {
  const branch = session.ctx.sessionManager.getBranch();
  const reply = branch.findLast((entry) => entry.type === "message" && entry.message.role === "assistant");
  return { type: "run.failed", catalogue: catalogueOf(session), reply: reply && entryOf(reply) };
}

export async function beforeSettling(
  { outcome, entries }: AgentBeforeSettleEvent,
  session: Session,
): Promise<(Pick<AgentBeforeSettleEvent, "entries"> & { continue: true }) | undefined> {
  if (outcome !== "completed" && outcome !== "error") return undefined;
  const event: SessionEvent = outcome === "error" ? failureIn(session) : { type: "run.settling" };
  const actions = await session.runtime.stream.publish(event);
  const { entryId: targetId } = actionOf(actions, "retry") ?? {};
  if (targetId) return { entries: [...entries, { type: "context_edit", targetId, replacement: null }], continue: true };
  const advice = actionOf(actions, "advise");
  return advice && { entries: [...entries, adviceEntry(advice.text)], continue: true };
}
