import { whyNot } from "../events/causes.ts";
import { LIMITS } from "../policy/limits.ts";
import { type Job, type Report, Unanswered } from "./job.ts";
import { gather, nothingToJudge } from "./scope.ts";
import { Search } from "./search.ts";
import { unratedLines } from "./shortlist.ts";
import { listOf } from "./source.ts";
import { sheetOf, whole, windowsOf } from "./windows.ts";

export interface FindCodeInput {
  goal: string;
  path?: string;
}

const BEST = 5;
const WINDOW_LINES = 160;

export async function findCode(job: Job, { goal, path = "." }: FindCodeInput): Promise<Report> {
  const search = new Search(job, "implements", goal);
  const scope = await gather(job, { paths: [path], most: LIMITS.findFiles });
  const { sources, skipped } = scope;
  if (sources.length + skipped.length === 0) throw nothingToJudge(scope);
  const windows = sources.flatMap((source) => windowsOf(whole(sheetOf(source)), WINDOW_LINES, job.maxStateChars / 2));
  const { rated, failed, unrated } = await search.rate(windows, BEST);
  if (failed[0] && rated.length === 0) throw new Unanswered(failed[0]);

  const { matchAt } = job.runtime.config.tools.find;
  const found = await search.winners(rated, matchAt, BEST);
  const matches = found
    .slice(0, BEST)
    .map(({ sheet, first, last, probability }) => ({ path: sheet.path, start: first, end: last, probability }));
  const reasons = new Map(failed.map((each) => [each.sheet.path, whyNot(each)]));
  const unjudged = [...reasons].map(([path, reason]) => ({ path, reason }));
  const unseen = new Set(unrated.map(({ sheet }) => sheet.path));
  for (const { sheet } of [...rated, ...failed]) unseen.delete(sheet.path);
  const judged = sources.length - unjudged.length - unseen.size;
  const ifComplete = matches.length > 0 ? "found" : "no_match";
  const status = skipped.length + unjudged.length + unrated.length > 0 ? "incomplete" : ifComplete;
  return {
    headline: `${status}: ${found.length} at ${matchAt} or more, in ${judged} files judged`,
    lines: [
      ...matches.map(({ path, start, end, probability }) => `${path}:${start}-${end} (${probability})`),
      ...(found.length > BEST ? [`These are the best ${BEST}.`] : []),
      ...(status === "incomplete" ? ["The code may also be in what was not judged."] : []),
      ...unratedLines(unrated),
      ...listOf("Unjudged", unjudged),
      ...listOf("Skipped", skipped),
    ],
    data: { status, matches, judged, unjudged, skipped, not_rated: unrated.length },
  };
}
