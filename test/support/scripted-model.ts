import { sendJson, serve } from "./http.ts";

export interface Call {
  tool: string;
  input: unknown;
}

export interface ModelRequest {
  model: string;
  messages: { role: string; content: unknown }[];
  tools?: { function: { name: string } }[];
  reasoning_effort?: string;
}

type Part = string | Call;

/** One reply of the model: text, calls, or both. */
export type Say = Part | Part[] | ((request: ModelRequest) => Part | Part[] | Promise<Part | Part[]>);

export const call = (tool: string, input: unknown): Call => ({ tool, input });
export const bash = (command: string) => call("bash", { command });

const CHARS_PER_TOKEN = 4;

/** An OpenAI-style chat server that says what it is told to, in order, and "ok" after that. */
export async function startScriptedModel() {
  const requests: ModelRequest[] = [];
  const script: Say[] = [];
  /** The models that get a 404. */
  const unknown: string[] = [];
  let calls = 0;
  const server = await serve(async (_, body, response) => {
    const request = JSON.parse(body.toString());
    requests.push(request);
    if (unknown.includes(request.model))
      return sendJson(response, 404, { error: { message: "The model does not exist.", code: "model_not_found" } });
    const next = script.shift() ?? "ok";
    const parts = [typeof next === "function" ? await next(request) : next].flat();
    const content = parts.filter((part) => typeof part === "string").join("");
    const tool_calls = parts
      .filter((part) => typeof part !== "string")
      .map(({ tool, input }, index) => ({
        index,
        id: `call_${++calls}`,
        type: "function",
        function: { name: tool, arguments: JSON.stringify(input) },
      }));
    const usage = { prompt_tokens: Math.ceil(body.length / CHARS_PER_TOKEN), completion_tokens: 10 };
    const chunks = [
      { choices: [{ index: 0, delta: { role: "assistant", content, ...(tool_calls.length > 0 && { tool_calls }) } }] },
      { choices: [{ index: 0, delta: {}, finish_reason: tool_calls.length > 0 ? "tool_calls" : "stop" }], usage },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`);
  });
  return {
    ...server,
    requests,
    script,
    unknown,
    /** Everything that the model was ever sent. */
    seen: () => JSON.stringify(requests),
    /** The tool results in the latest request, as the model reads them. */
    results: () =>
      (requests.at(-1)?.messages ?? []).filter(({ role }) => role === "tool").map(({ content }) => String(content)),
  };
}
