import { stringify } from "csv-stringify/sync";
import { eventOf, latencyMs, openedAt } from "../../events/steps.ts";
import { visible } from "../../events/text.ts";
import { idOf } from "../../evidence/ids.ts";
import type { Problems } from "../../evidence/logs.ts";
import { type Case, type Run, verdictLabel } from "../../evidence/runs.ts";
import { showReading } from "../../modules/readings.ts";
import { outcomeOf } from "../../modules/verdicts.ts";
import { forEachRunIn, type Period } from "../period.ts";
import type { Setup } from "../setup.ts";

type Column = (each: Case, run: Run, subject: string | undefined) => string | number | undefined;

const COLUMNS: Readonly<Record<string, Column>> = {
  // Without the mark, a spreadsheet reads some ids as a time of day.
  id: ({ id }, run) => `#${idOf(run.name, id)}`,
  time: (each) => new Date(openedAt(each)).toISOString(),
  session: (_, run) => run.session.id,
  module: ({ verdict }) => verdict.module,
  mode: ({ verdict }) => (verdict.live ? "live" : "shadow"),
  tool: ({ opening }) => ("tool" in opening ? opening.tool : undefined),
  outcome: ({ verdict }) => (outcomeOf(verdict) === "unjudged" ? "unjudged" : verdict.outcome),
  row: ({ verdict }) => verdict.row,
  readings: ({ verdict }) => verdict.readings.map(showReading).join(" and "),
  unjudged: ({ verdict }) => verdict.unjudged,
  choice: ({ verdict }) => ("choice" in verdict ? verdict.choice : undefined),
  label: (each) => verdictLabel(each)?.label,
  latency_ms: latencyMs,
  model: (each) => eventOf(each, "answered")?.model,
  source: (each) => eventOf(each, "answered")?.source,
  subject: (_, __, subject) => subject,
};

/** One line to a row, and no formula: a spreadsheet also takes one that comes after spaces. */
function inert(text: string): string {
  return visible(text).replaceAll("\n", "\\n").trimStart();
}

/** Writes the decisions as CSV, a log at a time. */
export function exportCsv(period: Period, setup: Setup, write: (text: string) => void): Promise<Problems> {
  write(stringify([Object.keys(COLUMNS)]));
  return forEachRunIn(period, setup, async (run, lookUp) => {
    const subjects = await lookUp(run.cases);
    const rows = run.cases.map((each) => Object.values(COLUMNS).map((cell) => cell(each, run, subjects.get(each.id))));
    // Quoted where a spreadsheet of another locale would split it.
    write(stringify(rows, { escape_formulas: true, quoted_match: ";", cast: { string: inert } }));
  });
}
