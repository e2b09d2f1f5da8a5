import { calibrationOf, type Example, type Scored, score, shouldAct } from "../../evidence/truth.ts";
import type { Config, ModuleName } from "../../policy/config.ts";
import { valueAt } from "../../policy/layers.ts";
import { alone } from "./alone.ts";
import { chanceOfWins } from "./measures.ts";
import { type Range, RangeDecider, rangeOf } from "./threshold.ts";

export interface Judged {
  example: Example;
  /** Under the user's config as it is now. */
  now: Scored;
}

/** A threshold that was fitted on one half of the labels, and how it did on the other. */
export interface Move {
  key: string;
  from: number;
  to: number;
  fittedOn: number;
  checkedOn: number;
  wrongBefore: number;
  wrongAfter: number;
  /** The chance of so clear a gain on the other half, if the move were no better. */
  chance: number;
  holds: boolean;
}

const SIGNIFICANCE = 0.05;

function keysOf(module: string, config: Config): string[] {
  return (calibrationOf({ module }).thresholds?.(config) ?? []).map((key) => `${module}.${key}`);
}

/** A case that cannot be decided at a value counts as wrong there. One that rests on no answer stays as it is. */
async function rightsOver(range: Range, cases: readonly Judged[], config: Config): Promise<boolean[][]> {
  const decider = new RangeDecider(range, true);
  const rights: boolean[][] = [];
  for (const { example, now } of cases) {
    const before = example.steps.some(({ event }) => event.type === "answered") && alone(example, config);
    const decided = before ? await decider.decide(before) : undefined;
    rights.push(
      decided?.map((after) => !!after && score(example, after).right === true) ?? range.values.map(() => !!now.right),
    );
  }
  return rights;
}

/** Both halves get their share of each kind of case, old and new. */
function halves(cases: readonly Judged[]): [Judged[], Judged[]] {
  const kinds = [...Map.groupBy(cases, ({ example }) => shouldAct(example)).values()];
  const half = (side: number): Judged[] => kinds.flatMap((kind) => kind.filter((_, at) => at % 2 === side));
  return [half(0), half(1)];
}

/** The one move that does best on half of the labels. Only that move ever sees the other half. */
export async function bestMove(
  module: ModuleName,
  cases: readonly Judged[],
  config: Config,
): Promise<Move | undefined> {
  const [fit, check] = halves(cases);
  const { missWeight = 1 } = calibrationOf({ module });
  const weights = fit.map(({ example }) => (shouldAct(example) ? missWeight : 1));
  const loss = (rights: boolean[]): number => weights.reduce((sum, weight, at) => (rights[at] ? sum : sum + weight), 0);
  let least = loss(fit.map(({ now }) => !!now.right));
  let best: { key: string; from: number; to: number } | undefined;
  for (const name of least > 0 ? keysOf(module, config) : []) {
    const range = rangeOf(name);
    const from = valueAt(config, range.path) as number;
    const rights = await rightsOver(range, fit, config);
    const losses = range.values.map((_, at) => loss(rights.map((each) => !!each[at])));
    if (Math.min(...losses) >= least) continue;
    least = Math.min(...losses);
    const nearestFirst = range.values
      .filter((_, at) => losses[at] === least)
      .sort((a, b) => Math.abs(a - from) - Math.abs(b - from));
    // The nearest value sits right at a labelled case. One more step, where that costs nothing, leaves a margin.
    best = { key: range.path.join("."), from, to: nearestFirst[nearestFirst.length > 2 ? 1 : 0] as number };
  }
  if (!best) return undefined;

  const rights = await rightsOver(rangeOf(best.key, { from: best.to, to: best.to }), check, config);
  const mended = check.filter(({ now }, at) => !now.right && rights[at]?.[0]);
  const broken = check.filter(({ now }, at) => now.right && !rights[at]?.[0]);
  const wrongBefore = check.filter(({ now }) => !now.right).length;
  const chance = chanceOfWins(mended.length, broken.length);
  const opensHole = missWeight > 1 && broken.some(({ example }) => shouldAct(example));
  return {
    ...best,
    fittedOn: fit.length,
    checkedOn: check.length,
    wrongBefore,
    wrongAfter: wrongBefore - mended.length + broken.length,
    chance,
    holds: chance < SIGNIFICANCE && !opensHole,
  };
}
