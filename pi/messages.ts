import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";

type Content = string | readonly { type: string; text?: string }[];

export function textsOf(content: Content): string[] {
  if (typeof content === "string") return [content];
  return content.flatMap((block) => (block.type === "text" ? [block.text ?? ""] : []));
}

export function textOf(content: Content): string {
  return textsOf(content).join("\n");
}

/** The response that an entry holds, unless its request failed or was aborted. */
export function responseIn(entry: SessionEntry | undefined): AssistantMessage | undefined {
  const message = entry?.type === "message" && entry.message.role === "assistant" ? entry.message : undefined;
  return message?.stopReason === "error" || message?.stopReason === "aborted" ? undefined : message;
}
