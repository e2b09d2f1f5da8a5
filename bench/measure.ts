/** One figure. Where it has a target, `met` says whether this run reached it. */
export interface Row {
  measure: string;
  value: number;
  unit: string;
  target?: string;
  met?: boolean;
}

/** The folder of public data, for the figures that need it. */
export const DATA: string | undefined = process.env.PI_JEV_TEST_DATA;

export function percentile(samples: readonly number[], share: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)] ?? Number.NaN;
}
