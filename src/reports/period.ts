import { openedAt, sessionTime } from "../events/steps.ts";
import type { Problems } from "../evidence/logs.ts";
import { type Case, forEachRun, type Run } from "../evidence/runs.ts";
import { deciderOf } from "../modules/index.ts";
import { isJudgment } from "../modules/verdicts.ts";
import { type Setup, withRuntime } from "./setup.ts";
import { excerptsOfLogs, subjectsOf } from "./subjects.ts";

export interface Period {
  /** With none, the user's own logs. */
  paths: readonly string[];
  days?: number | undefined;
}

const DAY_MS = 86_400_000;

export function startOf({ days }: Period): number {
  return days === undefined ? Number.NEGATIVE_INFINITY : Date.now() - days * DAY_MS;
}

/** Visits each log's run, cut to the period and to the cases that had something to judge. `lookUp` gives their subjects. */
export function forEachRunIn(
  period: Period,
  setup: Setup,
  visit: (run: Run, lookUp: (cases: Case[]) => Promise<Map<number, string>>) => Promise<void>,
): Promise<Problems> {
  const { paths } = period;
  const since = startOf(period);
  return withRuntime(setup, {}, async (runtime) => {
    const problems: Problems = { notes: [], errors: [] };
    const excerpts = await excerptsOfLogs(paths.length > 0 ? paths : [setup.folders.log], runtime);
    await forEachRun(paths, setup.folders, problems, async (run) => {
      const judged = run.cases.filter((each) => isJudgment(each) && !deciderOf(each).isAlwaysOn);
      const cases = judged.filter((each) => openedAt(each) >= since);
      const facts = run.facts.filter((step) => sessionTime(step) >= since);
      if (!run.file || cases.length + facts.length === 0) return;
      await visit({ ...run, cases, facts }, (some) => subjectsOf(run.session, some, excerpts));
    });
    return problems;
  });
}
