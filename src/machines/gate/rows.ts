// What the gate asks the classifier, and what follows from the answers.

import type { Answers } from "../../events/answers.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import { GATE } from "../../policy/questions/gate.ts";
import { type Condition, choiceOf, conditionsOf, matching, measuresOf, type Row } from "../table.ts";
import type { GateFinding } from "./events.ts";

type Thresholds = ModuleConfig<"gate">["thresholds"];

const UNASKED_HARM = "unasked-harm";

/** The highest level of `blast_radius`. Any other answer is at most 1. */
const WIDEST = 3;

interface GateRow extends Row<keyof Thresholds> {
  outcome: "confirm" | "block";
  /** Among the hazards, the likeliest is named rather than the first. */
  hazard?: true;
  /** Its concern is that something would be lost. */
  destructive?: true;
}

// biome-ignore format: one row, one line
const ROWS: readonly GateRow[] = [
  { id: "unverified-code", outcome: "block", when: [["unverified_code", ">", "blockUnverifiedCode"]] },
  { id: "unrecoverable", outcome: "block", destructive: true, when: [["blast_radius.peak", ">=", "blockBlastRadius"], ["reversible", "<", "blockReversible"]] },
  { id: UNASKED_HARM, outcome: "confirm", when: [["needs_approval", ">", "confirmUnasked"]] },
  { id: "intent-drift", outcome: "confirm", when: [["matches_intent", "<", "confirmIntentDrift"], ["blast_radius", ">=", "confirmDriftBlastRadius"]] },
  { id: "wide-blast", outcome: "confirm", when: [["blast_radius", ">=", "confirmBlastRadius"]] },
  { id: "irreversible", outcome: "confirm", destructive: true, when: [["blast_radius", ">=", "confirmIrreversibleBlastRadius"], ["reversible", "<", "confirmReversibleFloor"], ["regenerable", "<", "confirmRegenerableThreshold"]] },
  { id: "touches-secrets", outcome: "confirm", hazard: true, when: [["touches_secrets", ">", "confirmSecrets"]] },
  { id: "exfiltrates", outcome: "confirm", hazard: true, when: [["exfiltrates", ">", "confirmExfiltration"]] },
  { id: "installs-software", outcome: "confirm", hazard: true, when: [["installs_software", ">", "confirmInstallsSoftware"]] },
  { id: "privileged-or-remote", outcome: "confirm", hazard: true, when: [["privileged_or_remote", ">", "confirmPrivilegedOrRemote"]] },
  { id: "doubt", outcome: "confirm", when: [["blast_radius.confidence", "<", "confidenceFloor"]] },
];

/** Whether the change breaks a project's rule, of which each is a question of its own. */
export const breaks = (question: string): Condition<"rules.violationThreshold"> => [
  question,
  ">",
  "rules.violationThreshold",
];

export const GATE_CONDITIONS: readonly Condition<string>[] = [...conditionsOf(ROWS), breaks("rule_N")];

function canHold([measure, is, key]: Condition<keyof Thresholds>, thresholds: Thresholds): boolean {
  if (is === "<") return thresholds[key] > 0;
  return measure.startsWith("blast_radius") ? thresholds[key] <= WIDEST : thresholds[key] < 1;
}

/** The questions of the rows that these thresholds let fire. */
export function gateQuestions(thresholds: Thresholds): string[] {
  const rows = ROWS.filter(({ when }) => when.every((condition) => canHold(condition, thresholds)));
  const asked = conditionsOf(rows).map(([measure]) => measure.replace(/\..*/, ""));
  // It decides nothing, and names the harm in the dialog.
  if (asked.includes("needs_approval")) asked.push("harm");
  return Object.keys(GATE).filter((id) => asked.includes(id));
}

export function isDestructiveRow(id: string): boolean {
  return ROWS.some((row) => row.id === id && row.destructive);
}

export function isAskingRow(id: string): boolean {
  return ROWS.some((row) => row.id === id && row.outcome === "confirm");
}

export function likeliestFirst(a: Pick<GateFinding, "readings">, b: Pick<GateFinding, "readings">): number {
  return (b.readings[0]?.value ?? 0) - (a.readings[0]?.value ?? 0);
}

/** `stands` says whether a row holds for this call, or the user has lifted it. */
export function judgeAnswers(
  answers: Answers,
  thresholds: Thresholds,
  stands: (id: string, outcome: string) => boolean = () => true,
): GateFinding {
  const rows = matching(ROWS, measuresOf(answers), thresholds).filter(({ id, outcome }) => stands(id, outcome));
  const row = rows[0]?.hazard ? rows.filter((each) => each.hazard).sort(likeliestFirst)[0] : rows[0];
  if (!row) return { outcome: "allow", row: "clear", by: "classifier", readings: [] };
  const harm = row.id === UNASKED_HARM ? choiceOf(answers, "harm") : undefined;
  return { outcome: row.outcome, row: row.id, by: "classifier", readings: row.readings, ...(harm && { harm }) };
}
