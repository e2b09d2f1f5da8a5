import type { MessageEndEvent, ToolCallEvent, ToolResultEvent } from "@earendil-works/pi-coding-agent";
import type { ToolCall } from "../src/host/host.ts";

export function callOf({ toolCallId, toolName, input, parentToolCallId }: ToolCallEvent | ToolResultEvent): ToolCall {
  return { toolCallId, tool: toolName, input: input as Record<string, unknown>, parentId: parentToolCallId };
}

/** Pi runs no call of a reply that failed or was aborted. */
export function isBrokenOff(message: MessageEndEvent["message"]): boolean {
  return message.role === "assistant" && (message.stopReason === "error" || message.stopReason === "aborted");
}

/** The calls as the model wrote them, before Pi has validated their arguments. */
export function callsIn(message: MessageEndEvent["message"]): ToolCall[] {
  if (message.role !== "assistant") return [];
  return message.content.flatMap((block) =>
    block.type === "toolCall" ? [{ toolCallId: block.id, tool: block.name, input: block.arguments ?? {} }] : [],
  );
}
