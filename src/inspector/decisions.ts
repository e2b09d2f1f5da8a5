import { findEffect, isTask } from "../events/effects.ts";
import { type Decision, eventOf, openedAt } from "../events/steps.ts";
import type { Verdict } from "../events/vocabulary.ts";
import { SKIPPED } from "../events/vocabulary.ts";
import { machineOf } from "../machines/index.ts";
import type { Fact } from "../modules/module.ts";
import { acts, isJudgment, outcomeOf, subjectOf, wasDropped } from "../modules/verdicts.ts";
import { FATES, factsOf } from "../reports/decisions.ts";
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
  /** The call did not run, or the output was withheld. */
  isStopped?: boolean;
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

function isStopped(verdict: Verdict): boolean {
  if (!verdict.live || wasDropped(verdict)) return false;
  return "runs" in verdict ? !verdict.runs : TONES[verdict.outcome] === "stops";
}

/** The badge says what came of a decision, where that is more than its verdict. */
function badgeOf(decision: Decision): Pick<Row, "verdict" | "words" | "tone" | "isStopped"> {
  const { verdict, steps } = decision;
  const isWaiting = !findEffect(steps.at(-1)?.effects ?? [], "verdict");
  if (isWaiting) return { verdict: "unanswered", words: "unanswered", tone: "asks" };
  if (!isJudgment(decision)) return { verdict: SKIPPED, words: SKIPPED, tone: "quiet" };
  const badge = wordsFor(verdict);
  const choice = eventOf(decision, "user.replied")?.choice;
  if (!isStopped(verdict)) return choice ? { ...badge, words: FATES[choice], tone: "acts" } : badge;
  const unasked = badge.tone === "stops" ? badge.words : "stopped";
  return { ...badge, words: choice ? FATES[choice] : unasked, tone: "stops", isStopped: true };
}

export function rowOf(decision: Decision): Row {
  const { id, verdict } = decision;
  const about = { id, at: openedAt(decision), module: verdict.module, subject: subjectOf(decision) };
  return { ...about, ...badgeOf(decision), row: verdict.row };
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
    ending: findEffect(steps.at(-1)?.effects ?? [], "verdict") && activeIn(steps.at(-1)?.state).at(-1),
  };
}
