// A chat model as a classifier: one request for each question, read through the first token's log-probabilities.

import * as v from "valibot";
import type { Answers, Question } from "../events/answers.ts";
import { type Failure, isFailure } from "../events/causes.ts";
import { count } from "../events/vocabulary.ts";
import { LIMITS } from "../policy/limits.ts";
import type { Link } from "./chain.ts";
import { type Candidate, promptFor, readAnswer } from "./chat-prompt.ts";
import type { Body, Outcome, Request } from "./provider.ts";
import { type Exchanged, post } from "./retry.ts";
import type { Transport } from "./transport.ts";

interface Completion {
  candidates: Candidate[];
  /** 0 when the server does not say. */
  promptTokens: number;
}

interface Dialect {
  url(baseUrl: string): string;
  options: object;
  /** Ways to switch thinking off, from the fullest to none. A service may reject a field that it does not know. */
  noThinking: readonly object[];
  reply: v.GenericSchema<unknown, Completion>;
}

const tokens = v.nullish(count, 0);
// JSON has no minus infinity, and some servers write null for it.
const logprob = v.nullable(v.pipe(v.number(), v.maxValue(1e-3)), -9999);
const candidate = v.object({ token: v.string(), logprob });
const firstToken = v.looseTuple([v.object({ top_logprobs: v.pipe(v.array(candidate), v.nonEmpty()) })]);

/** For Ollama and OpenAI, and for llama.cpp and vLLM. */
const NO_EFFORT = { reasoning_effort: "none" };
const NO_THINKING_TEMPLATE = { chat_template_kwargs: { enable_thinking: false } };

/** By URL and model, the way to switch thinking off that it has accepted. */
const accepted = new Map<string, object>();

const DIALECTS: Readonly<Record<"ollama" | "openai-compat", Dialect>> = {
  ollama: {
    url: (base) => `${base.replace(/\/(v1|api(\/chat)?)$/, "")}/api/chat`,
    // Without `truncate`, Ollama cuts a long prompt and says nothing.
    options: { truncate: false, options: { num_predict: 1 } },
    noThinking: [{ think: false }],
    reply: v.pipe(
      v.object({ logprobs: firstToken, prompt_eval_count: tokens }),
      v.transform((reply) => ({ candidates: reply.logprobs[0].top_logprobs, promptTokens: reply.prompt_eval_count })),
    ),
  },
  "openai-compat": {
    url: (base) =>
      `${base.replace(/\/chat\/completions$/, "")}${new URL(base).pathname === "/" ? "/v1" : ""}/chat/completions`,
    options: { max_tokens: 1 },
    noThinking: [{ ...NO_EFFORT, ...NO_THINKING_TEMPLATE }, NO_EFFORT, NO_THINKING_TEMPLATE, {}],
    reply: v.pipe(
      v.object({
        choices: v.looseTuple([v.object({ logprobs: v.object({ content: firstToken }) })]),
        usage: v.nullish(v.object({ prompt_tokens: tokens }), {}),
      }),
      v.transform(({ choices, usage }) => ({
        candidates: choices[0].logprobs.content[0].top_logprobs,
        promptTokens: usage.prompt_tokens,
      })),
    ),
  },
};

const CONTEXT_STEP = 256;
const SPARSEST_CHARS_PER_TOKEN = 6;
const PADDING = " Reply with the label alone.".repeat(4);

/** A server that cuts a prompt reports a count next to its context size, or one too low for the text. */
function mayBeCut(prompt: string, promptTokens: number): boolean {
  const nearContextSize = (promptTokens + 8) % CONTEXT_STEP <= 16;
  return promptTokens > 0 && (nearContextSize || prompt.length > promptTokens * SPARSEST_CHARS_PER_TOKEN);
}

/** Never rejects. One question without an answer fails them all. */
export async function askChat(link: Link, transport: Transport, request: Request): Promise<Outcome> {
  const { kind, minLabelMass } = link;
  const { model, state, questions }: Body = JSON.parse(request.body);
  const dialect = DIALECTS[kind as keyof typeof DIALECTS];
  const url = dialect.url(link.baseUrl.replace(/\/+$/, ""));
  const usage = { inputTokens: 0, outputTokens: 0 };
  const answers: Answers = {};

  async function send(content: string): Promise<Exchanged> {
    const reading = { stream: false, logprobs: true, top_logprobs: LIMITS.chatOptions };
    const asked = { model, messages: [{ role: "user", content }], ...reading, ...dialect.options };
    const known = accepted.get(`${url} ${model}`);
    const ways = known ? [known] : [...dialect.noThinking];
    for (;;) {
      const way = ways.shift() ?? {};
      const reply = await post(transport, url, link, { ...request, body: JSON.stringify({ ...asked, ...way }) });
      if (!isFailure(reply)) accepted.set(`${url} ${model}`, way);
      const isRejected = isFailure(reply) && (reply.cause === "refused" || reply.cause === "bad-question");
      if (!isRejected || ways.length === 0) return reply;
    }
  }

  async function complete(content: string): Promise<Completion | Failure> {
    const reply = await send(content);
    if (isFailure(reply)) return reply;
    const read = v.safeParse(dialect.reply, reply.json);
    if (!read.success) return { cause: "malformed", detail: "no log-probabilities" };
    usage.inputTokens += read.output.promptTokens;
    usage.outputTokens++;
    return read.output;
  }

  async function put([id, question]: [string, Question]): Promise<Failure | undefined> {
    const prompt = promptFor(state, question);
    const completion = await complete(prompt);
    if (isFailure(completion)) return completion;
    if (kind === "openai-compat" && mayBeCut(prompt, completion.promptTokens)) {
      // This format cannot forbid a cut. A whole prompt counts more tokens when it is made longer; a cut one does not.
      const longer = await complete(prompt + PADDING);
      if (isFailure(longer)) return longer;
      if (longer.promptTokens <= completion.promptTokens)
        return { cause: "too-large", detail: "the server cut the prompt" };
    }
    const answer = readAnswer(question, completion.candidates, minLabelMass);
    if (isFailure(answer)) return answer;
    answers[id] = answer;
    return undefined;
  }

  const left = Object.entries(questions);
  if (left.some(([, { criteria = {} }]) => Object.keys(criteria).length > LIMITS.chatOptions))
    return { cause: "too-large", detail: `a chat model takes at most ${LIMITS.chatOptions} options` };
  // The first goes alone: the server then has the state in its cache for the others.
  for (let size = 1; left.length > 0; size = LIMITS.chatQuestionsAtOnce) {
    const failure = (await Promise.all(left.splice(0, size).map(put))).find((each) => each !== undefined);
    if (failure) return failure;
  }
  return { answers, model, usage };
}
