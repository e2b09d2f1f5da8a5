import type { AssistantMessageEvent } from "@earendil-works/pi-ai";
import type { ToolCall } from "../src/host/host.ts";

/** The object that a text is, once all of it has arrived. Pi itself parses the text again for every piece. */
function wholeObjectIn(json: string): ToolCall["input"] | undefined {
  try {
    return json.trimEnd().endsWith("}") ? JSON.parse(json) : undefined;
  } catch {
    // More is to come, or Pi mends the JSON and gives the call when it has.
    return undefined;
  }
}

/** The calls of one reply, each as soon as its arguments are whole. Some APIs tell that only when the reply ends. */
export class StreamedCalls {
  /** In the order in which they became whole. */
  readonly whole: ToolCall[] = [];
  readonly #arriving = new Map<number, string>();

  /** Whether the event completes a call. */
  take(event: AssistantMessageEvent): boolean {
    if (event.type !== "toolcall_delta" && event.type !== "toolcall_end") return false;
    const block = event.partial.content[event.contentIndex];
    if (block?.type !== "toolCall" || this.whole.some(({ toolCallId }) => toolCallId === block.id)) return false;
    const json = (this.#arriving.get(event.contentIndex) ?? "") + (event.type === "toolcall_delta" ? event.delta : "");
    this.#arriving.set(event.contentIndex, json);
    const input = event.type === "toolcall_end" ? event.toolCall.arguments : wholeObjectIn(json);
    if (input) this.whole.push({ toolCallId: block.id, tool: block.name, input });
    return input !== undefined;
  }
}
