import { LIMITS } from "../policy/limits.ts";
import { Refusal, Unanswered } from "./errors.ts";
import type { Job, Report } from "./job.ts";
import { gather, nothingToJudge } from "./scope.ts";
import { shortlist } from "./shortlist.ts";
import {
  afford,
  joined,
  likeliestFirst,
  lineCount,
  narrow,
  rate,
  searchFor,
  sheetOf,
  sizeOf,
  textOf,
  type Window,
  whole,
  windowsOf,
} from "./windows.ts";

export interface ReadRelevantInput {
  path: string;
  goal: string;
  max_ranges?: number;
}

const WHOLE_BELOW_LINES = 120;
const WINDOW_LINES = 120;
/** A longer file gets longer windows, not more of them. */
const MOST_WINDOWS = 48;
const DEFAULT_RANGES = 5;

const span = ({ first, last }: Window): string => `${first}-${last}`;

function numbered(window: Window): string[] {
  const lines = textOf(window)
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
  return lines.map((line, at) => `${window.first + at}\t${line}`);
}

export async function readRelevant(
  job: Job,
  { path, goal, max_ranges: most = DEFAULT_RANGES }: ReadRelevantInput,
): Promise<Report> {
  const search = searchFor("relevant", goal);
  const scope = await gather(job, { paths: [path], recursive: false, most: 2, beyond: "skip" });
  const [source, another] = scope.sources;
  if (!source) throw nothingToJudge(scope);
  if (another) throw new Refusal(`${path} is more than one file. Use find_code or jev_triage to choose among files.`);
  const sheet = sheetOf(source);
  const lines = lineCount(sheet);
  const about = { path: sheet.path, lines };
  if (lines < WHOLE_BELOW_LINES && sheet.text.length <= LIMITS.toolResultChars) {
    const ranges = lines > 0 ? [{ start: 1, end: lines, text: sheet.text }] : [];
    return {
      headline: `${sheet.path}: all ${lines} lines, since it is short`,
      lines: lines > 0 ? numbered(whole(sheet)) : [],
      data: { ...about, whole: true, ranges },
    };
  }

  const windows = windowsOf(
    whole(sheet),
    Math.max(WINDOW_LINES, Math.ceil(lines / MOST_WINDOWS)),
    job.maxStateChars / 2,
  );
  const long = windows.find((window) => sizeOf(window) > job.maxStateChars - goal.length - sheet.path.length);
  if (long)
    throw new Refusal(
      `line ${long.first} of ${sheet.path} is too long to judge (${sizeOf(long)} characters).`,
      "too-large",
    );
  const { chosen, unrated } = await shortlist(goal, windows, job.mostWindows);
  afford(job, search, chosen, most);
  const { rated, failed } = await rate(job, search, chosen);
  if (failed[0])
    throw new Unanswered(failed[0], `Lines ${failed.slice(0, LIMITS.toolListed).map(span).join(", ")} were not rated.`);

  const { keepAt } = job.runtime.config.tools.read;
  const winners = rated.filter(({ probability }) => probability >= keepAt);
  const ranked = joined(await narrow(job, search, winners, keepAt, most)).sort(likeliestFirst);
  let room = LIMITS.toolResultChars;
  const shown = ranked.slice(0, most).filter((range) => {
    const fits = sizeOf(range) <= room;
    if (fits) room -= sizeOf(range);
    return fits;
  });
  const others = (ranked.length > 0 ? ranked : rated.sort(likeliestFirst).slice(0, 3)).filter(
    (range) => !shown.includes(range),
  );
  shown.sort((a, b) => a.first - b.first);

  const count = shown.reduce((total, { first, last }) => total + last - first + 1, 0);
  const named = others.map((range) => `${span(range)} (${range.probability})`).join(", ");
  const unseen = joined(unrated.map((window) => ({ ...window, probability: 0 })));
  return {
    headline:
      ranked.length > 0
        ? `${sheet.path}: ${count} of ${lines} lines`
        : `${sheet.path}: none of ${unseen.length > 0 ? "the rated" : `its ${lines}`} lines reached ${keepAt}`,
    lines: [
      ...shown.flatMap((range) => [`Lines ${span(range)} (${range.probability}):`, ...numbered(range)]),
      ...(others.length > 0 ? [`${ranked.length > 0 ? "Also relevant, not shown" : "Likeliest"}: lines ${named}`] : []),
      ...(unseen.length > 0
        ? [`Not rated, since they share fewer words with the goal: lines ${unseen.map(span).join(", ")}`]
        : []),
    ],
    data: {
      ...about,
      whole: false,
      ranges: shown.map((range) => ({
        start: range.first,
        end: range.last,
        probability: range.probability,
        text: textOf(range),
      })),
      not_rated: unseen.map(({ first, last }) => ({ start: first, end: last })),
      not_shown: others.map(({ first, last, probability }) => ({ start: first, end: last, probability })),
    },
  };
}
