import { LIMITS } from "../policy/limits.ts";
import { type Job, Refusal, type Report, Unanswered } from "./job.ts";
import { gather, nothingToJudge } from "./scope.ts";
import { linesIn, Search } from "./search.ts";
import {
  joined,
  likeliestFirst,
  lineCount,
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
const bounds = ({ first, last }: Window) => ({ start: first, end: last });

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
  const search = new Search(job, "relevant", goal);
  const scope = await gather(job, { paths: [path], recursive: false, most: 2 });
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

  const windowLines = Math.max(WINDOW_LINES, Math.ceil(lines / MOST_WINDOWS));
  const windows = windowsOf(whole(sheet), windowLines, job.maxStateChars / 2);
  const long = windows.find((window) => sizeOf(window) > job.maxStateChars - goal.length - sheet.path.length);
  if (long)
    throw new Refusal(
      `line ${long.first} of ${sheet.path} is too long to judge (${sizeOf(long)} characters).`,
      "too-large",
    );
  const { rated, failed, unrated } = await search.rate(windows, most);
  if (failed[0])
    throw new Unanswered(failed[0], `Lines ${failed.slice(0, LIMITS.toolListed).map(span).join(", ")} were not rated.`);

  const { keepAt } = job.runtime.config.tools.read;
  const ranked = await search.winners(rated, keepAt, most);
  let room = LIMITS.toolResultChars;
  const shown = ranked.slice(0, most).filter((range) => {
    const fits = sizeOf(range) <= room;
    if (fits) room -= sizeOf(range);
    return fits;
  });
  const best = ranked.length > 0 ? ranked : rated.sort(likeliestFirst).slice(0, 3);
  const others = best.filter((range) => !shown.includes(range));
  shown.sort((a, b) => a.first - b.first);

  const count = shown.reduce((total, range) => total + linesIn(range), 0);
  const named = others.map((range) => `${span(range)} (${range.probability})`).join(", ");
  const unseen = joined(unrated.map((window) => ({ ...window, probability: 0 })));
  const judged = unseen.length > 0 ? "the rated" : `its ${lines}`;
  const [found, othersAre] =
    ranked.length > 0
      ? [`${count} of ${lines} lines`, "Also relevant, not shown"]
      : [`none of ${judged} lines reached ${keepAt}`, "Likeliest"];
  const report = shown.flatMap((range) => [`Lines ${span(range)} (${range.probability}):`, ...numbered(range)]);
  if (others.length > 0) report.push(`${othersAre}: lines ${named}`);
  if (unseen.length > 0)
    report.push(`Not rated, since they share fewer words with the goal: lines ${unseen.map(span).join(", ")}`);
  return {
    headline: `${sheet.path}: ${found}`,
    lines: report,
    data: {
      ...about,
      whole: false,
      ranges: shown.map((range) => ({ ...bounds(range), probability: range.probability, text: textOf(range) })),
      not_rated: unseen.map(bounds),
      not_shown: others.map((range) => ({ ...bounds(range), probability: range.probability })),
    },
  };
}
