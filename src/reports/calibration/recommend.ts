import { eventOf } from "../../events/steps.ts";
import type { Problems } from "../../evidence/logs.ts";
import { type Case, forEachRun, verdictLabel } from "../../evidence/runs.ts";
import { calibrationOf, type Scored, score, shouldAct } from "../../evidence/truth.ts";
import { partsOf } from "../../modules/index.ts";
import type { ModuleName } from "../../policy/config.ts";
import { type Config, type Layer, MODULE_NAMES, type Mode, modeOf } from "../../policy/config.ts";
import { layerOf, merge, valueAt } from "../../policy/layers.ts";
import { QUESTIONS_VERSION } from "../../policy/questions.ts";
import { providersOf, type Setup } from "../setup.ts";
import { alone, decidedUnder, identityOf } from "./alone.ts";
import { fit, type Move, type Threshold, type Trial } from "./fit.ts";
import { boundsOf, casesNeeded } from "./measures.ts";
import { RangeDecider, rangeOf } from "./threshold.ts";

/** The labelled cases on one side of a module's decisions. */
export interface Side {
  labelled: number;
  wrong: number;
  bounds: [low: number, high: number];
  target: number;
  /** More labels, all ok, that would meet the target. */
  needed: number;
}

export interface Advice {
  module: ModuleName;
  mode: Mode;
  /** `hold`: the labels show that the module misses its target, and no one threshold mends that. */
  action: "promote" | "keep" | "move" | "collect" | "hold" | "off";
  /** There is no classifier, and its local rules need no labels. */
  isLocal?: true;
  /** There is no classifier, and without one it does nothing. */
  isIdle?: true;
  acted: Side;
  /** The router leaves nothing alone. */
  leftAlone?: Side | undefined;
  move?: Move | undefined;
}

export interface Recommendation extends Problems {
  model: string | undefined;
  /** Labels on the answers of another model, or to other questions. */
  setAside: number;
  advice: Advice[];
  paste: Layer;
}

interface Judged {
  example: Case;
  /** Under the config in force. */
  now: Scored;
}

function sideOf(cases: readonly Judged[], target: number): Side {
  const [labelled, wrong] = [cases.length, cases.filter(({ now }) => !now.right).length];
  return { labelled, wrong, bounds: boundsOf(wrong, labelled), target, needed: casesNeeded(wrong, labelled, target) };
}

async function judgeNow(cases: readonly Case[], config: Config): Promise<Judged[]> {
  const judged: Judged[] = [];
  for (const example of new Map(cases.map((each) => [identityOf(each), each])).values()) {
    const after = await decidedUnder(example, config);
    const now = after && score(example, after);
    if (now?.right !== undefined) judged.push({ example, now });
  }
  return judged;
}

/** A case that rests on no answer stays as it is at every value. */
async function tryValues(name: string, cases: readonly Judged[], config: Config): Promise<Threshold> {
  const range = rangeOf(name);
  const decider = new RangeDecider(range, true);
  const trials: Trial[] = [];
  for (const { example, now } of cases) {
    const before = eventOf(example, "answered") && alone(example, config);
    const scores = before ? (await decider.decide(before)).map((after) => after && score(example, after)) : undefined;
    const isRightAt = range.values.map((_, at) => (scores ? scores[at] : now)?.right === true);
    trials.push({ shouldAct: shouldAct(example), isRightNow: now.right === true, isRightAt });
  }
  return { key: range.path.join("."), from: valueAt(config, range.path) as number, values: range.values, trials };
}

async function bestMove(module: ModuleName, cases: readonly Judged[], config: Config): Promise<Move | undefined> {
  if (cases.every(({ now }) => now.right)) return undefined;
  const keys = calibrationOf({ module }).thresholds?.(config) ?? [];
  const thresholds = await Promise.all(keys.map((key) => tryValues(`${module}.${key}`, cases, config)));
  return fit(module, thresholds).move;
}

async function adviseOn(
  module: ModuleName,
  cases: readonly Case[],
  config: Config,
  hasClassifier: boolean,
): Promise<Advice> {
  const mode = modeOf(config, module);
  const judged = await judgeNow(cases, config);
  const { maxFalseAlarmShare, maxMissShare } = config.promotion;
  const flagged = (wanted: boolean): Judged[] => judged.filter(({ now }) => now.flagged === wanted);
  const acted = sideOf(flagged(true), maxFalseAlarmShare);
  const leftAlone = calibrationOf({ module }).picks ? undefined : sideOf(flagged(false), maxMissShare);
  const sides = leftAlone ? [acted, leftAlone] : [acted];
  if (mode === "off") return { module, mode, acted, leftAlone, action: "off" };

  const move = await bestMove(module, judged, config);
  const known = { module, mode, acted, leftAlone, move };
  const { isLocallySure, needsClassifier } = calibrationOf({ module });
  const whenReady = mode === "live" ? "keep" : "promote";
  const fails = sides.some(({ bounds: [low], target }) => low > target);
  if (sides.every(({ needed }) => needed === 0)) return { ...known, action: whenReady };
  if (isLocallySure && !hasClassifier && !fails) return { ...known, action: whenReady, isLocal: true };
  if (needsClassifier && !hasClassifier && !fails) return { ...known, action: "collect", isIdle: true };
  if (move?.holds) return { ...known, action: "move" };
  return { ...known, action: fails ? "hold" : "collect" };
}

/** Weighs the labels under the config as it is now. Only answers of the latest model to today's questions count. */
export async function recommend({ config, folders, host }: Setup): Promise<Recommendation> {
  const problems: Problems = { notes: [], errors: [] };
  const labelled: { each: Case; questions: string }[] = [];
  let latest: { at: number; model?: string } = { at: 0 };
  await forEachRun([], folders, problems, ({ cases, questions }) => {
    for (const each of cases) {
      const [at, model] = [each.steps[0]?.at ?? 0, eventOf(each, "answered")?.model];
      if (model && at >= latest.at) latest = { at, model };
      if (verdictLabel(each)) labelled.push({ each, questions });
    }
  });
  const { model } = latest;
  const providers = await providersOf({ host, config });
  const hasClassifier = model !== undefined || providers.length > 0;
  const usable = labelled.flatMap(({ each, questions }) => {
    const answered = eventOf(each, "answered");
    return !answered || (answered.model === model && questions === QUESTIONS_VERSION) ? [each] : [];
  });
  usable.sort((a, b) => (a.steps[0]?.at ?? 0) - (b.steps[0]?.at ?? 0));
  const byModule = Map.groupBy(usable, ({ verdict }) => verdict.module);
  // Labels say nothing of a module that judges nothing.
  const judging = MODULE_NAMES.filter((module) => partsOf(module).some(({ asks }) => asks));
  const advice = await Promise.all(
    judging.map((module) => adviseOn(module, byModule.get(module) ?? [], config, hasClassifier)),
  );
  const changes = advice.flatMap(({ module, action, move }): Layer[] => [
    action === "promote" ? { modules: { [module]: { shadow: false } } } : {},
    move?.holds ? layerOf([[move.key.split("."), move.to]]) : {},
  ]);
  return { model, setAside: labelled.length - usable.length, advice, paste: merge(...changes), ...problems };
}
