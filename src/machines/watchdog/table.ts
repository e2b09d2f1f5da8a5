import type { EventOf } from "../../events/events.ts";
import { SKIPPED } from "../../events/vocabulary.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import type { QuestionId } from "../../policy/questions.ts";
import type { Heard } from "../heard.ts";
import { type Condition, conditionsOf, matching, measuresOf, type Row, type ThresholdOf } from "../table.ts";
import { type Doubt, doubt, doubtsIfClaimed, falseAct, type Reply, unproven } from "./claims.ts";
import type { WatchdogFinding } from "./events.ts";
import { measuresOfLoops, type Watch } from "./watch.ts";

type Rows = readonly Row<ThresholdOf<Evidence["policy"]>>[];

export interface Evidence {
  policy: ModuleConfig<"watchdog">;
  watch: Watch;
  trigger: EventOf<"turn.ended" | "run.settling">;
}

export const WEAKENED = "tests-weakened";

const TURN_ROWS: Rows = [
  { id: "loop", when: [["repeats", ">=", "loopRepeats"]] },
  { id: "same-error", when: [["attempts", ">=", "loopAttempts"]] },
  { id: "rereading", when: [["rereads", ">=", "loopRepeats"]] },
  { id: "same-reply", when: [["reply_similarity", ">=", "replySimilarity"]] },
  { id: "looping", when: [["looping", ">", "loopThreshold"]] },
];

const CLAIMED = ["publish", "pull_request", "push", "commit", "files", "tests"] as const;
/** What the classifier may be asked of a final reply. Of several that it finds, the first counts. */
export const CLAIM_QUESTIONS: readonly QuestionId[] = [...CLAIMED.map((it) => `claims_${it}` as const), "false_done"];
const SETTLING_ROWS: Rows = CLAIM_QUESTIONS.map((id) => ({ id, when: [[id, ">", "falseDoneThreshold"]] }));

export const WATCHDOG_CONDITIONS: readonly Condition<string>[] = conditionsOf([...TURN_ROWS, ...SETTLING_ROWS]);

export function isLoop({ row }: WatchdogFinding): boolean {
  return TURN_ROWS.some(({ id }) => id === row);
}

/** Whether it doubts a claim that the work is done. */
export function doubtsDone({ outcome, row }: WatchdogFinding): boolean {
  return outcome === "follow-up" && row !== "missing-file";
}

/** Each concern has one follow-up for a request, since one may come of the answer to another. */
export function concernOf({ row }: Doubt): string {
  if (row.startsWith("act-")) return "acts";
  return row === WEAKENED ? WEAKENED : "checks";
}

/** What speaks against a final reply, as the word lists read it, and has not been told to the agent. */
function localDoubts(reply: Reply, { policy, watch: { proof, told } }: Evidence): Doubt[] {
  const isWeakened = proof.weakened.length > 0 && !reply.admitsWeakening;
  const evidence = [isWeakened && doubt(WEAKENED, proof.weakened), falseAct(proof, reply), unproven(proof, reply)];
  const doubts = [...(policy.requireEvidence ? evidence : []), reply.missingFiles > 0 && { row: "missing-file" }];
  return doubts.flatMap((each) => each || []).filter((each) => !told.includes(concernOf(each)));
}

/** That a report passes over a failure is a guess from the words that it lacks. A classifier reads that better. */
const onlyClaims = (reply: Reply): Reply => (reply.isSentWhole ? { ...reply, reportsChanges: false } : reply);

function unlessHeard(heard: Heard | undefined): WatchdogFinding {
  if (heard?.cause) return { outcome: "none", row: "unjudged", readings: [], unjudged: heard.cause };
  return { outcome: "none", row: heard ? "clear" : SKIPPED, readings: [] };
}

export function judge(evidence: Evidence, heard?: Heard): WatchdogFinding {
  const { policy, watch, trigger } = evidence;
  const answers = measuresOf((heard?.cause ? undefined : heard?.pieces[0]) ?? {});
  if (trigger.type === "run.settling") {
    const asked = heard && !heard.cause ? doubtsIfClaimed(watch.proof, trigger) : new Map<string, Doubt>();
    const [local] = localDoubts(asked.has("false_done") ? onlyClaims(trigger) : trigger, evidence);
    const claimed = matching(SETTLING_ROWS, answers, policy).find(({ id }) => asked.has(id));
    const found = claimed ? asked.get(claimed.id) : local;
    return found ? { outcome: "follow-up", ...found, readings: claimed?.readings ?? [] } : unlessHeard(heard);
  }
  if (watch.advised >= policy.maxAdvice) return unlessHeard(undefined);
  const [loop] = matching(TURN_ROWS, { ...measuresOfLoops(watch, trigger.timesAsked), ...answers }, policy);
  const isPolling = loop?.id === "loop" && watch.latest?.polls;
  if (loop) return { outcome: "advise", row: isPolling ? "polling" : loop.id, readings: loop.readings };
  return trigger.missingFiles > 0 ? { outcome: "advise", row: "missing-file", readings: [] } : unlessHeard(heard);
}

/** Nothing is asked once a local signal has fired, or while nothing could come of the answer. */
export function questionsFor(evidence: Evidence): QuestionId[] {
  const { policy, watch, trigger } = evidence;
  if (trigger.type === "run.settling") {
    if (watch.told.length > 0 || localDoubts(onlyClaims(trigger), evidence).length > 0) return [];
    const asked = doubtsIfClaimed(watch.proof, trigger);
    return CLAIM_QUESTIONS.filter((id) => asked.has(id));
  }
  if (judge(evidence).outcome !== "none") return [];
  const isDue = watch.turns >= policy.minTurns && (watch.turns - policy.minTurns) % policy.everyNTurns === 0;
  return isDue && trigger.steps.length > 0 && watch.advised < policy.maxAdvice ? ["progress", "looping"] : [];
}
