import { LIMITS } from "../policy/limits.ts";
import { Unanswered, whyNot } from "./errors.ts";
import type { Job, Report } from "./job.ts";
import { gather, nothingToJudge } from "./scope.ts";
import { shortlist, unratedLines } from "./shortlist.ts";
import { listOf } from "./source.ts";
import { afford, joined, likeliestFirst, narrow, rate, searchFor, sheetOf, whole, windowsOf } from "./windows.ts";

export interface FindCodeInput {
  goal: string;
  path?: string;
}

const BEST = 5;
const WINDOW_LINES = 160;

export async function findCode(job: Job, { goal, path = "." }: FindCodeInput): Promise<Report> {
  const search = searchFor("implements", goal);
  const scope = await gather(job, { paths: [path], recursive: true, most: LIMITS.findFiles, beyond: "skip" });
  const { sources, skipped } = scope;
  if (sources.length + skipped.length === 0) throw nothingToJudge(scope);
  const windows = sources.flatMap((source) => windowsOf(whole(sheetOf(source)), WINDOW_LINES, job.maxStateChars / 2));
  const { chosen, unrated } = await shortlist(goal, windows, job.mostWindows);
  afford(job, search, chosen, BEST);
  const { rated, failed } = await rate(job, search, chosen);
  if (failed[0] && rated.length === 0) throw new Unanswered(failed[0]);

  const { matchAt } = job.runtime.config.tools.find;
  const winners = rated.filter(({ probability }) => probability >= matchAt).sort(likeliestFirst);
  const found = joined(await narrow(job, search, winners, matchAt, BEST)).sort(likeliestFirst);
  const matches = found
    .slice(0, BEST)
    .map(({ sheet, first, last, probability }) => ({ path: sheet.path, start: first, end: last, probability }));
  const unjudged = [...new Map(failed.map((each) => [each.sheet.path, whyNot(each)]))].map(([path, reason]) => ({
    path,
    reason,
  }));
  const unseen = new Set(unrated.map(({ sheet }) => sheet.path));
  for (const { sheet } of chosen) unseen.delete(sheet.path);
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
