import { eventOf } from "../../events/steps.ts";
import type { Problems } from "../../evidence/logs.ts";
import { type Case, forEachRun, identityOf, verdictLabel } from "../../evidence/runs.ts";
import { calibrationOf, type Fate, fateOf, isRight, isWrong, shouldAct } from "../../evidence/truth.ts";
import { partsOf } from "../../modules/index.ts";
import { type Config, type Layer, MODULE_NAMES, type Mode, type ModuleName, modeOf } from "../../policy/config.ts";
import { layerOf, merge, valueAt } from "../../policy/layers.ts";
import { QUESTIONS_VERSION } from "../../policy/questions.ts";
import { countOf } from "../parts.ts";
import { providersOf, type Setup } from "../setup.ts";
import { boundsOf, casesNeeded } from "./measures.ts";
import { bestMove, type Move, type Threshold } from "./sweep.ts";
import { alone, decidedUnder, RangeDecider, rangeOf, type Trial } from "./trials.ts";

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
  leftAlone?: Side;
  move?: Move;
}

export interface Recommendation extends Problems {
  model: string | undefined;
  /** Labels on the answers of another model, or to other questions. */
  setAside: number;
  advice: Advice[];
  paste: Layer;
}

/** A labelled case, and its fate under the config in force. */
interface Judged {
  each: Case;
  now: Fate | undefined;
}

function sideOf(right: number, wrong: number, target: number): Side {
  const labelled = right + wrong;
  return { labelled, wrong, bounds: boundsOf(wrong, labelled), target, needed: casesNeeded(wrong, labelled, target) };
}

/** A case that rests on no answer stays as it is at every value. */
async function tryValues(name: string, judged: readonly Judged[], config: Config): Promise<Threshold> {
  const range = rangeOf(name);
  const { key, path, values } = range;
  const decider = new RangeDecider(range, config, true);
  const trials: Trial[] = [];
  for (const { each, now } of judged) {
    const before = eventOf(each, "answered") && alone(each, config);
    const fared = before && (await decider.decide(before));
    trials.push({ shouldAct: shouldAct(each), now, fates: fared?.fates ?? values.map(() => now) });
  }
  return { key, from: Number(valueAt(config, path)), values, trials };
}

async function adviseOn(module: ModuleName, all: Judged[], config: Config, hasClassifier: boolean): Promise<Advice> {
  const { picks, thresholds, isLocallySure, needsClassifier } = calibrationOf({ module });
  const { maxFalseAlarmShare, maxMissShare } = config.promotion;
  const mode = modeOf(config, module);
  const judged = all.filter(({ each }) => each.verdict.module === module);
  const count = (fate: Fate): number => countOf(judged, ({ now }) => now === fate);
  const acted = sideOf(count("caught"), count("false alarm"), maxFalseAlarmShare);
  const leftAlone = picks ? undefined : sideOf(count("passed"), count("missed"), maxMissShare);
  if (mode === "off") return { module, mode, acted, leftAlone, action: "off" };

  const hasMistakes = judged.some(({ now }) => isWrong(now));
  const keys = (hasMistakes && thresholds?.(config)) || [];
  const tried = keys.map((key) => tryValues(`${module}.${key}`, judged, config));
  const move = bestMove(await Promise.all(tried));
  const known = { module, mode, acted, leftAlone, move };
  const sides = leftAlone ? [acted, leftAlone] : [acted];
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
  const labelled: { each: Case; at: number; identity: string; questions: string }[] = [];
  let latest: { at: number; model?: string } = { at: 0 };
  await forEachRun([], folders, problems, (run) => {
    for (const each of run.cases) {
      const at = each.steps[0]?.at ?? 0;
      const model = eventOf(each, "answered")?.model;
      if (model && at >= latest.at) latest = { at, model };
      if (verdictLabel(each)) labelled.push({ each, at, identity: identityOf(each, run), questions: run.questions });
    }
  });
  const { model } = latest;
  const usable = labelled.filter(({ each, questions }) => {
    const answered = eventOf(each, "answered");
    return !answered || (answered.model === model && questions === QUESTIONS_VERSION);
  });
  usable.sort((a, b) => a.at - b.at);

  const distinct = new Map(usable.map(({ identity, each }) => [identity, each]));
  const judged: Judged[] = [];
  for (const each of distinct.values()) {
    const after = await decidedUnder(each, config);
    const now = after && fateOf(each, after);
    if (isRight(now) || isWrong(now)) judged.push({ each, now });
  }

  const providers = await providersOf({ host, config });
  const hasClassifier = model !== undefined || providers.length > 0;
  // Labels say nothing of a module that judges nothing.
  const judging = MODULE_NAMES.filter((module) => partsOf(module).some(({ asks }) => asks));
  const advice = await Promise.all(judging.map((module) => adviseOn(module, judged, config, hasClassifier)));
  const changes = advice.flatMap(({ module, action, move }): Layer[] => [
    action === "promote" ? { modules: { [module]: { shadow: false } } } : {},
    move?.holds ? layerOf([[move.key.split("."), move.to]]) : {},
  ]);
  return { model, setAside: labelled.length - usable.length, advice, paste: merge(...changes), ...problems };
}
