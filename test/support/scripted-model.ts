import { setTimeout as sleep } from "node:timers/promises";
import { sendJson, serve } from "./http.ts";

export interface Call {
  tool: string;
  input: unknown;
  /** Where the text of its arguments breaks off. */
  cutAt?: number;
}

export interface ModelRequest {
  model: string;
  messages: { role: string; content: unknown }[];
  tools?: { function: { name: string } }[];
  reasoning_effort?: string;
}

/** The stream stays open for this long, or until this settles, after the parts before it. */
export interface Pause {
  until: number | (() => Promise<unknown>);
}

type Part = string | Call | Pause | { thinking: string };

/** One reply of the model: text, calls, or both. */
export type Say = Part | Part[] | ((request: ModelRequest) => Part | Part[] | Promise<Part | Part[]>);

export const call = (tool: string, input: unknown): Call => ({ tool, input });
export const bash = (command: string) => call("bash", { command });

export const pause = (until: Pause["until"]): Pause => ({ until });

const CHARS_PER_TOKEN = 4;

/** An OpenAI-style chat server that says what it is told to, in order, and "ok" after that. */
export async function startScriptedModel() {
  const requests: ModelRequest[] = [];
  const script: Say[] = [];
  /** The models that get a 404. */
  const unknown: string[] = [];
  /** The models that refuse a request with tools, as vLLM does. */
  const toolless: string[] = [];
  /** When each request had arrived, and when its reply was complete. */
  const times: { asked: number; replied?: number }[] = [];
  let calls = 0;
  const server = await serve(async (_, body, response) => {
    const time: (typeof times)[number] = { asked: performance.now() };
    times.push(time);
    const request = JSON.parse(body.toString());
    requests.push(request);
    if (unknown.includes(request.model))
      return sendJson(response, 404, { error: { message: "The model does not exist.", code: "model_not_found" } });
    if (toolless.includes(request.model))
      return sendJson(response, 400, { error: { message: '"auto" tool choice requires --enable-auto-tool-choice' } });
    const next = script.shift() ?? "ok";
    const parts = [typeof next === "function" ? await next(request) : next].flat();
    const usage = { prompt_tokens: Math.ceil(body.length / CHARS_PER_TOKEN), completion_tokens: 10 };
    const send = (choice: object, rest = {}) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }], ...rest })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    send({ delta: { role: "assistant", content: "" } });
    let index = 0;
    for (const part of parts) {
      if (typeof part === "string") send({ delta: { content: part } });
      else if ("thinking" in part) send({ delta: { reasoning_content: part.thinking } });
      else if ("until" in part) await (typeof part.until === "number" ? sleep(part.until) : part.until());
      else {
        const called = { name: part.tool, arguments: JSON.stringify(part.input).slice(0, part.cutAt) };
        send({
          delta: {
            tool_calls: [{ index: index++, id: part.id ?? `call_${++calls}`, type: "function", function: called }],
          },
        });
      }
    }
    send({ delta: {}, finish_reason: index > 0 ? "tool_calls" : "stop" }, { usage });
    time.replied = performance.now();
    response.end("data: [DONE]\n\n");
  });
  return {
    ...server,
    requests,
    times,
    script,
    unknown,
    toolless,
    /** Everything that the model was ever sent. */
    seen: () => JSON.stringify(requests),
    /** The tool results in the latest request, as the model reads them. */
    results: () =>
      (requests.at(-1)?.messages ?? []).filter(({ role }) => role === "tool").map(({ content }) => String(content)),
  };
}
