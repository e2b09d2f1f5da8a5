// Each logged decision as a flat row. The statistics count these, and the CSV lists them.
import { stringify } from "csv-stringify/sync";
import { eventOf, latencyMs, openedAt, sessionTime } from "../../events/steps.ts";
import { visible } from "../../events/text.ts";
import { idOf } from "../../evidence/ids.ts";
import type { Problems } from "../../evidence/logs.ts";
import { type Case, forEachRun, type Run, startOf, verdictLabel } from "../../evidence/runs.ts";
import { deciderOf } from "../../modules/index.ts";
import { showReading } from "../../modules/readings.ts";
import { acts, isJudgment } from "../../modules/verdicts.ts";
import type { Excerpts } from "../excerpts.ts";
import type { Setup } from "../setup.ts";
import { subjectsOf, withExcerpts } from "../subjects.ts";

export interface Period {
  /** With none, the user's own logs. */
  paths: readonly string[];
  days?: number;
}

export type Row = ReturnType<typeof rowOf>;

const COLUMNS =
  "id,time,session,module,mode,tool,outcome,row,readings,unjudged,choice,label,latency_ms,model,source,subject";

export function rowOf(each: Case, run: Run) {
  const { verdict, opening } = each;
  const answered = eventOf(each, "answered");
  return {
    // Without the mark, a spreadsheet reads some ids as a time of day.
    id: `#${idOf(run.name, each.id)}`,
    time: new Date(openedAt(each)).toISOString(),
    session: run.session.id,
    module: verdict.module,
    mode: verdict.live ? "live" : "shadow",
    tool: "tool" in opening ? opening.tool : undefined,
    acts: acts(verdict),
    // A case that had no answer and led to nothing is never called allowed.
    outcome: verdict.unjudged && !acts(verdict) ? "unjudged" : verdict.outcome,
    row: verdict.row,
    readings: verdict.readings.map(showReading).join(" and "),
    unjudged: verdict.unjudged,
    choice: "choice" in verdict ? verdict.choice : undefined,
    label: verdictLabel(each)?.label,
    latency_ms: latencyMs(each),
    model: answered?.model,
    source: answered?.source,
  };
}

/** Visits each log's run, cut to the period and to the cases that had something to judge. */
export function forEachRunIn(
  { paths, days }: Period,
  setup: Setup,
  visit: (run: Run, excerpts: Excerpts) => Promise<void>,
): Promise<Problems> {
  const since = startOf(days);
  return withExcerpts(paths, setup, {}, async (excerpts) => {
    const problems: Problems = { notes: [], errors: [] };
    await forEachRun(paths, setup.folders, problems, async (run) => {
      const judged = run.cases.filter((each) => isJudgment(each) && !deciderOf(each).isAlwaysOn);
      const cases = judged.filter((each) => openedAt(each) >= since);
      const facts = run.facts.filter((step) => sessionTime(step) >= since);
      if (run.file && cases.length + facts.length > 0) await visit({ ...run, cases, facts }, excerpts);
    });
    return problems;
  });
}

/** One line to a row, and no formula: a spreadsheet also takes one that comes after spaces. */
function inert(text: string): string {
  return visible(text).replaceAll("\n", "\\n").trimStart();
}

/** Writes the decisions as CSV, a log at a time. */
export function exportCsv(period: Period, setup: Setup, write: (text: string) => void): Promise<Problems> {
  const columns = COLUMNS.split(",");
  write(stringify([columns]));
  return forEachRunIn(period, setup, async (run, excerpts) => {
    const subjects = await subjectsOf(run.session, run.cases, excerpts);
    const rows = run.cases.map((each) => ({ ...rowOf(each, run), subject: subjects.get(each.id) }));
    // Quoted where a spreadsheet of another locale would split it.
    write(stringify(rows, { columns, escape_formulas: true, quoted_match: ";", cast: { string: inert } }));
  });
}
