import type { AssistantMessageEvent } from "@earendil-works/pi-ai";
import type { ToolCall } from "../src/host/host.ts";
import { parseJson } from "../src/store/lines.ts";

/** A JSON object that arrives in pieces. Each character is looked at once. */
class StreamedJson {
  #text = "";
  #depth = 0;
  #isInString = false;
  #isEscaped = false;

  /** The object, if this piece completes it. */
  add(piece: string): ToolCall["input"] | undefined {
    this.#text += piece;
    let isClosed = false;
    for (const char of piece) {
      if (this.#isEscaped) this.#isEscaped = false;
      else if (char === '"') this.#isInString = !this.#isInString;
      else if (this.#isInString) this.#isEscaped = char === "\\";
      else if (char === "{") this.#depth++;
      else if (char === "}") isClosed = --this.#depth === 0;
    }
    if (!isClosed || !this.#text.trimStart().startsWith("{")) return undefined;
    // Pi mends some faults of JSON, and gives the call when it has.
    return parseJson(this.#text) as ToolCall["input"] | undefined;
  }
}

/** The calls of one reply, each as soon as its arguments are whole. Some APIs tell that only when the reply ends. */
export class StreamedCalls {
  /** In the order in which they became whole. */
  readonly whole: ToolCall[] = [];
  readonly #arriving = new Map<number, StreamedJson>();

  /** Whether the event completes a call. */
  take(event: AssistantMessageEvent): boolean {
    if (event.type !== "toolcall_delta" && event.type !== "toolcall_end") return false;
    const block = event.partial.content[event.contentIndex];
    if (block?.type !== "toolCall" || this.whole.some(({ toolCallId }) => toolCallId === block.id)) return false;
    const json = this.#arriving.get(event.contentIndex) ?? new StreamedJson();
    this.#arriving.set(event.contentIndex, json);
    const input = event.type === "toolcall_end" ? event.toolCall.arguments : json.add(event.delta);
    if (input) this.whole.push({ toolCallId: block.id, tool: block.name, input });
    return input !== undefined;
  }
}
