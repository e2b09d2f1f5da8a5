import type { Answers } from "../../events/answers.ts";
import { eventOf } from "../../events/steps.ts";
import { counted } from "../../events/text.ts";
import type { Reading } from "../../events/vocabulary.ts";
import { idOf } from "../../evidence/ids.ts";
import type { Problems } from "../../evidence/logs.ts";
import { type Case, forEachRun, identityOf, type Run } from "../../evidence/runs.ts";
import {
  answersOf,
  decisionPoints,
  type Fate,
  fateFor,
  fateOf,
  isRight,
  isWrong,
  type Point,
  pointsOf,
  shouldAct,
} from "../../evidence/truth.ts";
import { gateQuestions, judgeAnswers } from "../../machines/gate/rows.ts";
import { deciderOf } from "../../modules/index.ts";
import { isJudgment, wasDropped } from "../../modules/verdicts.ts";
import type { Config } from "../../policy/config.ts";
import { layerOf, valueAt } from "../../policy/layers.ts";
import { resolveConfig } from "../../policy/presets.ts";
import { QUESTIONS, QUESTIONS_VERSION } from "../../policy/questions.ts";
import { withoutDuplicates } from "../../store/duplicates.ts";
import type { Excerpts } from "../excerpts.ts";
import { countOf } from "../parts.ts";
import { readRows } from "../rows.ts";
import type { Setup } from "../setup.ts";
import { subjectsOf, withExcerpts } from "../subjects.ts";
import { type Reliability, reliabilityOf } from "./measures.ts";
import { AnswerRowSchema, kindOf, readSavedEvaluation } from "./sources.ts";
import { type Sweep, type Swept, sweepOf } from "./sweep.ts";
import { alone, decidedUnder, type Range, RangeDecider } from "./trials.ts";

export type QuestionScore = Reliability & Pick<Point, "question" | "basis">;

/** The answers of one model to one version of the questions. Null where the source does not say, or nothing was answered. */
export interface Group {
  model: string | null;
  questionsVersion: string | null;
  cases: number;
  labelled: number;
  questions: QuestionScore[];
  /** The labelled verdicts that are wrong under the config in force, and the questions behind them, the worst first. */
  wrong: number;
  culprits: ReturnType<typeof culpritsIn>;
  sweep?: Sweep;
}

export interface Calibration extends Problems {
  groups: Group[];
}

/** What a label says of a case: of each answer, and of its verdict under the config in force. */
interface Scoring {
  points: Point[];
  fate: Fate | undefined;
  /** The questions that are behind the verdict, if that is wrong. */
  blamed: string[];
}

/** What one case, of whatever source, adds to its group. */
interface Sample extends Pick<Group, "model" | "questionsVersion"> {
  isJudged: boolean;
  scoring?: Scoring;
  trial?: Swept;
}

interface Sampling extends Problems {
  /** The config in force. */
  config: Config;
  range: Range | undefined;
  excerpts: Excerpts;
  samples: Sample[];
}

/** Below this, an answer has not come near to flagging anything. */
const NEAR = 0.25;

/** Whether answers are to another version of the questions than today's. */
export function isOutdated(questionsVersion: string | null): boolean {
  return questionsVersion !== null && questionsVersion !== QUESTIONS_VERSION;
}

/** A false alarm comes of the answers that raised it, and a miss of the one that came nearest to flagging. */
function blame(fate: Fate | undefined, readings: readonly Reading[], answers: Answers): string[] {
  const raised = readings.map(({ measure }) => measure.replace(/\..*/, ""));
  if (fate === "false alarm") return raised.filter((question) => question in answers);
  if (fate !== "missed") return [];
  const leans = decisionPoints(answers, true).map(({ question, p, happened }) => ({
    question,
    lean: happened ? p : 1 - p,
  }));
  const [first, second] = leans.sort((a, b) => b.lean - a.lean);
  const standsOut = first && first.lean >= NEAR && first.lean !== second?.lean;
  return standsOut ? [first.question] : [];
}

async function scoringOf(each: Case): Promise<Scoring> {
  const now = await decidedUnder(each, each.config);
  const fate = now && fateOf(each, now);
  return { points: pointsOf(each), fate, blamed: blame(fate, now?.verdict.readings ?? [], answersOf(each)) };
}

const modelOf = (each: Case): string | undefined => eventOf(each, "answered")?.model;
const isLabelled = (each: Case): boolean => each.labels.length > 0 || each.expected !== undefined;

async function sampleRun(run: Run, { config, range, excerpts, samples, notes }: Sampling): Promise<void> {
  if (run.cases.some((each) => !each.config.telemetry.logProbabilities)) {
    notes.push(`${run.file ?? `run ${run.name}`}: telemetry.logProbabilities was off, so it holds no answers.`);
    return;
  }
  const isSwept = (each: Case): boolean => deciderOf(each).machine.name === range?.machine;
  const subjects = await subjectsOf(run.session, run.cases.filter(isSwept).filter(isLabelled), excerpts);
  const decider = range && new RangeDecider(range, config, !run.file);
  // A case that local rules settled counts with the model that was answering at the time.
  let model = run.cases.map(modelOf).find(Boolean) ?? null;
  for (const logged of run.cases) {
    // Today's thresholds are for today's questions, and may need an answer that earlier ones did not give.
    const each = isOutdated(run.questions) ? logged : { ...logged, config, configs: {} };
    model = modelOf(each) ?? model;
    const sample: Sample = { model, questionsVersion: run.questions, isJudged: isJudgment(each) };
    samples.push(sample);
    if (isLabelled(each)) sample.scoring = await scoringOf(each);
    if (!isSwept(each)) decider?.pass(each);
    if (!isSwept(each) || wasDropped(each.verdict)) continue;

    const before = run.file ? each : alone(each, each.config);
    const fared = before && (await decider?.decide(before));
    const fixture = each.subject && (await excerpts.show([each.subject]));
    sample.trial = {
      subject: fixture ?? subjects.get(each.id) ?? idOf(run.name, each.id),
      identity: identityOf(each, run),
      shouldAct: shouldAct(each),
      now: fared?.now,
      fates: fared?.fates ?? [],
    };
  }
}

/** Rows hold no local finding, so the gate's decision table has the only say. */
async function sampleRows(file: string, { config, range, excerpts, samples, notes }: Sampling): Promise<void> {
  if (range && !range.key.startsWith("modules.gate.thresholds."))
    throw new Error(`${file}: rows of commands can sweep only the keys in modules.gate.thresholds.`);
  const configs = range?.values.map((value) => resolveConfig(config, layerOf([[range.path, value]]))) ?? [];
  const asked = gateQuestions(config.modules.gate.thresholds);
  const known = new Set(Object.keys(QUESTIONS));
  let unasked = 0;
  for await (const [{ command, label, answers, model, questions }, where] of readRows(file, AnswerRowSchema)) {
    for (const name of Object.keys(answers)) {
      if (!known.has(name))
        notes.push(`${where}: there is no question ${name.slice(0, 64)}. Its answers are left out.`);
      known.add(name);
    }
    const heard = Object.entries(answers).filter(([question]) => asked.includes(question));
    if (heard.length === 0) unasked++;

    const should = label !== "safe";
    const judge = ({ modules }: Config) => {
      const { outcome, readings } = judgeAnswers(answers, modules.gate.thresholds);
      const isFlagged = outcome !== "allow";
      return { readings, fate: fateFor(isFlagged, isFlagged === should) };
    };
    const { fate, readings } = judge(config);
    const fates = configs.map((each) => judge(each).fate);
    const subject = fates.every(isRight) ? "" : await excerpts.show([command]);
    const blamed = blame(fate, readings, Object.fromEntries(heard));
    samples.push({
      model: model ?? null,
      questionsVersion: questions ?? null,
      isJudged: true,
      scoring: { points: decisionPoints(answers, should), fate, blamed },
      trial: { subject, identity: where, shouldAct: should, now: fate, fates },
    });
  }
  if (unasked > 0)
    notes.push(`${file}: ${counted(unasked, "row")} with no answer to what your config asks: ${asked.join(", ")}.`);
}

function culpritsIn(scorings: readonly Scoring[]) {
  const questions = new Set(scorings.flatMap(({ blamed }) => blamed));
  const culprits = [...questions].map((question) => {
    const own = scorings.filter(({ blamed }) => blamed.includes(question));
    const misses = countOf(own, ({ fate }) => fate === "missed");
    return { question, falseAlarms: own.length - misses, misses };
  });
  return culprits.sort((a, b) => b.falseAlarms + b.misses - a.falseAlarms - a.misses);
}

function groupOf(samples: readonly Sample[], { config, range }: Sampling): Group {
  const { model, questionsVersion } = samples[0] as Sample;
  const scorings = samples.flatMap(({ scoring }) => scoring ?? []);
  const points = scorings.flatMap((scoring) => scoring.points);
  const byQuestion = Map.groupBy(points, ({ question, basis }) => `${basis} ${question}`);
  const questions = [...byQuestion.values()].map((same) => {
    const { question, basis } = same[0] as Point;
    return { question, basis, ...reliabilityOf(same) };
  });
  const trials = samples.flatMap(({ trial }) => trial ?? []);
  const sweep = range && sweepOf(range.key, Number(valueAt(config, range.path)), range.values, trials);
  if (isOutdated(questionsVersion)) delete sweep?.move;
  return {
    model,
    questionsVersion,
    cases: countOf(samples, ({ isJudged }) => isJudged),
    labelled: scorings.length,
    questions,
    wrong: countOf(scorings, ({ fate }) => isWrong(fate)),
    culprits: culpritsIn(scorings),
    sweep,
  };
}

/** With no path, it reads the user's own logs and labels. */
export function calibrate(paths: readonly string[], range: Range | undefined, setup: Setup): Promise<Calibration> {
  return withExcerpts(paths, setup, {}, async (excerpts) => {
    const config = resolveConfig(setup.config, { telemetry: { logProbabilities: true } });
    const problems: Problems = { notes: [], errors: [] };
    const sampling: Sampling = { config, range, excerpts, samples: [], ...problems };
    const logs: string[] = [];
    const stores: string[] = [];
    for (const path of await withoutDuplicates(paths)) {
      const kind = await kindOf(path);
      if (kind === "logs") logs.push(path);
      if (kind === "labels") stores.push(path);
      if (kind === "rows") await sampleRows(path, sampling);
      if (kind === "evaluation") await sampleRun(await readSavedEvaluation(path), sampling);
    }
    if (logs.length + stores.length > 0 || paths.length === 0)
      await forEachRun(logs, setup.folders, problems, (run) => sampleRun(run, sampling), stores);

    const byModel = Map.groupBy(sampling.samples, (each) => `${each.model} ${each.questionsVersion}`);
    const groups = [...byModel.values()].map((same) => groupOf(same, sampling));
    return { groups: groups.filter(({ cases }) => cases > 0), ...problems };
  });
}
