// System One's own formulas, so that a confidence means the same whoever answered.
import type { Answer, Question } from "../events/answers.ts";

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
const tidy = (value: number): number => Math.round(Math.max(0, value) * 1e4) / 1e4;

function choiceConfidence(p: readonly number[]): number {
  return p.length > 1 ? tidy((p.length * Math.max(...p) - 1) / (p.length - 1)) : 1;
}

function scoreConfidence(p: readonly number[]): number {
  const likeliest = p.indexOf(Math.max(...p));
  const evenSpread = sum(p.map((_, level) => Math.abs(level - (p.length - 1) / 2))) / p.length;
  const spread = sum(p.map((value, level) => value * Math.abs(level - likeliest)));
  return p.length > 1 ? tidy(1 - spread / evenSpread) : 1;
}

/** Other hosts have formulas of their own, such as Ollama's entropy. */
export function withOurConfidence(answer: Answer): Answer {
  if (answer.type === "noul") return answer;
  const p = Object.values(answer.probabilities);
  if (p.length === 0) return answer;
  return { ...answer, confidence: answer.type === "choice" ? choiceConfidence(p) : scoreConfidence(p) };
}

/** The answer that follows from a weight for each option, in the question's order. A noul's are yes and no. */
export function answerFrom(question: Question, weights: readonly number[]): Answer {
  const exact = weights.map((weight) => weight / sum(weights));
  const p = exact.map(tidy);
  if (question.type === "noul") return { type: "noul", noul: p[0] as number };
  const options = Object.keys(question.criteria);
  const probabilities = Object.fromEntries(options.map((option, at) => [option, p[at] as number]));
  if (question.type === "choice") {
    const choice = options[p.indexOf(Math.max(...p))] as string;
    return { type: "choice", choice, confidence: choiceConfidence(p), probabilities };
  }
  const score = tidy(sum(exact.map((value, level) => value * level)));
  return { type: "score", score, confidence: scoreConfidence(p), probabilities };
}
