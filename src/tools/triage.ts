import { createContext, Script } from "node:vm";
import { whyNot } from "../events/causes.ts";
import { LIMITS } from "../policy/limits.ts";
import { type Job, Refusal, type Report, Unanswered } from "./job.ts";
import { gather, nothingToJudge } from "./scope.ts";
import { Search } from "./search.ts";
import { unratedLines } from "./shortlist.ts";
import { listOf, type Source } from "./source.ts";
import { likeliestFirst, lineCount, type Sheet, sheetOf, sizeOf, type Window, whole, windowsOf } from "./windows.ts";

export interface TriageInput {
  goal: string;
  paths?: string[];
  pattern?: string;
  ignore_case?: boolean;
  max_kept?: number;
}

const CONTEXT_LINES = 15;
const NAMED_HITS = 8;

/** Gives the numbers of the lines that match. It runs as a script, since only that can be stopped when a pattern runs away. */
function matcher(pattern: string, ignoreCase = false): (source: Source) => number[] {
  const script = new Script("text.split(/\\r?\\n/).flatMap((line, at) => (pattern.test(line) ? [at + 1] : []))");
  const context = createContext({});
  try {
    context.pattern = new RegExp(pattern, ignoreCase ? "i" : "");
  } catch (error) {
    throw new Refusal(`pattern is not valid. ${(error as Error).message}.`);
  }
  return ({ path, text }) => {
    context.text = text.replace(/\r?\n$/, "");
    try {
      return text === "" ? [] : [...script.runInContext(context, { timeout: LIMITS.toolPatternMs })];
    } catch {
      throw new Refusal(`pattern took over ${LIMITS.toolPatternMs} ms on ${path}. Write a simpler one.`);
    }
  };
}

/** As few windows as hold every hit with the lines around it. */
function around(sheet: Sheet, hits: readonly number[], chars: number): Window[] {
  const windows: Window[] = [];
  for (const hit of hits) {
    const [open, last] = [windows.at(-1), Math.min(lineCount(sheet), hit + CONTEXT_LINES)];
    const first = Math.max(1, hit - CONTEXT_LINES);
    if (open && (first <= open.last || sizeOf({ ...open, last }) <= chars / 4)) open.last = last;
    else windows.push({ sheet, first, last });
  }
  return windows.flatMap((window) => windowsOf(window, Number.POSITIVE_INFINITY, chars));
}

/** Such as `src/a.ts:3,40 (0.9)`. */
function lineOf({ path, lines, probability }: { path: string; lines?: number[]; probability?: number }): string {
  const named = lines && lines.length > NAMED_HITS ? [...lines.slice(0, NAMED_HITS), "…"] : lines;
  const place = named ? `${path}:${named.join(",")}` : path;
  return probability === undefined ? place : `${place} (${probability})`;
}

export async function triage(job: Job, input: TriageInput): Promise<Report> {
  const { config, secrets, toolUse } = job.runtime;
  const { shadow, keepAt, maxKept } = config.tools.triage;
  const { goal, paths, pattern, max_kept: most = maxKept } = input;
  const search = new Search(job, "relevant", goal);
  if (!paths && !pattern) throw new Refusal("give paths, a pattern, or both.");
  const linesIn = pattern ? matcher(pattern, input.ignore_case) : undefined;
  const hits = new Map<string, number[]>();
  const where = (source: Source): boolean => {
    if (linesIn) hits.set(source.path, linesIn(source));
    return hits.get(source.path)?.length !== 0;
  };
  const scope = await gather(job, { paths: paths ?? ["."], most: LIMITS.findFiles, where });
  if (scope.sources.length === 0) throw nothingToJudge(scope);

  const candidates = scope.sources.map(sheetOf);
  const chars = job.maxStateChars / 2;
  const windows = candidates.flatMap((sheet) => {
    const lines = hits.get(sheet.path);
    return lines ? around(sheet, lines, chars) : windowsOf(whole(sheet), Number.POSITIVE_INFINITY, chars);
  });
  const { rated, failed, unrated } = await search.rate(windows);
  if (failed[0] && rated.length === 0) throw new Unanswered(failed[0]);

  // A file is as relevant as its best window, and one with a window that got no answer is never dropped.
  const best = new Map<Sheet, number>();
  for (const { sheet, probability } of rated) best.set(sheet, Math.max(probability, best.get(sheet) ?? 0));
  const doubts = new Map(failed.map((each) => [each.sheet, whyNot(each)]));
  // Nor does one count as dropped that may hold what is wanted where nobody looked.
  const unseen = new Set(unrated.map(({ sheet }) => sheet));
  const probabilityOf = (sheet: Sheet): number => best.get(sheet) ?? 0;
  const isOpen = (sheet: Sheet): boolean => unseen.has(sheet) && probabilityOf(sheet) < keepAt;
  const sheets = candidates.filter((sheet) => doubts.has(sheet) || !isOpen(sheet));
  const ranked = sheets
    .filter((sheet) => !doubts.has(sheet))
    .map((sheet) => ({ sheet, probability: probabilityOf(sheet) }))
    .sort(likeliestFirst);
  const passing = ranked.filter(({ probability }) => probability >= keepAt).length;
  const dropped = ranked.splice(Math.min(passing, most));
  for (const { absolute } of sheets) toolUse.dropped.delete(absolute);
  for (const { sheet } of dropped) toolUse.dropped.add(sheet.absolute);

  // In shadow the agent must not learn the ranking, or what it reads would say nothing about it.
  const kept: { sheet: Sheet; probability?: number }[] = shadow
    ? candidates.slice(0, LIMITS.toolFiles).map((sheet) => ({ sheet }))
    : ranked;
  const entries = kept.map(({ sheet: { path }, probability }) => ({
    path,
    ...(probability !== undefined && { probability }),
    ...(linesIn && { lines: hits.get(path) }),
  }));
  const unjudged = shadow ? [] : [...doubts].map(([{ path }, reason]) => ({ path, reason }));
  return {
    headline: shadow
      ? `kept all ${candidates.length} files, since triage is in shadow`
      : `kept ${kept.length + unjudged.length} of ${candidates.length} files`,
    lines: [
      ...entries.map(lineOf),
      ...unjudged.map(({ path, reason }) => `${path} (kept unjudged: ${reason})`),
      ...(!shadow && passing > most ? [`${passing - most} more reached ${keepAt}. Raise max_kept to see them.`] : []),
      ...unratedLines(unrated),
      ...listOf("Skipped", scope.skipped),
    ],
    data: {
      candidates: candidates.length,
      kept: entries,
      unjudged,
      not_rated: unrated.length,
      skipped: scope.skipped,
      shadow,
    },
    facts: {
      shadow,
      dropped: dropped.map(({ sheet, probability }) => ({ file: secrets.hash(sheet.absolute), probability })),
    },
  };
}
