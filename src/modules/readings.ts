import type { Reading } from "../events/vocabulary.ts";

/** Such as `blast_radius 2.6 >= 2`. */
export function showReading({ measure, value, is, threshold }: Reading): string {
  return `${measure} ${Number(value.toFixed(2))} ${is} ${threshold}`;
}

/** The row that fired and the numbers that drove it, in brackets. */
export function showGrounds({ row, readings }: { row: string; readings: readonly Reading[] }): string {
  return readings.length > 0 ? `(${row}: ${readings.map(showReading).join(", ")})` : `(${row})`;
}
