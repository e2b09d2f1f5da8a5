// Anthropic's Messages API on loopback. Each reply thinks, and its signature binds all that came before it.
import { createHash } from "node:crypto";
import { sendJson, serve } from "./http.ts";
import type { Call } from "./scripted-model.ts";

const REFUSAL = "Invalid `signature` in `thinking` block: it is bound to a different conversation.";

function signatureOf({ system, tools }, earlier): string {
  const blocks = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content);
  const messages = earlier.map(({ role, content }) => [
    role,
    blocks(content).filter(({ type }) => type !== "thinking"),
  ]);
  const bound = JSON.stringify([system, tools, messages], (key, value) =>
    key === "cache_control" ? undefined : value,
  );
  return createHash("sha256").update(bound).digest("hex");
}

export async function startMessagesApi() {
  const api = { requests: [], script: [] as (string | Call)[], refused: 0, dropped: 0 };
  const server = await serve((_, body, response) => {
    const request = JSON.parse(body.toString());
    api.requests.push(request);
    const stale = request.messages.filter(({ content }, at) =>
      [content]
        .flat()
        .some(
          ({ type, signature }) =>
            type === "thinking" && signature !== signatureOf(request, request.messages.slice(0, at)),
        ),
    );
    if (stale.length > 0 && request.thinking?.block_binding?.prefix_mismatch_behavior !== "drop_block") {
      api.refused++;
      return sendJson(response, 400, { type: "error", error: { type: "invalid_request_error", message: REFUSAL } });
    }
    api.dropped = Math.max(api.dropped, stale.length);

    const say = api.script.shift() ?? "ok";
    const block = (index: number, content_block: object, ...deltas: object[]) => [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
    const usage = { input_tokens: Math.ceil(body.length / 4), output_tokens: 10 };
    const events = [
      { type: "message_start", message: { id: "msg", role: "assistant", model: request.model, content: [], usage } },
      ...block(
        0,
        { type: "thinking", thinking: "" },
        { type: "thinking_delta", thinking: "Let me see." },
        { type: "signature_delta", signature: signatureOf(request, request.messages) },
      ),
      ...(typeof say === "string"
        ? block(1, { type: "text", text: "" }, { type: "text_delta", text: say })
        : block(
            1,
            { type: "tool_use", id: `toolu_${api.requests.length}`, name: say.tool, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(say.input) },
          )),
      { type: "message_delta", delta: { stop_reason: typeof say === "string" ? "end_turn" : "tool_use" }, usage },
      { type: "message_stop" },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
  return Object.assign(api, server, { last: () => JSON.stringify(api.requests.at(-1)) });
}
