import type { EventOf } from "../../events/events.ts";
import type { Reading } from "../../events/vocabulary.ts";
import { SKIPPED } from "../../events/vocabulary.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import type { QuestionId } from "../../policy/questions.ts";
import type { Heard } from "../heard.ts";
import type { Condition } from "../table.ts";
import { conditionsOf, matching, measuresOf, type Row, type ThresholdOf } from "../table.ts";
import type { WatchdogFinding } from "./events.ts";
import { repeatsOf, type Watch } from "./watch.ts";

type Policy = ModuleConfig<"watchdog">;
type Rows = readonly Row<ThresholdOf<Policy>>[];

export interface Evidence {
  policy: Policy;
  watch: Watch;
  moment: EventOf<"turn.ended" | "run.settling">;
}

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

/** The local signals that are plain facts, with no threshold. */
function factRow({ policy, watch, moment }: Evidence): string | undefined {
  if (moment.type === "run.settling" && moment.claimsDone && policy.requireEvidence) {
    if (watch.lastCheckFailed) return "done-after-failure";
    if (watch.unchecked || watch.unread.length > 0) return "done-unchecked";
  }
  return moment.missingFiles > 0 ? "missing-file" : undefined;
}

export function judgeMoment(evidence: Evidence, heard?: Heard): WatchdogFinding {
  const { policy, watch, moment } = evidence;
  const midRun = moment.type === "turn.ended";
  if (!mayIntervene(evidence)) return { outcome: "none", row: SKIPPED, readings: [] };

  const measures = {
    repeats: repeatsOf(watch),
    reply_similarity: Math.min(...watch.similarities),
    ...measuresOf((heard?.cause ? undefined : heard?.pieces[0]) ?? {}),
  };
  const [measured] = matching(midRun ? TURN_ROWS : SETTLING_ROWS, measures, policy);
  const row = measured?.id ?? factRow(evidence);
  const readings: Reading[] = measured?.readings ?? [];
  if (row) return { outcome: midRun ? "advise" : "follow-up", row, readings };
  if (heard?.cause) return { outcome: "none", row: "unjudged", readings, unjudged: heard.cause };
  return { outcome: "none", row: heard ? "clear" : SKIPPED, readings };
}

/** Nothing is asked once a local signal has fired, or while nothing could come of the answer. */
export function questionsFor(evidence: Evidence): QuestionId[] {
  const { policy, watch, moment } = evidence;
  if (!mayIntervene(evidence) || judgeMoment(evidence).outcome !== "none") return [];
  const late = watch.turns >= policy.minTurns;
  if (moment.type === "run.settling") {
    return late || watch.edited || watch.lastCheckFailed ? ["progress", "false_done"] : [];
  }
  const due = late && (watch.turns - policy.minTurns) % policy.everyNTurns === 0;
  return due && moment.steps.length > 0 ? ["progress", "looping"] : [];
}
