// A run of the agent: its turns, its messages and its end.
import type {
  AgentBeforeSettleEvent,
  ExtensionContext,
  MessageEndEvent,
  MessageUpdateEvent,
} from "@earendil-works/pi-coding-agent";
import { type Action, actionOf } from "../../src/modules/stream.ts";
import { modeOf } from "../../src/policy/config.ts";
import { notify } from "../display.ts";
import { callsIn, isCompleted, type Message, textOf } from "../messages.ts";
import type { Session } from "../session.ts";
import { situationOf } from "../situation.ts";
import { StreamedCalls } from "../streamed-calls.ts";

const STALE_THINKING = /bound to a different conversation|invalid .?signature.? in .?thinking/i;
const MEND = "the provider refuses the session's earlier thinking, because something before it changed. Run /jev mend.";

const adviceEntry = (content: string) =>
  ({ type: "custom_message", customType: "jev-watchdog", content, display: true }) as const;

/** A follow-up typed during a run has no `before_agent_start`, so it is routed here. */
async function publishPrompt(
  message: Message & { role: "user" },
  session: Session,
  ctx: ExtensionContext,
): Promise<Action[]> {
  const { stream } = session.runtime;
  const [text, isFollowUp] = [textOf(message.content), !session.hasRoutedPrompt];
  session.hasRoutedPrompt = false;
  await stream.publish({ type: "prompt", text });
  if (!isFollowUp) return [];
  const look = situationOf(session, ctx, message.content);
  session.auto.expect(
    actionOf(await stream.publish({ type: "route.due", prompt: text, look }, ctx.signal), "route")?.verdict,
  );
  return [];
}

function publishMessage(message: Message, session: Session, ctx: ExtensionContext): Promise<Action[]> | Action[] {
  const { stream } = session.runtime;
  if (message.role === "user") return publishPrompt(message, session, ctx);
  if (message.role === "toolResult") {
    const { toolCallId, isError, content } = message;
    return stream.publish({ type: "result.delivered", toolCallId, text: textOf(content), isError }, ctx.signal);
  }
  if (message.role !== "assistant") return [];
  if (STALE_THINKING.test(message.errorMessage ?? "")) notify(ctx, { level: "warning", text: MEND });
  const reply = { text: textOf(message.content), calls: callsIn(message), completed: isCompleted(message) };
  return stream.publish({ type: "reply.ended", ...reply }, ctx.signal);
}

export async function startTurn(_: unknown, session: Session, ctx: ExtensionContext): Promise<void> {
  session.streamed = new StreamedCalls();
  const actions = await session.runtime.stream.publish({ type: "turn.started", look: situationOf(session, ctx, "") });
  const { verdict } = actionOf(actions, "route") ?? {};
  if (verdict?.model) session.auto.expect(verdict);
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

export async function beforeSettling(
  { outcome, entries }: AgentBeforeSettleEvent,
  { runtime }: Session,
): Promise<(Pick<AgentBeforeSettleEvent, "entries"> & { continue: true }) | undefined> {
  if (outcome !== "completed" && outcome !== "error") return undefined;
  const actions = await runtime.stream.publish({ type: outcome === "error" ? "run.failed" : "run.settling" });
  const { entryId: targetId } = actionOf(actions, "retry") ?? {};
  if (targetId) return { entries: [...entries, { type: "context_edit", targetId, replacement: null }], continue: true };
  const advice = actionOf(actions, "advise");
  return advice && { entries: [...entries, adviceEntry(advice.text)], continue: true };
}
