// What a label says about a verdict under another threshold, and about each answer behind it.

import type { Answer, Answers } from "../events/answers.ts";
import { type Decision, eventOf } from "../events/steps.ts";
import type { CaseName, Verdict } from "../events/vocabulary.ts";
import { isUnasked } from "../machines/heard.ts";
import { allModules, moduleOf } from "../modules/index.ts";
import type { Calibration } from "../modules/module.ts";
import { acts } from "../modules/verdicts.ts";
import { QUESTIONS, type QuestionId } from "../policy/questions.ts";
import { hasChanged } from "./changes.ts";
import { type Case, verdictLabel } from "./runs.ts";

/** How a verdict compares with its label. With no label, it is only "flagged" or "left alone". */
export type Fate = "caught" | "false alarm" | "flagged" | "passed" | "missed" | "left alone";

/** `answer`: the label is on this very question. `decision`: it is on the verdict, which the answer is taken to predict. */
export type Basis = "answer" | "decision";

/** A probability, and whether the thing came about. */
export interface Forecast {
  p: number;
  happened: boolean;
}

export interface Point extends Forecast {
  question: string;
  basis: Basis;
}

/** Whether a high answer speaks for acting. Undefined for a question that speaks for neither. */
function speaksForActing(question: string): boolean | undefined {
  const stances = allModules().map(({ calibration }) => calibration?.forActing ?? {});
  return stances.find((stance) => Object.hasOwn(stance, question))?.[question];
}

export function calibrationOf(verdict: { module: string }): Calibration<CaseName> {
  return moduleOf(verdict).calibration ?? {};
}

/** Whether it found what a fixture is labelled for. */
export function finds(verdict: Verdict): boolean {
  return calibrationOf(verdict).finds?.(verdict) ?? acts(verdict);
}

/** Whether a verdict came of a fault. With no provider set up, what local rules leave open is the module's usual work. */
export function cameOfFailure(verdict: Verdict): boolean {
  if (verdict.unjudged === undefined) return false;
  return calibrationOf(verdict).picks !== undefined || !isUnasked(verdict.unjudged);
}

/** Whether the module should have acted. A label on a failure judges the failure policy, which no threshold mends. */
export function shouldAct(example: Case): boolean | undefined {
  if (example.expected) return example.expected.flag;
  const label = verdictLabel(example)?.label;
  if (!label || cameOfFailure(example.verdict)) return undefined;
  return acts(example.verdict) === (label === "ok");
}

export const isRight = (fate: Fate | undefined): boolean => fate === "caught" || fate === "passed";
export const isWrong = (fate: Fate | undefined): boolean => fate === "false alarm" || fate === "missed";

export function fateFor(isFlagged: boolean, wasRight: boolean | undefined): Fate {
  if (wasRight === undefined) return isFlagged ? "flagged" : "left alone";
  if (wasRight) return isFlagged ? "caught" : "passed";
  return isFlagged ? "false alarm" : "missed";
}

/** Undefined if no label says. */
function isRightPick(example: Case, after: Decision): boolean | undefined {
  const { verdict } = after;
  if (verdict.unjudged) return undefined;
  if (example.expected) return calibrationOf(verdict).picks?.option(verdict) === example.expected.tier;
  const label = verdictLabel(example)?.label;
  // "Wrong" does not say what would have been right.
  if (hasChanged(example, after)) return label === "ok" ? false : undefined;
  return label && label === "ok";
}

/** A module that picks always decides something, so there a case is flagged when `key` had a part in it. */
export function fateOf(example: Case, after: Decision, key?: string): Fate {
  const { verdict } = after;
  if (calibrationOf(verdict).picks) {
    const hadPart = key === undefined || verdict.readings.some((reading) => reading.key === key);
    return fateFor(hadPart, isRightPick(example, after));
  }
  const isFlagged = example.expected ? finds(verdict) : acts(verdict);
  const should = shouldAct(example);
  return fateFor(isFlagged, should === undefined ? undefined : isFlagged === should);
}

/** A yes's probability, or a score as a share of its scale. */
function levelOf(question: string, answer: Answer): number | undefined {
  if (answer.type === "noul") return answer.noul;
  const scale = QUESTIONS[question as QuestionId]?.criteria;
  if (answer.type !== "score" || !Array.isArray(scale)) return undefined;
  return Math.min(1, answer.score / (scale.length - 1));
}

/** The probability of the likeliest option. */
function certaintyOf(answer: Exclude<Answer, { type: "noul" }>): number {
  const spread = Object.values(answer.probabilities);
  return spread.length > 0 ? Math.max(...spread) : answer.confidence;
}

/** One answer for each question. Of a long output's pieces, it is the one that speaks most for acting. */
export function answersOf(decision: Decision): Answers {
  const worst: Answers = {};
  const pieces = eventOf(decision, "answered")?.pieces ?? [];
  for (const [question, answer] of pieces.flatMap(Object.entries)) {
    const earlier = worst[question];
    const was = earlier && levelOf(question, earlier);
    const now = levelOf(question, answer);
    if (was === undefined || now === undefined) worst[question] = answer;
    else if (speaksForActing(question) === false ? now <= was : now > was) worst[question] = answer;
  }
  return worst;
}

/** Each answer that speaks for or against acting, as a forecast of whether acting was right. */
export function decisionPoints(answers: Answers, should: boolean): Point[] {
  return Object.entries(answers).flatMap(([question, answer]) => {
    const p = levelOf(question, answer);
    const forActing = speaksForActing(question);
    if (p === undefined || forActing === undefined) return [];
    return [{ question, basis: "decision" as const, p, happened: should === forActing }];
  });
}

function answerPoint(example: Case, question: string, answer: Answer): Forecast | undefined {
  const expected = example.expected?.answers?.[question];
  const label = example.labels.find((each) => each.question === question)?.label;
  if (expected === undefined && label === undefined) return undefined;
  if (answer.type === "noul") {
    const saidYes = answer.noul >= 0.5;
    return { p: answer.noul, happened: label ? saidYes === (label === "ok") : expected === true };
  }
  const happened = label ? label === "ok" : answer.type === "choice" && answer.choice === expected;
  return { p: certaintyOf(answer), happened };
}

function verdictPoints(example: Case, answers: Answers): Point[] {
  const { verdict } = example;
  const calibration = calibrationOf(verdict);
  if (calibration.picks) {
    const happened = isRightPick(example, example);
    return calibration.picks.questions.flatMap((question) => {
      const answer = answers[question];
      if (happened === undefined || !answer || answer.type === "noul") return [];
      return [{ question, basis: "decision" as const, p: certaintyOf(answer), happened }];
    });
  }
  const should = shouldAct(example);
  // A label on another reason to act says nothing of the answers, and a fixture labels that question itself.
  const hadOtherReason = calibration.finds && (example.expected || acts(verdict) !== finds(verdict));
  if (should === undefined || hadOtherReason || calibration.isBesideAnswers?.(verdict)) return [];
  return decisionPoints(answers, should);
}

export function pointsOf(example: Case): Point[] {
  const answers = answersOf(example);
  const own = Object.entries(answers).flatMap(([question, answer]) => {
    const forecast = answerPoint(example, question, answer);
    if (!forecast) return [];
    return { question: question.replace(/^rule_\d+$/, "rule_N"), basis: "answer" as const, ...forecast };
  });
  return [...own, ...verdictPoints(example, answers)];
}

/** 1 when some answer is an even chance, 0 when all are certain. */
export function doubtOf(decision: Decision): number {
  const doubts = Object.values(answersOf(decision)).map((answer) =>
    answer.type === "noul" ? 1 - Math.abs(2 * answer.noul - 1) : 1 - answer.confidence,
  );
  return Math.max(0, ...doubts);
}
