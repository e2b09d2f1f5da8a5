/** One figure. Where it has a target, `met` says whether this run reached it. */
export interface Row {
  measure: string;
  value: number;
  unit: string;
  target?: string;
  met?: boolean;
  /** Where `value` is the p95 of some waits. */
  spread?: { p50: number; p95: number; p99: number; samples: number };
}

/** The folder of public data, for the figures that need it. */
export const DATA: string | undefined = process.env.PI_JEV_TEST_DATA;

export function percentile(samples: readonly number[], share: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)] ?? Number.NaN;
}

/** A figure that should not pass `most`. */
export function atMost(measure: string, value: number, unit: string, most: number): Row {
  return { measure, value, unit, target: `≤ ${most}`, met: value <= most };
}

export function atLeast(measure: string, value: number, unit: string, least: number): Row {
  return { measure, value, unit, target: `≥ ${least}`, met: value >= least };
}

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function sum(samples: readonly number[]): number {
  return samples.reduce((total, sample) => total + sample, 0);
}
