/** By nearest rank. Null if there are no values. */
export function quantile(values: readonly number[], share: number): number | null {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? null;
}

export function milliseconds(ms: number | null): string {
  return ms === null ? "-" : `${ms.toLocaleString("en")} ms`;
}
