import { eventOf } from "../../events/steps.ts";
import { idOf } from "../../evidence/ids.ts";
import type { Problems } from "../../evidence/logs.ts";
import { forEachRun, type Run } from "../../evidence/runs.ts";
import { type Basis, decisionPoints, type Example, type Point, pointsOf, score } from "../../evidence/truth.ts";
import { judgeAnswers } from "../../machines/gate/rows.ts";
import type { Runtime } from "../../modules/runtime.ts";
import { isJudgment, wasDropped } from "../../modules/verdicts.ts";
import { valueAt } from "../../policy/layers.ts";
import { resolveConfig } from "../../policy/presets.ts";
import { QUESTIONS } from "../../policy/questions.ts";
import { DamageError } from "../../store/lines.ts";
import { readSavedEvaluation } from "../evaluation/saved.ts";
import { Excerpts } from "../excerpts.ts";
import { readRows } from "../rows.ts";
import type { Setup } from "../setup.ts";
import { withRuntime } from "../setup.ts";
import { excerptsOfLogs, shownText, subjectsOf } from "../subjects.ts";
import { alone } from "./alone.ts";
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
  sweep?: Sweep & { key: string; current: number };
}

export interface Calibration extends Problems {
  groups: Group[];
}

interface Gathered extends Omit<Group, "questions" | "sweep"> {
  points: Point[];
  tally: SweepTally;
}

const modelOf = (each: Example): string | undefined => eventOf(each, "answered")?.model;
const isLabelled = (each: Example): boolean => each.labels.length > 0 || each.expected !== undefined;

class Calibrator {
  readonly problems: Problems = { notes: [], errors: [] };
  readonly #groups = new Map<string, Gathered>();
  excerpts: Excerpts;
  readonly #runtime: Runtime;
  readonly #range: Range | undefined;

  constructor(runtime: Runtime, range: Range | undefined) {
    this.#runtime = runtime;
    this.excerpts = new Excerpts(runtime.workers);
    this.#range = range;
  }

  #group(model: string | null = null, questionsVersion: string | null = null): Gathered {
    const key = JSON.stringify([model, questionsVersion]);
    const tally = (): SweepTally => new SweepTally(this.#range?.values ?? []);
    const group = this.#groups.get(key) ?? {
      model,
      questionsVersion,
      cases: 0,
      labelled: 0,
      points: [],
      tally: tally(),
    };
    this.#groups.set(key, group);
    return group;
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
    const decider = range && new RangeDecider(range, !run.file);
    let model = run.cases.map(modelOf).find(Boolean);
    for (const each of run.cases) {
      model = modelOf(each) ?? model;
      const group = this.#group(model, run.questions);
      group.cases += Number(isJudgment(each));
      group.labelled += Number(isLabelled(each));
      if (isLabelled(each)) group.points.push(...pointsOf(each));
      if (!swept(each)) decider?.pass(each);
      if (!decider || !swept(each) || wasDropped(each.verdict)) continue;
      const before = run.file ? each : alone(each, each.config);
      const decided = before ? await decider.decide(before) : [];
      const subject = each.subject ?? subjects.get(each.id) ?? idOf(run.name, each.id);
      const scores = decided.map((after) => after && score(each, after, range.path.at(-1)));
      group.tally.add(subject, scores);
    }
  }

  /** Rows hold no local finding, so the gate's decision table has the only say. */
  async addRows(file: string): Promise<void> {
    const range = this.#range;
    if (range && !range.path.join(".").startsWith("modules.gate.thresholds."))
      throw new DamageError(`${file}: rows of commands can sweep only the keys in modules.gate.thresholds.`);
    const tables = range?.layers.map((layer) => resolveConfig(this.#runtime.config, layer).modules.gate.thresholds);
    const unknown = new Set<string>();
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
      const flags = tables?.map((thresholds) => judgeAnswers(answers, thresholds).outcome !== "allow") ?? [];
      const scores = flags.map((flagged) => ({ flagged, right: flagged === should }));
      group.tally.add(scores.every(({ right }) => right) ? "" : await shownText(command, this.#runtime), scores);
    }
  }

  get groups(): Group[] {
    const key = this.#range?.path.join(".");
    const groups = [...this.#groups.values()].map(({ points, tally, ...group }) => {
      const questions = [...Map.groupBy(points, ({ question, basis }) => `${basis} ${question}`).values()].map(
        (same) => {
          const { question, basis } = same[0] as Point;
          return { question, basis, ...reliabilityOf(same) };
        },
      );
      return {
        ...group,
        questions,
        ...(key && { sweep: { key, current: Number(valueAt(this.#runtime.config, key.split("."))), ...tally.sweep } }),
      };
    });
    return groups.filter(({ cases }) => cases > 0);
  }
}

/** With no path, it reads the user's own logs and labels. */
export function calibrate(paths: readonly string[], range: Range | undefined, setup: Setup): Promise<Calibration> {
  return withRuntime(setup, {}, async (runtime) => {
    const calibrator = new Calibrator(runtime, range);
    const { problems } = calibrator;
    const logs: string[] = [];
    const stores: string[] = [];
    for (const path of paths) {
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
