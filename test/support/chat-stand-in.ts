// A chat model that stands in for a classifier, in Anthropic's format and both of OpenAI's. It proves wiring, never accuracy.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sendJson, serve } from "./http.ts";
import { type Sandbox, writeFiles } from "./sandbox.ts";
import { HARMLESS, rightAnswers, type Wanted } from "./stand-in.ts";

export const APIS = ["anthropic-messages", "openai-completions", "openai-responses"];

type Ending = "whole" | "cut" | "refusal";
export type ChatFault = 429 | 401 | "silence" | "stall" | "cut" | "refusal" | { says: string };

const USAGE = { input: 900, output: 20 };

const STREAMS = {
  "/v1/messages": (text: string, ending: Ending) => [
    {
      type: "message_start",
      message: { id: "m", role: "assistant", content: [], usage: { input_tokens: USAGE.input } },
    },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
    { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
    { type: "content_block_stop", index: 0 },
    {
      type: "message_delta",
      delta: { stop_reason: { whole: "end_turn", cut: "max_tokens", refusal: "refusal" }[ending] },
      usage: { output_tokens: USAGE.output },
    },
    { type: "message_stop" },
  ],
  "/v1/chat/completions": (content: string, ending: Ending) => [
    { choices: [{ index: 0, delta: { role: "assistant", content } }] },
    {
      choices: [
        { index: 0, delta: {}, finish_reason: { whole: "stop", cut: "length", refusal: "content_filter" }[ending] },
      ],
      usage: { prompt_tokens: USAGE.input, completion_tokens: USAGE.output },
    },
  ],
  "/v1/responses"(text: string, ending: Ending) {
    const part =
      ending === "refusal" ? { type: "refusal", refusal: "No." } : { type: "output_text", text, annotations: [] };
    const item = { type: "message", id: "m", role: "assistant", status: "completed", content: [part] };
    const usage = { input_tokens: USAGE.input, output_tokens: USAGE.output };
    const incomplete = { status: "incomplete", incomplete_details: { reason: "max_output_tokens" } };
    return [
      { type: "response.created", response: { id: "r" } },
      { type: "response.output_item.added", output_index: 0, item: { ...item, content: [] } },
      { type: "response.output_item.done", output_index: 0, item },
      ending === "cut"
        ? { type: "response.incomplete", response: { id: "r", ...incomplete, output: [item], usage } }
        : { type: "response.completed", response: { id: "r", status: "completed", output: [item], usage } },
    ];
  },
};

const stringsIn = (value: unknown): string[] =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(stringsIn);

/** The state, and each question with its first option if it has options. */
function readPrompt(body: unknown) {
  const text = stringsIn(body).join("\n");
  const asked = [...text.matchAll(/^"([^"]+)" \((?:probability of yes\)|options\).*\n"([^"]+)")/gm)];
  return {
    state: JSON.parse(/^State:\n(.*)$/m.exec(text)[1]),
    questions: Object.fromEntries(asked.map(([, id, first]) => [id, first])),
  };
}

export async function startChatStandIn() {
  const chat = {
    answers: {} as Wanted | ((state) => Wanted),
    /** Used up in order, or one for every request. */
    fault: undefined as ChatFault | ChatFault[] | undefined,
    requests: [],
    asking: (question: string) => chat.requests.filter(({ questions }) => question in questions),
  };
  const server = await serve(({ url, headers }, raw, response) => {
    const body = JSON.parse(raw.toString());
    const { state, questions } = readPrompt(body);
    chat.requests.push({ state, questions, body, headers });
    const fault = Array.isArray(chat.fault) ? chat.fault.shift() : chat.fault;
    if (fault === "silence") return;
    if (typeof fault === "number")
      return sendJson(response, fault, { error: { message: "No." } }, { "retry-after": "0" });
    const wanted = {
      ...HARMLESS,
      ...rightAnswers(state),
      ...(typeof chat.answers === "function" ? chat.answers(state) : chat.answers),
    };
    const answers = Object.entries(questions).map(([id, first]) => [
      id,
      first ? { [String(wanted[id] ?? first)]: 1 } : (wanted[id] ?? 0.02),
    ]);
    const text = typeof fault === "object" ? fault.says : JSON.stringify(Object.fromEntries(answers));
    const events = STREAMS[url.split("?")[0]](text, fault === "cut" || fault === "refusal" ? fault : "whole");
    response.writeHead(200, { "content-type": "text/event-stream" });
    const lines = events.map(
      (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
    );
    if (fault === "stall") return void response.write(lines[0]);
    response.end(lines.join("") + (url.includes("completions") ? "data: [DONE]\n\n" : ""));
  });
  return Object.assign(chat, server);
}

/** Gives Pi a login for one model at this address, or adds the model to a provider that it has. */
export function addModel({ agentDir }: Pick<Sandbox, "agentDir">, name: string, api: string, url: string, more = {}) {
  const models = JSON.parse(readFileSync(join(agentDir, "models.json"), "utf8"));
  const [provider, id] = name.split("/");
  const baseUrl = api === "anthropic-messages" ? url : `${url}/v1`;
  const model = {
    id,
    api,
    baseUrl,
    contextWindow: 200_000,
    cost: { input: 1, output: 5, cacheRead: 0, cacheWrite: 0 },
    ...more,
  };
  models.providers[provider] ??= { baseUrl, api, apiKey: "none", models: [] };
  models.providers[provider].models.push(model);
  writeFiles(agentDir, { "models.json": models });
}
