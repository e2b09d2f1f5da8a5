import { questionsNamed } from "../../classifier/questions.ts";
import { type Purpose, type Served, serves } from "../../classifier/uses.ts";
import { findEffect } from "../../events/effects.ts";
import type { Use } from "../../events/modules.ts";
import type { Decision } from "../../events/steps.ts";
import type { Config } from "../../policy/config.ts";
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

function purposeOf({ opening, verdict }: Decision, questions: string[] | undefined, { modules }: Config): Purpose {
  const isLocalOutput = opening.type === "result.seen" && !opening.external && modules.shield.scope === "auto";
  const tool = "tool" in opening ? opening.tool : undefined;
  return { use: verdict.module as Use, live: false, questions: questions ?? [], tool, isLocalOutput };
}

/** What a provider would have been sent for this case. It errs high: it knows of no cache and no shared request. */
export function estimateAsking(
  decision: Decision,
  config: Config,
  provider: Served = {},
): { requests: number; inputTokens: number } {
  const { opening, steps } = decision;
  const effects = steps.flatMap((step) => step.effects);
  const questions = findEffect(effects, "classify")?.questions;
  const weighed = findEffect(effects, "weigh")?.outputs.length ?? 0;
  const outputChars = opening.type === "result.seen" ? opening.chars : weighed * LIMITS.trimPieceChars;
  const requests = questions ? Math.max(1, Math.ceil(outputChars / LIMITS.trimPieceChars)) : weighed;
  if (requests === 0 || !serves(provider, purposeOf(decision, questions, config)))
    return { requests: 0, inputTokens: 0 };
  const overhead = STATE_CHARS + charsOf(questions ?? ["relevance"]);
  return { requests, inputTokens: Math.ceil((outputChars + requests * overhead) / LIMITS.charsPerToken) };
}
