// How a question is put to a chat model, and how its first token is read as an answer.

import type { Answer, Question } from "../events/answers.ts";
import type { Failure } from "../events/causes.ts";
import { CHAT_INSTRUCTIONS } from "../policy/questions.ts";
import { answerFrom, sum } from "./distribution.ts";
import type { Body } from "./provider.ts";

export interface Candidate {
  token: string;
  logprob: number;
}

/** Each label is one token in every common vocabulary. */
function optionsOf(question: Question): [label: string, meaning: string][] {
  if (question.type === "score") return question.criteria.map((meaning, level) => [String(level), meaning]);
  if (question.type === "noul")
    return [
      ["Yes", question.criteria?.true ?? "It is so."],
      ["No", question.criteria?.false ?? "It is not so."],
    ];
  return Object.entries(question.criteria).map(([name, meaning], at) => [
    String.fromCharCode("A".charCodeAt(0) + at),
    `${name}: ${meaning}`,
  ]);
}

/** The state comes first, so that a server can reuse its work for the next question. */
export function promptFor(state: Body["state"], question: Question): string {
  const options = optionsOf(question);
  return [
    CHAT_INSTRUCTIONS,
    `State:\n${JSON.stringify(state)}`,
    `Question: ${question.instructions}`,
    options.map(([label, meaning]) => `${label} = ${meaning}`).join("\n"),
    `Reply with one of: ${options.map(([label]) => label).join(", ")}`,
  ].join("\n\n");
}

/** Variants in letter case and spacing add up. A label outside the reported candidates counts as 0. */
export function readAnswer(question: Question, candidates: readonly Candidate[], minMass: number): Answer | Failure {
  const weights = optionsOf(question).map(([label]) => {
    const variants = candidates.filter(({ token }) => token.trim().toLowerCase() === label.toLowerCase());
    return sum(variants.map(({ logprob }) => Math.exp(logprob)));
  });
  const mass = sum(weights);
  if (mass > 0 && mass >= minMass) return answerFrom(question, weights);
  const thinks = /^\s*<\|?think/.test(candidates[0]?.token ?? "") ? ", and thinks first: use an instruct model" : "";
  // One input can bring this about, so it must not count toward pausing the provider.
  return { cause: "refused", detail: `the model put only ${Math.round(mass * 100)}% on the labels${thinks}` };
}
