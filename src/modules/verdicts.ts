// What holds of any module's verdict.

import { CAUSES } from "../events/causes.ts";
import type { Decision } from "../events/steps.ts";
import { SKIPPED, type Verdict } from "../events/vocabulary.ts";
import { deciderOf, moduleOf } from "./index.ts";
import type { Description, Phrase } from "./module.ts";

const said = (phrases: readonly Phrase[] = []): string[] => phrases.filter((phrase) => typeof phrase === "string");

/** Whether its outcome changes anything, or in shadow would. */
export function acts(verdict: Verdict): boolean {
  return verdict.outcome !== moduleOf(verdict).untouched.outcome;
}

/** Whether it was opened ahead of a call that never came. */
export function wasDropped(verdict: Verdict): boolean {
  return "dropped" in verdict && verdict.dropped === true;
}

/** Whether a case had anything to judge. */
export function isJudgment({ verdict }: Decision): boolean {
  return verdict.row !== SKIPPED && !wasDropped(verdict);
}

export function describe(verdict: Verdict): Description {
  return moduleOf(verdict).describe?.(verdict) ?? {};
}

/** All that a verdict does, or in shadow would do. Empty when it leaves its subject alone. */
export function actionsOf(verdict: Verdict): string[] {
  const { actions = [] } = describe(verdict);
  return said([acts(verdict) && verdict.outcome, ...actions]);
}

/** A case that had no answer and led to nothing is called unjudged, never allowed or passed. */
export function outcomeOf(verdict: Verdict): string {
  if (verdict.unjudged && !acts(verdict)) return "unjudged";
  const outcome = describe(verdict).outcome || verdict.outcome;
  return verdict.live || !acts(verdict) ? outcome : `would ${outcome}`;
}

export function remarksOn(verdict: Verdict): string[] {
  return said([verdict.unjudged && `no answer: ${CAUSES[verdict.unjudged]}`, ...(describe(verdict).remarks ?? [])]);
}

/** One word for what a case is about. */
export function subjectOf(decision: Decision): string {
  const { opening } = decision;
  return deciderOf(decision).subject?.(opening) ?? ("tool" in opening ? opening.tool : opening.type);
}
