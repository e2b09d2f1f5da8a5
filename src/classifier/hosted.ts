// A decision model in Pi's registry. Pi's client checks no ranges, so its answers are validated like any others.

import type { Question } from "../events/answers.ts";
import { isFailure } from "../events/causes.ts";
import type { HostClassifier, HostQuestion, HostResponse, HostResult } from "../host/host.ts";
import { isRecord } from "../policy/layers.ts";
import type { Body, Outcome, Request } from "./provider.ts";
import { exchange } from "./retry.ts";
import { validateReply } from "./validate.ts";

function hostQuestion(question: Question): HostQuestion {
  if (question.type !== "noul") return question;
  return {
    type: "bool",
    instructions: question.instructions,
    criteria: question.criteria ?? { true: "Yes", false: "No" },
  };
}

function inOurFormat({ model, answers, usage }: HostResult): unknown {
  const translated = Object.entries(answers).map(([id, answer]) => [
    id,
    answer.type === "bool" ? { type: "noul", noul: answer.probability } : { probabilities: {}, ...answer },
  ]);
  const tokens = { input_tokens: usage?.input, output_tokens: usage?.output };
  return { model, answers: Object.fromEntries(translated), usage: tokens };
}

/** Never rejects. */
export async function askHosted(classifier: HostClassifier, request: Request): Promise<Outcome> {
  const { state, questions }: Body = JSON.parse(request.body);
  const asked = Object.fromEntries(Object.entries(questions).map(([id, question]) => [id, hostQuestion(question)]));
  let last: HostResponse | undefined;
  // Pi drops the status, the answering version and a score's distribution. They are read as they go by.
  const watching: typeof fetch = async (url, init) => {
    const response = await fetch(url, { ...init, redirect: "manual" });
    const json = await response
      .clone()
      .json()
      .catch(() => {});
    last = { status: response.status, headers: Object.fromEntries(response.headers), json };
    return response;
  };
  const outcome = await exchange(async () => {
    last = undefined;
    const result = await classifier.classify({ state, questions: asked }, { signal: request.signal, fetch: watching });
    const seen = last as HostResponse | undefined;
    const hasFailed = result.stopReason !== "stop";
    if (hasFailed && !seen) throw new Error("no reply");
    if (hasFailed && seen && seen.status !== 200) return seen;
    return { status: 200, headers: {}, json: result };
  }, request);
  if (isFailure(outcome)) return outcome;

  const result = outcome.json as HostResult;
  const raw = last?.json;
  const native = isRecord(raw) && isRecord(raw.answers) && typeof raw.model === "string";
  if (!native && result.stopReason !== "stop") return { cause: "malformed", detail: "Pi rejected it" };
  const reply = native
    ? validateReply(raw, request.questions)
    : validateReply(inOurFormat(result), request.questions, true);
  const costUsd = result.usage?.cost.total;
  return costUsd && !isFailure(reply) ? { ...reply, costUsd } : reply;
}
