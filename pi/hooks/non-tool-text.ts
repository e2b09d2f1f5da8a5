// Finds the text that reaches a model with no tool call, and puts back what the shield makes of it.
import { getCurrentSystemPrompt } from "@earendil-works/pi-ai";
import type {
  BeforeAgentStartEvent,
  ContextEvent,
  ExtensionContext,
  SessionBeforeCompactEvent,
  SessionBeforeTreeEvent,
} from "@earendil-works/pi-coding-agent";
import { withholdTextsOnFault } from "../../src/modules/faults.ts";
import { hasAttachments, type NonToolText } from "../../src/modules/non-tool-text.ts";
import { GUIDELINE } from "../../src/modules/placeholders/wording.ts";
import { actionOf } from "../../src/modules/stream.ts";
import { bindingOfNamed, lastBoundIn, sentSoFar, upcomingModel } from "../binding.ts";
import type { Guard } from "../extension.ts";
import { type Message, textsOf } from "../messages.ts";

/** A text, with its place in a list and the way to put other texts there. */
interface Found extends NonToolText {
  index?: number;
  replace(texts: readonly string[]): void;
}

function nonToolTextIn(message: Message): NonToolText | undefined {
  const at = message.timestamp;
  if (message.role === "bashExecution" && !message.excludeFromContext)
    return { kind: "command", at, texts: [message.command, message.output], fullOutputPath: message.fullOutputPath };
  if (message.role === "custom" && !message.customType.startsWith("jev-"))
    return { kind: "extension", at, texts: textsOf(message.content) };
  if (message.role === "user" && textsOf(message.content).some(hasAttachments))
    return { kind: "attachments", at, texts: textsOf(message.content) };
  return undefined;
}

/** The fields of a message that hold these texts in place of its own. */
function fieldsWith(message: Message, texts: readonly string[]): object {
  const [first = "", second = ""] = texts;
  if (message.role === "bashExecution") return { command: first, output: second };
  if (message.role !== "user" && message.role !== "custom") return {};
  if (typeof message.content === "string") return { content: first };
  const left = [...texts];
  return {
    content: message.content.map((block) => (block.type === "text" ? { ...block, text: left.shift() } : block)),
  };
}

function foundIn(message: Message, change: (fields: object) => unknown, index?: number): Found[] {
  const item = nonToolTextIn(message);
  return item ? [{ ...item, index, replace: (texts) => change(fieldsWith(message, texts)) }] : [];
}

/** These messages are the session's own, so a copy takes the place of one in the list. */
function foundInList(list: Message[]): Found[] {
  return list.flatMap((message, at) => {
    const change = (fields: object): unknown => list.splice(at, 1, { ...message, ...fields });
    return foundIn(message, change);
  });
}

/** These are copies. Changing one in place leaves the list, and so the prompt cache, as it is. */
function foundInCopy(message: Message, index: number): Found[] {
  return foundIn(message, (fields) => Object.assign(message, fields), index);
}

/** `place` adds what the texts' surroundings mean for them. */
function guardOf<Event>(
  find: (event: Event) => Found[],
  place: (found: Found[], event: Event, ctx: ExtensionContext) => NonToolText[] = (found) => found,
): Guard<Event, never> {
  return {
    async publish(event, { runtime: { stream } }, ctx) {
      const found = find(event);
      if (found.length === 0) return [];
      const items = place(found, event, ctx);
      for (const { kind, texts, position } of items)
        if (kind === "command" && position?.isNew)
          await stream.publish({ type: "other-message", message: { texts, seenByModel: true, isCommand: true } });
      return stream.publish({ type: "texts.leaving", items }, ctx.signal);
    },
    lastResort: (config, event) => withholdTextsOnFault(find(event), config),
    carryOut(actions, event) {
      const { texts } = actionOf(actions, "replace-texts") ?? {};
      if (texts) for (const [at, { replace }] of find(event).entries()) replace(texts[at] ?? []);
      return undefined;
    },
  };
}

export const inRequest: Guard<ContextEvent, never> = guardOf(
  ({ messages }) => messages.flatMap(foundInCopy),
  (found, { messages }, ctx) => {
    const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
    const lastBound = lastBoundIn(ctx, messages, "messages");
    const upcoming = upcomingModel(ctx);
    const mayBeFixed = upcoming === undefined || bindingOfNamed(ctx, upcoming, "messages") !== undefined;
    const wasMasked =
      lastBound >= 0 &&
      getCurrentSystemPrompt(ctx.sessionManager.buildSessionProjection().messages as never).includes(GUIDELINE);
    return found.map(({ index = 0, ...item }) => ({
      ...item,
      position: { isNew: index > lastReply, isFixed: index < lastBound, mayBeFixed, wasMasked },
    }));
  },
);

/** A field of the system prompt's options, such as the text of AGENTS.md. */
function instructionsIn<Key extends string>(holder: Partial<Record<Key, string>>, key: Key, file?: string): Found[] {
  const text = holder[key];
  const replace = ([masked]: readonly string[]): unknown => Object.assign(holder, { [key]: masked });
  return text ? [{ kind: "instructions", texts: [text], file, replace }] : [];
}

export const inSystemPrompt: Guard<BeforeAgentStartEvent, never> = guardOf(
  ({ systemPromptOptions: options }) => [
    ...options.contextFiles.flatMap((file) => instructionsIn(file, "content", file.path)),
    ...instructionsIn(options, "customPrompt"),
    ...instructionsIn(options, "appendSystemPrompt"),
  ],
  (found, _, ctx) => {
    const { isFixed, sections } = sentSoFar(ctx, "prompt");
    const boundPrompt = isFixed ? Object.values(sections).join("\n") : undefined;
    return found.map((item) => ({ ...item, boundPrompt }));
  },
);

export const inCompaction: Guard<SessionBeforeCompactEvent, never> = guardOf(({ preparation }) =>
  [preparation.messagesToSummarize, preparation.turnPrefixMessages].flatMap(foundInList),
);

export const inBranchSummary: Guard<SessionBeforeTreeEvent, never> = guardOf(({ preparation }) => {
  const list = preparation.userWantsSummary ? preparation.entriesToSummarize : [];
  return list.flatMap((entry, at) => {
    const change = (fields: object): unknown => list.splice(at, 1, { ...entry, ...fields });
    if (entry.type === "message")
      return foundIn(entry.message, (fields) => change({ message: { ...entry.message, ...fields } }));
    if (entry.type !== "custom_message") return [];
    return foundIn({ ...entry, role: "custom", timestamp: Date.parse(entry.timestamp) }, change);
  });
});
