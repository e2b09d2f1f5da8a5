import type { Decision } from "../events/steps.ts";
import type { Verdict } from "../events/vocabulary.ts";
import { moduleOf } from "../modules/index.ts";
import { actionsOf, describe, wasDropped } from "../modules/verdicts.ts";

/** The row of a case whose module is switched off. */
export const OFF: "off" = "off";

/** What comes of a case that no machine sees. */
export function switchedOff(decision: Decision): Decision {
  const { name, untouched } = moduleOf(decision.verdict);
  const verdict = { module: name, live: false, row: OFF, readings: [], ...untouched } as Verdict;
  return { id: decision.id, opening: decision.opening, steps: [], verdict };
}

function signatureOf(verdict: Verdict): string {
  const actions = actionsOf(verdict);
  // What the user chose in a dialog is no decision of ours. What happens with nobody to ask is.
  const runsUnasked = describe(verdict).unasked === "runs";
  if (actions.length === 0) return verdict.unjudged ? "unjudged" : "left alone";
  return JSON.stringify([actions, verdict.live, runsUnasked]);
}

/**
 * Whether something else is done: another outcome, other masks, advice or model, or the same done live and not in
 * shadow. The same outcome by another row is no change, and neither is an undetermined case.
 */
export function hasChanged(before: Decision, after: Decision | undefined): boolean {
  if (!after || wasDropped(before.verdict)) return false;
  if (after.verdict.row === OFF) return actionsOf(before.verdict).length > 0;
  return signatureOf(before.verdict) !== signatureOf(after.verdict);
}
