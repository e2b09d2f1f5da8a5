import { questionsNamed } from "../../classifier/questions.ts";
import { type Served, serves } from "../../classifier/uses.ts";
import { findEffect } from "../../events/effects.ts";
import type { Use } from "../../events/modules.ts";
import type { Decision } from "../../events/steps.ts";
import type { Config } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";

/** About what a state holds beside a tool's output: the setting, the user's request, a command. */
const STATE_CHARS = 1500;

type Estimate = Record<"requests" | "inputTokens", number>;

/** What a provider would have been sent for this case. It errs high: it knows of no cache and no shared request. */
export function estimateAsking(decision: Decision, { modules }: Config, provider: Served): Estimate {
  const { opening, steps, verdict } = decision;
  const effects = steps.flatMap((step) => step.effects);
  const questions = findEffect(effects, "classify")?.questions;
  const weighed = findEffect(effects, "weigh")?.outputs.length ?? 0;
  const outputChars = opening.type === "result.seen" ? opening.chars : weighed * LIMITS.trimPieceChars;
  const requests = questions ? Math.max(1, Math.ceil(outputChars / LIMITS.trimPieceChars)) : weighed;
  const purpose = {
    use: verdict.module as Use,
    live: false,
    questions: questions ?? [],
    tool: "tool" in opening ? opening.tool : undefined,
    isLocalOutput: opening.type === "result.seen" && !opening.external && modules.shield.scope === "auto",
  };
  if (requests === 0 || !serves(provider, purpose)) return { requests: 0, inputTokens: 0 };
  const overhead = STATE_CHARS + JSON.stringify(questionsNamed(questions ?? ["relevance"])).length;
  return { requests, inputTokens: Math.ceil((outputChars + requests * overhead) / LIMITS.charsPerToken) };
}
