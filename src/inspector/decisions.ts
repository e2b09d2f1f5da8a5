// What the page is told of a decision: its line in the timeline, its panel, and what a what-if makes of it.
import { findEffect } from "../events/effects.ts";
import { type Decision, eventOf, openedAt } from "../events/steps.ts";
import { SKIPPED, type Verdict } from "../events/vocabulary.ts";
import { hasChanged } from "../evidence/changes.ts";
import { exchangesOf, Redecider } from "../evidence/redecide.ts";
import { machineOf } from "../machines/index.ts";
import { acts, isJudgment, outcomeOf, remarksOn, subjectOf, wasDropped } from "../modules/verdicts.ts";
import { layerOf, type Setting } from "../policy/layers.ts";
import { FATES, factsOf } from "../reports/decisions.ts";
import type { RecordedDecision } from "../runtime/recorded.ts";
import { activeIn } from "./charts.ts";
import { gaugesOf, KEYS } from "./gauges.ts";
import { movesOf } from "./paths.ts";
import { pacer, type ViewedRun } from "./run.ts";
import { HttpError } from "./server.ts";

interface Badge {
  /** The verdict in one word, for the filter, and in the words of the reports. */
  verdict: string;
  words: string;
  tone: "quiet" | "acts" | "asks" | "stops" | "unjudged";
  /** The call did not run, or the output was withheld. */
  isStopped?: boolean;
}

const TONES: Readonly<Record<string, Badge["tone"]>> = {
  unjudged: "unjudged",
  confirm: "asks",
  warn: "asks",
  steer: "stops",
  block: "stops",
  withhold: "stops",
};

function wordsFor(verdict: Verdict): Badge {
  const words = outcomeOf(verdict);
  const word = words === "unjudged" ? words : verdict.outcome;
  return { verdict: word, words, tone: TONES[word] ?? (acts(verdict) ? "acts" : "quiet") };
}

function isStopped(verdict: Verdict): boolean {
  if (!verdict.live || wasDropped(verdict)) return false;
  return "runs" in verdict ? !verdict.runs : TONES[verdict.outcome] === "stops";
}

/** The badge says what came of a decision, where that is more than its verdict. */
function badgeOf(decision: Decision): Badge {
  const { verdict, steps } = decision;
  const isWaiting = !findEffect(steps.at(-1)?.effects ?? [], "verdict");
  if (isWaiting) return { verdict: "unanswered", words: "unanswered", tone: "asks" };
  if (!isJudgment(decision)) return { verdict: SKIPPED, words: SKIPPED, tone: "quiet" };
  const badge = wordsFor(verdict);
  const choice = eventOf(decision, "user.replied")?.choice;
  if (choice) badge.words = FATES[choice];
  if (!isStopped(verdict)) return choice ? { ...badge, tone: "acts" } : badge;
  if (!choice && badge.tone !== "stops") badge.words = "stopped";
  return { ...badge, tone: "stops", isStopped: true };
}

export function rowOf(decision: Decision): object {
  const { id, verdict } = decision;
  const about = { id, at: openedAt(decision), module: verdict.module, subject: subjectOf(decision) };
  return { ...about, ...badgeOf(decision), row: verdict.row };
}

export async function detailOf(decision: RecordedDecision, run: ViewedRun): Promise<object> {
  const { steps, verdict } = decision;
  // Each wait between two events is named by the task that was waited for.
  const waits = exchangesOf(decision).map(({ task, ms }) => ({ task: task.type, ms: Math.max(0, ms) }));
  const { actor = "", effects = [], state } = steps.at(-1) ?? {};
  return {
    ...rowOf(decision),
    machine: machineOf(actor)?.name,
    live: verdict.live,
    facts: factsOf(decision),
    gauges: gaugesOf(decision),
    waits,
    moves: await movesOf(run, steps),
    ending: findEffect(effects, "verdict") && activeIn(state).at(-1),
  };
}

function settingOf([path, text]: [string, string]): Setting {
  const key = KEYS.find((each) => each.path === path);
  const value = text.trim() === "" ? Number.NaN : Number(text);
  if (!key) throw new HttpError(400, `${path} is no threshold.`);
  if (!(value >= key.min && value <= key.max) || (key.whole && !Number.isInteger(value)))
    throw new HttpError(400, `${path} must be a ${key.whole ? "whole " : ""}number from ${key.min} to ${key.max}.`);
  return [path.split("."), value];
}

/** The grounds are the new row and what else is done, which may be all that differs. */
function changeTo(after: Decision): object {
  const { id, verdict } = after;
  return { id, ...wordsFor(verdict), grounds: [verdict.row, ...remarksOn(verdict)].join("; ") };
}

/** Decides the run's cases again under other thresholds, given by their paths. Only those modules are decided. */
export async function whatIf(run: ViewedRun, moved: URLSearchParams, signal: AbortSignal): Promise<object> {
  const settings = [...moved].map(settingOf);
  const modules = settings.map(([path]) => path[1]);
  const overrides = layerOf(settings);
  const redecider = new Redecider({ overrides });
  const pace = pacer(signal);
  const changed: object[] = [];
  const undetermined: number[] = [];
  let decided = 0;
  for (const before of run.decisions.slice()) {
    await pace();
    if (!modules.includes(before.verdict.module)) {
      redecider.note(before, before);
      continue;
    }
    const { after } = await redecider.decide(before);
    decided++;
    if (!after) undetermined.push(before.id);
    else if (hasChanged(before, after)) changed.push(changeTo(after));
  }
  return { overrides, decided, changed, undetermined };
}
