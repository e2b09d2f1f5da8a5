// Messages that reach the model with no tool call.
import { getCurrentSystemPrompt } from "@earendil-works/pi-ai";
import type {
  ContextEvent,
  ExtensionContext,
  SessionBeforeCompactEvent,
  SessionBeforeTreeEvent,
} from "@earendil-works/pi-coding-agent";
import { type Aside, BROKEN_ASIDE, hasAttachments, type MessageMasker } from "../../src/modules/asides.ts";
import { GUIDELINE } from "../../src/modules/placeholders/wording.ts";
import type { Runtime } from "../../src/modules/runtime.ts";
import { modeOf } from "../../src/policy/config.ts";
import { bindingOfNamed, lastBoundIn, upcomingModel } from "../binding.ts";
import { entriesOfType } from "../entries.ts";
import type { Guard } from "../extension.ts";
import { type Message, textsOf } from "../messages.ts";
import type { Session } from "../session.ts";

const ENTRY = "jev-sent";

function asideIn(message: Message): Aside | undefined {
  const at = message.timestamp;
  if (message.role === "bashExecution" && !message.excludeFromContext)
    return { kind: "command", at, texts: [message.command, message.output], fullOutputPath: message.fullOutputPath };
  if (message.role === "custom" && !message.customType.startsWith("jev-"))
    return { kind: "extension", at, texts: textsOf(message.content) };
  if (message.role === "user" && textsOf(message.content).some(hasAttachments))
    return { kind: "attachments", at, texts: textsOf(message.content) };
  return undefined;
}

/** A copy. The message itself may be the one in Pi's session. */
function withTexts<M extends Message>(message: M, texts: readonly string[]): M {
  const [first = "", second = ""] = texts;
  if (message.role === "bashExecution") return { ...message, command: first, output: second };
  if (message.role !== "user" && message.role !== "custom") return message;
  if (typeof message.content === "string") return { ...message, content: first };
  const left = [...texts];
  const content = message.content.map((block) => (block.type === "text" ? { ...block, text: left.shift() } : block));
  return { ...message, content };
}

/** These are copies. Changing them in place leaves the list, and so the prompt cache, as it is. */
async function maskRequest(messages: Message[], runtime: Runtime, ctx: ExtensionContext): Promise<undefined> {
  const { messages: masker, stream } = runtime;
  const asides = messages.map(asideIn);
  if (!asides.some(Boolean)) return;
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
  const lastBound = lastBoundIn(ctx, messages, "messages");
  const upcoming = upcomingModel(ctx);
  const mayBeFixed = upcoming === undefined || bindingOfNamed(ctx, upcoming, "messages") !== undefined;
  const wasMasked =
    lastBound >= 0 &&
    getCurrentSystemPrompt(ctx.sessionManager.buildSessionProjection().messages as never).includes(GUIDELINE);
  for (const [at, message] of messages.entries()) {
    const aside = asides[at];
    const position = { isNew: at > lastReply, isFixed: at < lastBound, mayBeFixed, wasMasked };
    if (aside?.kind === "command" && position.isNew)
      await stream.publish({ type: "aside", aside: { texts: aside.texts, seenByModel: true, isCommand: true } });
    if (aside) Object.assign(message, withTexts(message, await masker.forRequest(aside, position, ctx.signal)));
  }
}

function withhold(message: Message): Message {
  const texts = asideIn(message)?.texts.map(() => BROKEN_ASIDE);
  return texts ? withTexts(message, texts) : message;
}

async function forSummary<M extends Message>(message: M, masker: MessageMasker): Promise<M> {
  const aside = asideIn(message);
  return aside ? withTexts(message, await masker.forSummary(aside)) : message;
}

export function resumeAsides(_: unknown, { pi, runtime }: Session, ctx: ExtensionContext): void {
  const records = entriesOfType(ctx.sessionManager.getEntries(), ENTRY);
  runtime.messages.resume(records, (record) => pi.appendEntry(ENTRY, record));
}

export const asides: Guard<ContextEvent, { messages: Message[] }> = {
  step: ({ messages }, { runtime }, ctx) => maskRequest(messages, runtime, ctx),
  fallback(config, { messages }) {
    const mustWithhold = modeOf(config, "shield") === "live" && messages.some((message) => asideIn(message));
    return mustWithhold ? { messages: messages.map(withhold) } : undefined;
  },
};

export async function maskForCompaction(
  { preparation }: SessionBeforeCompactEvent,
  { runtime }: Session,
): Promise<void> {
  if (!runtime.messages.isLive) return;
  for (const list of [preparation.messagesToSummarize, preparation.turnPrefixMessages])
    for (const [at, message] of list.entries()) list[at] = await forSummary(message, runtime.messages);
}

export async function maskForTree({ preparation }: SessionBeforeTreeEvent, { runtime }: Session): Promise<void> {
  const masker = runtime.messages;
  if (!masker.isLive || !preparation.userWantsSummary) return;
  const list = preparation.entriesToSummarize;
  for (const [at, entry] of list.entries()) {
    if (entry.type === "message") list[at] = { ...entry, message: await forSummary(entry.message, masker) };
    if (entry.type !== "custom_message") continue;
    const message = { ...entry, role: "custom" as const, timestamp: Date.parse(entry.timestamp) };
    list[at] = { ...entry, content: (await forSummary(message, masker)).content };
  }
}
