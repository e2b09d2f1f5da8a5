// A chat model in Pi's registry as a classifier: one request for all the questions, with no log-probabilities.
import { type Failure, isFailure } from "../events/causes.ts";
import type { ChatResult, HostChat } from "../host/host.ts";
import { LIMITS } from "../policy/limits.ts";
import { jsonPromptFor, readJsonReply } from "./json-prompt.ts";
import type { Body, Outcome, Request } from "./provider.ts";
import { exchange } from "./retry.ts";

/** No server has a smaller context, so a lower count is no sign of a cut. */
const SMALLEST_CONTEXT_TOKENS = 1000;

/** A local server may cut a prompt to its context and say nothing. No word takes less than a token. */
function wasCut(prompt: string, { inputTokens }: ChatResult["usage"]): boolean {
  return inputTokens >= SMALLEST_CONTEXT_TOKENS && inputTokens < (prompt.match(/[a-z]+/gi)?.length ?? 0) / 2;
}

function faultOf({ ending, usage }: ChatResult, prompt: string): Failure | undefined {
  if (ending === "cut") return { cause: "refused", detail: "its reply was cut off" };
  if (ending === "declined") return { cause: "refused", detail: "it declined to answer" };
  return wasCut(prompt, usage) ? { cause: "too-large", detail: "the server cut the prompt" } : undefined;
}

/** Never rejects. A reply that is no answer has been paid for all the same, and says what it cost. */
export async function askHostedChat(chat: HostChat, request: Request): Promise<Outcome> {
  const body: Body = JSON.parse(request.body);
  const prompt = jsonPromptFor(body);
  const whole = prompt.system + prompt.user;
  const replyTokens = LIMITS.chatReplyTokens + LIMITS.chatAnswerTokens * Object.keys(body.questions).length;
  if (whole.length / LIMITS.charsPerToken + replyTokens > chat.contextTokens)
    return { cause: "too-large", detail: "it is past the model's context" };

  const exchanged = await exchange(() => chat.complete(prompt, { signal: request.signal, replyTokens }), request);
  if (isFailure(exchanged)) return exchanged;
  const result = exchanged.json as ChatResult;
  const read = faultOf(result, whole) ?? readJsonReply(result.text, request.questions);
  const paid = { model: body.model, usage: result.usage, ...(result.costUsd > 0 && { costUsd: result.costUsd }) };
  return isFailure(read) ? { ...read, paid } : { ...read, ...paid };
}
