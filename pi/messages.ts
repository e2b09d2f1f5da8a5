import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { MessageEndEvent, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { ToolCall } from "../src/host/host.ts";

export type Message = MessageEndEvent["message"];
type Content = string | readonly { type: string; text?: string }[];

export function textsOf(content: Content): string[] {
  if (typeof content === "string") return [content];
  return content.flatMap((block) => (block.type === "text" ? [block.text ?? ""] : []));
}

export function textOf(content: Content): string {
  return textsOf(content).join("\n");
}

/** A response of the model's. Pi runs no call of one that failed or was aborted, and leaves it out of later requests. */
export function isCompleted(message: Message): message is AssistantMessage {
  return message.role === "assistant" && message.stopReason !== "error" && message.stopReason !== "aborted";
}

export function responseIn(entry: SessionEntry | undefined): AssistantMessage | undefined {
  return entry?.type === "message" && isCompleted(entry.message) ? entry.message : undefined;
}

export function isPrompt(entry: SessionEntry): boolean {
  return entry.type === "message" && entry.message.role === "user";
}

/** Whether an entry takes something out of the context. */
export function removes({ type }: SessionEntry): boolean {
  return type === "compaction" || type === "context_edit";
}

/** The calls as the model wrote them, before Pi has validated their arguments. */
export function callsIn(message: Message): ToolCall[] {
  if (message.role !== "assistant") return [];
  return message.content.flatMap((block) =>
    block.type === "toolCall" ? [{ toolCallId: block.id, tool: block.name, input: block.arguments ?? {} }] : [],
  );
}
