import { questionsNamed } from "../../classifier/questions.ts";
import { findEffect } from "../../events/effects.ts";
import type { Decision } from "../../events/steps.ts";
import { LIMITS } from "../../policy/limits.ts";

/** About what a state holds beside a tool's output: the setting, the user's request, a command. */
const STATE_CHARS = 1500;

/** By the names of some questions, the size of their text. */
const questionChars = new Map<string, number>();

function charsOf(questions: readonly string[]): number {
  const chars = questionChars.get(String(questions)) ?? JSON.stringify(questionsNamed(questions)).length;
  questionChars.set(String(questions), chars);
  return chars;
}

/** What a provider would have been sent for this case. It errs high: it knows of no cache and no shared request. */
export function estimateAsking({ opening, steps }: Decision): { requests: number; inputTokens: number } {
  const effects = steps.flatMap((step) => step.effects);
  const questions = findEffect(effects, "classify")?.questions;
  const weighed = findEffect(effects, "weigh")?.outputs.length ?? 0;
  const outputChars = opening.type === "result.seen" ? opening.chars : weighed * LIMITS.trimPieceChars;
  const requests = questions ? Math.max(1, Math.ceil(outputChars / LIMITS.trimPieceChars)) : weighed;
  if (requests === 0) return { requests, inputTokens: 0 };
  const overhead = STATE_CHARS + charsOf(questions ?? ["relevance"]);
  return { requests, inputTokens: Math.ceil((outputChars + requests * overhead) / LIMITS.charsPerToken) };
}
