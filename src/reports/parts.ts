// A report is written once, as this data. `lines.ts` shows it in a terminal, and `html/page.ts` on a page.

import type { Problems } from "../evidence/logs.ts";
import type { Phrase } from "../modules/module.ts";

/** A colour with a meaning. */
export type Tone = "plain" | "accent" | "good" | "warn" | "bad";

/** The tone of each series, in the order of the legend. */
type Legend = Readonly<Record<string, Tone>>;

export type Cell = string | number | { code: string };

/** A headline number. */
export interface Figure {
  label: string;
  value: string | number;
  note?: string;
  tone?: Tone;
}

/** Bars with one label and different series are stacked. */
interface Bar {
  label: string;
  value: number;
  series?: string;
}

/** Only a page draws these. */
export type Plot = { caption: string; legend?: Legend } & (
  | { kind: "bars"; bars: readonly Bar[]; format?(value: number): string }
  | { kind: "days"; days: readonly { day: Date; count: number }[] }
  | { kind: "reliability"; bins: readonly { forecast: number; observed: number; count: number }[] }
  | { kind: "sweep"; now: number; points: readonly { value: number; series: string; share: number | null }[] }
);

export interface Part {
  title: string;
  text?: readonly Phrase[];
  plots?: readonly Plot[];
  head?: readonly string[];
  rows?: readonly (readonly Cell[])[];
  /** The rows say what the plots do, so a page leaves them out. */
  isPlotted?: true;
  /** Makes the rows a list, which may be cut short. It has this many in all. */
  total?: number;
  /** How many rows of the list, or inner parts, a terminal shows. */
  brief?: number;
  parts?: readonly Part[];
}

export interface NextStep {
  what: string;
  command?: string;
}

export interface Report {
  /** What follows "pi-jev" in the page's title. */
  name: string;
  /** What it covers, and what matters most. */
  headline: readonly Phrase[];
  figures?: readonly Figure[];
  /** What could not be read. A terminal gets these as warnings. */
  problems?: Problems;
  parts: readonly Part[];
  /** A step that does not apply is `false`. */
  next?: readonly (NextStep | false)[];
}

/** Without those that do not apply. */
export function applying<T>(items: readonly (T | false | undefined)[] = []): T[] {
  return items.filter((item) => item !== false && item !== undefined) as T[];
}

/** Leaves out each part that is only a table, and has no rows. */
export function shownParts(parts: readonly Part[] = []): Part[] {
  return parts.filter(({ rows, text }) => rows?.length !== 0 || applying(text).length > 0);
}

/** The headline of a report that has no decision to go on. */
export function nothingLogged({ errors }: Problems, period = ""): string {
  if (errors.length > 0) return `No decision could be read${period}.`;
  return `No decision is logged${period}. Work with Pi for a while, with telemetry.enabled left on.`;
}

export function listed(rows: readonly (readonly Cell[])[], total = rows.length): Pick<Part, "rows" | "total"> {
  return { rows, total };
}

export function percent(share: number | null | undefined): string {
  return share === null || share === undefined ? "-" : `${Number((share * 100).toFixed(1))}%`;
}

/** Null, as JSON can say it, when there is nothing to divide by. */
export function shareOf(part: number, whole: number): number | null {
  return whole === 0 ? null : part / whole;
}

/** By nearest rank. Null if there are no values. */
export function quantile(values: readonly number[], share: number): number | null {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? null;
}

export function milliseconds(ms: number | null): string {
  return ms === null ? "-" : `${ms.toLocaleString("en")} ms`;
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}

export function countOf<T>(items: readonly T[], isCounted: (item: T) => unknown): number {
  return items.filter(isCounted).length;
}

/** How often each name occurs. */
export function countsOf(names: readonly (string | undefined)[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) if (name) counts.set(name, (counts.get(name) ?? 0) + 1);
  return Object.fromEntries(counts);
}
