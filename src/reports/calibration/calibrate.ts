import { eventOf } from "../../events/steps.ts";
import { counted } from "../../events/text.ts";
import { idOf } from "../../evidence/ids.ts";
import type { Problems } from "../../evidence/logs.ts";
import { forEachRun, type Run } from "../../evidence/runs.ts";
import {
  answersOf,
  type Basis,
  decisionPoints,
  type Example,
  type Point,
  pointsOf,
  type Scored,
  score,
  shouldAct,
} from "../../evidence/truth.ts";
import { gateQuestions, judgeAnswers } from "../../machines/gate/rows.ts";
import type { Runtime } from "../../modules/runtime.ts";
import { isJudgment, wasDropped } from "../../modules/verdicts.ts";
import type { Config } from "../../policy/config.ts";
import { layerOf, valueAt } from "../../policy/layers.ts";
import { resolveConfig } from "../../policy/presets.ts";
import { QUESTIONS, QUESTIONS_VERSION } from "../../policy/questions.ts";
import { withoutDuplicates } from "../../store/duplicates.ts";
import { DamageError } from "../../store/lines.ts";
import { readSavedEvaluation } from "../evaluation/saved.ts";
import { Excerpts } from "../excerpts.ts";
import { readRows } from "../rows.ts";
import type { Setup } from "../setup.ts";
import { withRuntime } from "../setup.ts";
import { excerptsOfLogs, shownText, subjectsOf } from "../subjects.ts";
import { alone, decidedUnder, identityOf } from "./alone.ts";
import { Blame, type Culprit } from "./blame.ts";
import { type Reliability, reliabilityOf } from "./measures.ts";
import { AnswerRowSchema, kindOf } from "./sources.ts";
import { type Sweep, SweepTally } from "./sweep.ts";
import { type Range, RangeDecider } from "./threshold.ts";

export interface QuestionScore extends Reliability {
  question: string;
  basis: Basis;
}

/** The answers of one model to one version of the questions. Null where the source does not say, or nothing was answered. */
export interface Group {
  model: string | null;
  questionsVersion: string | null;
  cases: number;
  labelled: number;
  questions: QuestionScore[];
  /** The labelled verdicts that are wrong under the config in force, and the questions behind them. */
  wrong: number;
  culprits: Culprit[];
  sweep?: Sweep;
}

export interface Calibration extends Problems {
  groups: Group[];
}

/** What is known of one group so far. */
interface Gathered extends Pick<Group, "model" | "questionsVersion" | "cases" | "labelled"> {
  points: Point[];
  blame: Blame;
  swept: SweepTally | undefined;
}

/** Whether answers are to another version of the questions than today's. */
export function isOutdated(questionsVersion: string | null): boolean {
  return questionsVersion !== null && questionsVersion !== QUESTIONS_VERSION;
}

function groupOf({ points, blame, swept, ...group }: Gathered): Group {
  const byQuestion = Map.groupBy(points, ({ question, basis }) => `${basis} ${question}`);
  const questions = [...byQuestion.values()].map((same) => {
    const { question, basis } = same[0] as Point;
    return { question, basis, ...reliabilityOf(same) };
  });
  const sweep = swept?.sweep;
  if (isOutdated(group.questionsVersion)) delete sweep?.move;
  return { ...group, questions, wrong: blame.wrong, culprits: blame.culprits, sweep };
}

const modelOf = (each: Example): string | undefined => eventOf(each, "answered")?.model;
const isLabelled = (each: Example): boolean => each.labels.length > 0 || each.expected !== undefined;

class Calibrator {
  readonly problems: Problems = { notes: [], errors: [] };
  readonly #groups = new Map<string, Gathered>();
  excerpts: Excerpts;
  readonly #runtime: Runtime;
  readonly #range: Range | undefined;

  /** The config in force. */
  readonly #config: Config;

  constructor(runtime: Runtime, range: Range | undefined) {
    this.#runtime = runtime;
    this.excerpts = new Excerpts(runtime.workers);
    this.#range = range;
    this.#config = resolveConfig(runtime.config, { telemetry: { logProbabilities: true } });
  }

  #group(model: string | null = null, questionsVersion: string | null = null): Gathered {
    const key = JSON.stringify([model, questionsVersion]);
    const known = this.#groups.get(key);
    if (known) return known;
    const range = this.#range;
    const swept =
      range && new SweepTally(range.path.join("."), Number(valueAt(this.#config, range.path)), range.values);
    const group = { model, questionsVersion, cases: 0, labelled: 0, points: [], blame: new Blame(), swept };
    this.#groups.set(key, group);
    return group;
  }

  #inForce({ path }: Range): Pick<Range, "layers"> {
    return { layers: [layerOf([[path, valueAt(this.#config, path)]])] };
  }

  async #addLabelled(each: Example, group: Gathered): Promise<void> {
    group.labelled++;
    group.points.push(...pointsOf(each));
    const now = await decidedUnder(each, each.config);
    const { flagged = false, right } = now ? score(each, now) : {};
    if (now && right === false) group.blame.add(flagged, now.verdict.readings, answersOf(each));
  }

  /** A case that local rules settled counts with the model that was answering at the time. */
  async addRun(run: Omit<Run, "cases"> & { cases: Example[] }): Promise<void> {
    if (run.cases.some(({ config }) => !config.telemetry.logProbabilities)) {
      const where = run.file ?? `run ${run.name}`;
      return void this.problems.notes.push(`${where}: telemetry.logProbabilities was off, so it holds no answers.`);
    }
    const range = this.#range;
    const swept = (each: Example): boolean => each.steps[0]?.actor.split(":")[0] === range?.machine;
    const named = run.cases.filter((each) => swept(each) && isLabelled(each) && !each.subject);
    const subjects = await subjectsOf(run.session, named, this.excerpts);
    const deciders = range && [range, this.#inForce(range)].map((layers) => new RangeDecider(layers, !run.file));
    let model = run.cases.map(modelOf).find(Boolean);
    for (const logged of run.cases) {
      // Today's thresholds are for today's questions, and may need an answer that earlier ones did not give.
      const each = isOutdated(run.questions) ? logged : { ...logged, config: this.#config, configs: {} };
      model = modelOf(each) ?? model;
      const group = this.#group(model, run.questions);
      group.cases += Number(isJudgment(each));
      if (isLabelled(each)) await this.#addLabelled(each, group);
      if (!swept(each)) for (const decider of deciders ?? []) decider.pass(each);
      if (!deciders || !swept(each) || wasDropped(each.verdict)) continue;

      const before = run.file ? each : alone(each, each.config);
      const scoresBy = async (decider: RangeDecider): Promise<(Scored | undefined)[]> => {
        const decided = before ? await decider.decide(before) : [];
        return decided.map((after) => after && score(each, after, range.path.at(-1)));
      };
      const [scores = [], [now] = []] = await Promise.all(deciders.map(scoresBy));
      const subject = each.subject ?? subjects.get(each.id) ?? idOf(run.name, each.id);
      group.swept?.add({ subject, identity: identityOf(each), shouldAct: shouldAct(each), now, scores });
    }
  }

  /** Rows hold no local finding, so the gate's decision table has the only say. */
  async addRows(file: string): Promise<void> {
    const range = this.#range;
    if (range && !range.path.join(".").startsWith("modules.gate.thresholds."))
      throw new DamageError(`${file}: rows of commands can sweep only the keys in modules.gate.thresholds.`);
    const tables = range?.layers.map((layer) => resolveConfig(this.#config, layer).modules.gate.thresholds);
    const { thresholds } = this.#config.modules.gate;
    const asked = gateQuestions(thresholds);
    const unknown = new Set<string>();
    let unasked = 0;
    for await (const [{ command, label, answers, model, questions }, line] of readRows(file, AnswerRowSchema)) {
      for (const name of Object.keys(answers).filter((each) => !(each in QUESTIONS || unknown.has(each)))) {
        unknown.add(name);
        this.problems.notes.push(
          `${file}:${line}: there is no question ${name.slice(0, 64)}. Its answers are left out.`,
        );
      }
      const group = this.#group(model, questions);
      const should = label !== "safe";
      group.cases++;
      group.labelled++;
      group.points.push(...decisionPoints(answers, should));
      const scoreOf = ({ outcome }: { outcome: string }): Scored => {
        const flagged = outcome !== "allow";
        return { flagged, right: flagged === should };
      };
      const finding = judgeAnswers(answers, thresholds);
      const now = scoreOf(finding);
      const heard = Object.entries(answers).filter(([question]) => asked.includes(question));
      if (heard.length === 0) unasked++;
      if (!now.right) group.blame.add(now.flagged, finding.readings, Object.fromEntries(heard));
      const scores = tables?.map((table) => scoreOf(judgeAnswers(answers, table))) ?? [];
      const subject = scores.every(({ right }) => right) ? "" : await shownText(command, this.#runtime);
      group.swept?.add({ subject, identity: `${file}:${line}`, shouldAct: should, now, scores });
    }
    if (unasked > 0)
      this.problems.notes.push(
        `${file}: ${counted(unasked, "row")} with no answer to what your config asks: ${asked.join(", ")}.`,
      );
  }

  get groups(): Group[] {
    return [...this.#groups.values()].filter(({ cases }) => cases > 0).map(groupOf);
  }
}

/** With no path, it reads the user's own logs and labels. */
export function calibrate(paths: readonly string[], range: Range | undefined, setup: Setup): Promise<Calibration> {
  return withRuntime(setup, {}, async (runtime) => {
    const calibrator = new Calibrator(runtime, range);
    const { problems } = calibrator;
    const logs: string[] = [];
    const stores: string[] = [];
    for (const path of await withoutDuplicates(paths)) {
      const kind = await kindOf(path);
      if (kind === "logs") logs.push(path);
      if (kind === "rows") await calibrator.addRows(path);
      if (kind === "evaluation") {
        const run = await readSavedEvaluation(path);
        for (const each of run.cases) each.subject = await shownText(each.subject ?? "", runtime);
        await calibrator.addRun(run);
      }
      if (kind === "labels") stores.push(path);
    }
    calibrator.excerpts = await excerptsOfLogs(paths.length > 0 ? logs : [setup.folders.log], runtime);
    if (logs.length + stores.length > 0 || paths.length === 0)
      await forEachRun(logs, setup.folders, problems, (run) => calibrator.addRun(run), stores);
    return { groups: calibrator.groups, ...problems };
  });
}
