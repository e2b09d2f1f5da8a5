import type { ModuleName } from "../events/modules.ts";
import type { Decision } from "../events/steps.ts";
import type { Verdict } from "../events/verdicts.ts";

/** The row of a case whose module is switched off. */
export const OFF: "off" = "off";

const UNTOUCHED = {
  router: { outcome: "keep", readOnly: false, clarify: false },
  gate: { outcome: "allow", by: "local", runs: true },
  shield: { outcome: "pass", masks: [], warnings: [] },
  prune: { outcome: "keep", savedChars: 0 },
  watchdog: { outcome: "none" },
} satisfies Record<ModuleName, Partial<Verdict>>;

/** What comes of a case that no machine sees. */
export function switchedOff({ id, opening, verdict: { module } }: Decision): Decision {
  const verdict = { module, live: false, row: OFF, readings: [], ...UNTOUCHED[module] } as Verdict;
  return { id, opening, steps: [], verdict };
}

/** All that a verdict does, or in shadow would do. Empty when it leaves its subject alone. */
export function actionsOf(verdict: Verdict): string[] {
  const actions: (string | false | undefined)[] = [
    verdict.outcome !== UNTOUCHED[verdict.module].outcome && verdict.outcome,
  ];
  if (verdict.module === "shield") actions.push(...verdict.masks.toSorted(), ...verdict.warnings.toSorted());
  if (verdict.module === "prune")
    actions.push(verdict.advice, verdict.savedChars !== 0 && `${verdict.savedChars} characters`);
  if (verdict.module === "router") {
    const { model, thinking, readOnly, clarify, skill, domain } = verdict;
    actions.push(model, thinking, readOnly && "read-only", clarify && "clarify", skill, domain);
  }
  return actions.filter((action) => typeof action === "string");
}

function signatureOf(verdict: Verdict): string {
  const actions = actionsOf(verdict);
  // What the user chose in a dialog is no decision of ours. What happens with nobody to ask is.
  const unasked = verdict.module === "gate" && verdict.choice === "no-ui" && verdict.runs;
  return JSON.stringify(actions.length > 0 ? [actions, verdict.live, unasked] : verdict.unjudged !== undefined);
}

/**
 * Whether something else is done: another outcome, other masks, advice or model, or the same done live and not in
 * shadow. The same outcome by another row is no change, and neither is an undetermined case.
 */
export function hasChanged(before: Decision, after: Decision | undefined): boolean {
  if (!after || (before.verdict.module === "gate" && before.verdict.dropped)) return false;
  if (after.verdict.row === OFF) return actionsOf(before.verdict).length > 0;
  return signatureOf(before.verdict) !== signatureOf(after.verdict);
}
