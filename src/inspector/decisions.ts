import { isTask } from "../events/effects.ts";
import { type Decision, openedAt } from "../events/steps.ts";
import type { Verdict } from "../events/vocabulary.ts";
import { SKIPPED } from "../events/vocabulary.ts";
import { machineOf } from "../machines/index.ts";
import type { Fact } from "../modules/module.ts";
import { acts, isJudgment, outcomeOf, subjectOf } from "../modules/verdicts.ts";
import { factsOf } from "../reports/decisions.ts";
import type { RecordedDecision } from "../runtime/recorded.ts";
import { activeIn } from "./charts.ts";
import { type Gauge, gaugesOf } from "./gauges.ts";
import type { Move, Paths } from "./paths.ts";

/** A line of the timeline. */
export interface Row {
  id: number;
  at: number;
  module: string;
  /** The tool, or what else was judged. */
  subject: string;
  /** The verdict in one word, for the filter, and in the words of the reports. */
  verdict: string;
  words: string;
  tone: "quiet" | "acts" | "asks" | "stops" | "unjudged";
  row: string;
}

export interface Detail extends Row {
  machine: string | undefined;
  live: boolean;
  facts: Fact[];
  gauges: Gauge[];
  /** Each wait between two events, named by the task that was waited for. */
  waits: { task: string; ms: number }[];
  moves: Move[];
  /** The state that it ended in. */
  ending: string | undefined;
}

const TONES: Readonly<Record<string, Row["tone"]>> = {
  unjudged: "unjudged",
  confirm: "asks",
  warn: "asks",
  steer: "stops",
  block: "stops",
  withhold: "stops",
};

export function wordsFor(verdict: Verdict): Pick<Row, "verdict" | "words" | "tone"> {
  const words = outcomeOf(verdict);
  const word = words === "unjudged" ? words : verdict.outcome;
  return { verdict: word, words, tone: TONES[word] ?? (acts(verdict) ? "acts" : "quiet") };
}

export function rowOf(decision: Decision): Row {
  const { id, verdict } = decision;
  return {
    id,
    at: openedAt(decision),
    module: verdict.module,
    subject: subjectOf(decision),
    ...(isJudgment(decision) ? wordsFor(verdict) : { verdict: SKIPPED, words: SKIPPED, tone: "quiet" }),
    row: verdict.row,
  };
}

export async function detailOf(decision: RecordedDecision, paths: Paths): Promise<Detail> {
  const { steps, verdict } = decision;
  const waits = steps.flatMap(({ at, effects }, index) => {
    const [task, next] = [effects.find(isTask), steps[index + 1]];
    return task && next ? [{ task: task.type, ms: Math.max(0, next.at - at) }] : [];
  });
  return {
    ...rowOf(decision),
    machine: machineOf(steps[0]?.actor ?? "")?.name,
    live: verdict.live,
    facts: factsOf(decision),
    gauges: gaugesOf(decision),
    waits,
    moves: await paths.of(steps),
    ending: activeIn(steps.at(-1)?.state).at(-1),
  };
}
