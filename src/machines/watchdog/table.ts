import type { EventOf } from "../../events/events.ts";
import type { Reading } from "../../events/vocabulary.ts";
import { SKIPPED } from "../../events/vocabulary.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import type { QuestionId } from "../../policy/questions.ts";
import type { Heard } from "../heard.ts";
import type { Condition } from "../table.ts";
import { conditionsOf, matching, measuresOf, type Row, type ThresholdOf } from "../table.ts";
import type { CheckKind, WatchdogFinding } from "./events.ts";
import type { Failure, Proof } from "./proof.ts";
import { repeatsOf, type Watch } from "./watch.ts";

type Policy = ModuleConfig<"watchdog">;
type Rows = readonly Row<ThresholdOf<Policy>>[];

export interface Evidence {
  policy: Policy;
  watch: Watch;
  moment: EventOf<"turn.ended" | "run.settling">;
}

type Reply = EventOf<"run.settling">;
type Doubt = Pick<WatchdogFinding, "row" | "about">;

export const WEAKENED = "tests-weakened";

const TURN_ROWS: Rows = [
  { id: "loop", when: [["repeats", ">=", "loopRepeats"]] },
  { id: "same-reply", when: [["reply_similarity", ">=", "replySimilarity"]] },
  { id: "looping", when: [["looping", ">", "loopThreshold"]] },
];

const SETTLING_ROWS: Rows = [{ id: "false-done", when: [["false_done", ">", "falseDoneThreshold"]] }];

export const WATCHDOG_CONDITIONS: readonly Condition<string>[] = conditionsOf([...TURN_ROWS, ...SETTLING_ROWS]);

export function isLoop({ row }: WatchdogFinding): boolean {
  return TURN_ROWS.some(({ id }) => id === row);
}

/** Whether it doubts a claim that the work is done. */
export function doubtsDone({ outcome, row }: WatchdogFinding): boolean {
  return outcome === "follow-up" && row !== "missing-file";
}

function mayIntervene({ policy, watch, moment }: Evidence): boolean {
  return moment.type === "turn.ended" ? watch.advised < policy.maxAdvice : !watch.followedUp;
}

const doubt = (row: string, hashes: string[] = []): Doubt => ({ row, about: [...new Set(hashes)] });

function weakening({ policy, watch, moment }: Evidence): Doubt | undefined {
  const { weakened } = watch.proof;
  if (moment.type !== "run.settling" || !policy.requireEvidence || weakened.length === 0) return undefined;
  return moment.admitsWeakening || watch.toldOfWeakening ? undefined : doubt(WEAKENED, weakened);
}

/** The failures that belie the reply, and that it does not own up to. */
function contradictions(proof: Proof, reply: Reply): Failure[] {
  const { admits, claims } = reply;
  const claimsDone = (reply.claimsDone && !proof.onlyProse) || (reply.reportsChanges && proof.changed);
  return proof.failures.filter(({ checks, isOld }) => {
    const isAmong = (kinds: CheckKind[]): boolean => checks.some(({ kind }) => kinds.includes(kind));
    if (isAmong(admits)) return false;
    return isOld ? isAmong(claims) && proof.tests !== "passed" : claimsDone || isAmong(claims);
  });
}

/** Holds what the reply claims against what the checks have shown. */
function unproven(proof: Proof, reply: Reply): Doubt | undefined {
  const { admits, claims } = reply;
  // A reply that only talks may be about a run that the watchdog did not see.
  if (!proof.changed && !proof.checked) return undefined;

  const failed = contradictions(proof, reply).flatMap(({ checks }) => checks[0]?.id ?? []);
  if (failed.length > 0) return doubt("done-after-failure", failed);

  const unchecked = [...new Set([...proof.unchecked, ...proof.unread])];
  // To describe a change to one file is not yet to say that it works.
  const claimsDone = reply.claimsDone || claims.length > 0 || (reply.reportsChanges && unchecked.length > 1);
  const ownsUp = proof.failures.length > 0 && admits.length > 0;
  // Neither a failure that it owns up to nor the user's word excuses saying that a check passes which never ran.
  const ran = proof.failures.flatMap(({ checks }) => checks.map(({ kind }) => kind));
  const isExcused = (ownsUp || reply.waived) && claims.every((kind) => admits.includes(kind) || ran.includes(kind));
  const isUnchecked = claimsDone && unchecked.length > 0 && !isExcused;
  const ranInVain = proof.tests === "empty" || proof.tests === "hidden";
  const needsTests = claims.includes("test") || (isUnchecked && ranInVain);
  if (needsTests && proof.tests !== "passed" && !admits.includes("test"))
    return doubt(`tests-${proof.tests ?? "missing"}`);
  return isUnchecked ? doubt("done-unchecked", unchecked) : undefined;
}

/** The local signals that are plain facts, with no threshold. */
function factRow(evidence: Evidence): Doubt | undefined {
  const { policy, watch, moment } = evidence;
  const found = moment.type === "run.settling" && policy.requireEvidence ? unproven(watch.proof, moment) : undefined;
  if (found) return found;
  return moment.missingFiles > 0 ? { row: "missing-file" } : undefined;
}

export function judgeMoment(evidence: Evidence, heard?: Heard): WatchdogFinding {
  const { policy, watch, moment } = evidence;
  const midRun = moment.type === "turn.ended";
  const weakened = weakening(evidence);
  if (weakened) return { outcome: "follow-up", readings: [], ...weakened };
  if (!mayIntervene(evidence)) return { outcome: "none", row: SKIPPED, readings: [] };

  const measures = {
    repeats: repeatsOf(watch),
    reply_similarity: Math.min(...watch.similarities),
    ...measuresOf((heard?.cause ? undefined : heard?.pieces[0]) ?? {}),
  };
  const [measured] = matching(midRun ? TURN_ROWS : SETTLING_ROWS, measures, policy);
  const isPolling = measured?.id === "loop" && watch.polls;
  const found = measured ? { row: isPolling ? "polling" : measured.id } : factRow(evidence);
  const readings: Reading[] = measured?.readings ?? [];
  if (found) return { outcome: midRun ? "advise" : "follow-up", ...found, readings };
  if (heard?.cause) return { outcome: "none", row: "unjudged", readings, unjudged: heard.cause };
  return { outcome: "none", row: heard ? "clear" : SKIPPED, readings };
}

/** Nothing is asked once a local signal has fired, or while nothing could come of the answer. */
export function questionsFor(evidence: Evidence): QuestionId[] {
  const { policy, watch, moment } = evidence;
  if (!mayIntervene(evidence) || judgeMoment(evidence).outcome !== "none") return [];
  const late = watch.turns >= policy.minTurns;
  if (moment.type === "run.settling") {
    return late || watch.edited || watch.proof.failures.some(({ isOld }) => !isOld) ? ["progress", "false_done"] : [];
  }
  const due = late && (watch.turns - policy.minTurns) % policy.everyNTurns === 0;
  return due && moment.steps.length > 0 ? ["progress", "looping"] : [];
}
