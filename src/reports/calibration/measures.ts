import type { Forecast } from "../../evidence/truth.ts";
import { sum } from "../parts.ts";

export interface Reliability {
  count: number;
  brier: number;
  ece: number;
  /** Only those that hold something. `forecast` is the mean probability, and `observed` the share that happened. */
  bins: Record<"from" | "to" | "count" | "forecast" | "observed", number>[];
}

const BINS = 10;
/** Leaves 2.5% on each side. */
const Z = 1.959964;

const mean = <T>(items: readonly T[], of: (item: T) => number): number => sum(items.map(of)) / items.length;

/** The Brier score, and the expected calibration error over ten bins of equal width. A bin includes its lower edge. */
export function reliabilityOf(forecasts: readonly Forecast[]): Reliability {
  const binned = Map.groupBy(forecasts, ({ p }) => Math.min(BINS - 1, Math.floor(p * BINS + 1e-9)));
  const bins = [...binned]
    .sort(([a], [b]) => a - b)
    .map(([index, inside]) => ({
      from: index / BINS,
      to: (index + 1) / BINS,
      count: inside.length,
      forecast: mean(inside, ({ p }) => p),
      observed: mean(inside, ({ happened }) => Number(happened)),
    }));
  const gaps = sum(bins.map(({ count, forecast, observed }) => count * Math.abs(forecast - observed)));
  const brier = mean(forecasts, ({ p, happened }) => (p - Number(happened)) ** 2);
  return { count: forecasts.length, brier, ece: gaps / forecasts.length, bins };
}

/** Wilson's 95% interval for a share. With nothing counted it is 0 to 1. */
export function boundsOf(part: number, whole: number): [low: number, high: number] {
  if (whole === 0) return [0, 1];
  const centre = part + Z ** 2 / 2;
  const reach = Z * Math.sqrt((part * (whole - part)) / whole + Z ** 2 / 4);
  const scale = whole + Z ** 2;
  return [Math.max(0, (centre - reach) / scale), Math.min(1, (centre + reach) / scale)];
}

/** How many more cases, none of them wrong, bring the upper bound of the wrong share down to `most`. */
export function casesNeeded(wrong: number, whole: number, most: number): number {
  let more = 0;
  while (boundsOf(wrong, whole + more)[1] > most) more++;
  return more;
}

/** The sign test: the chance of at least this many wins, if wins and losses were equally likely. */
export function chanceOfWins(wins: number, losses: number): number {
  const tosses = wins + losses;
  let logTerm = -tosses * Math.LN2;
  let chance = Math.exp(logTerm);
  for (let lost = 1; lost <= losses; lost++) {
    logTerm += Math.log((tosses - lost + 1) / lost);
    chance += Math.exp(logTerm);
  }
  return Math.min(1, chance);
}
