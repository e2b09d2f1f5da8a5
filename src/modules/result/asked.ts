// Tells output that the agent asked to see from a log that a command happened to print.

import { accessOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { readCall } from "../../host/reading.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Place } from "../../shell/analysis.ts";
import { effectsOf, ownPrograms, type Run } from "../../shell/effects.ts";
import { DRY_RUN, filesPrintedBy, PREVIEW_NAME, soundsLikePreview } from "../../shell/requests.ts";

/** `content` is a file, a range, a diff or a search. A `listing` is often only the coda of a build. */
type View = "content" | "listing" | "log";

const LOG_EXTENSION = /\.(?:log|out|output|err)(?:\.\d+)?(?:\.gz)?$/i;
const LOG_AS_TEXT = /(?:^|[/_.-])(?:logs?|output|stdout|stderr)(?:[_.-][^/]*)?\.(?:txt|jsonl)$/i;
const IN_LOG_FOLDER = /^\/var\/log\/|(?:^|\/)logs?\/[^/.]+(?:\.txt|\.jsonl)?$/;

const DIFF = /^(?:diff --git |Diff in \S+:|--- .*\n\+\+\+ .*\n@@ )/m;
const MARKDOWN = /^(?:#{1,4} \S|```)/;
const CODE = /[;{}]$|^\s*(?:import|from|def|class|func|fn|return|const|let)\b|^\s*"[^"]+": /;
const JSON_RECORD = /^\{"/;
const TIMESTAMPED = /^(?:\W{0,2}|\{.{0,40}")(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d/;
const LEAST_MARKDOWN_LINES = 3;
const LEAST_CODE_SHARE = 0.25;
const LEAST_TIMESTAMPED_SHARE = 0.6;

/** Whether a call only shows what it would do. Here a name is enough, since a wrong guess only keeps more. */
export function isPreview(call: ToolCall, place: Place): boolean {
  if (accessOf(call)) return false;
  const reading = readCall(call, place);
  if (reading?.command === undefined) return PREVIEW_NAME.test(call.tool) || DRY_RUN.test(JSON.stringify(call.input));
  if (reading.runs.some((run) => run.isPreview && !run.isGuess)) return true;
  const programs = ownPrograms(reading.runs).filter(({ onlyReads }) => !onlyReads);
  return !reading.traits.checks && programs.some(soundsLikePreview);
}

function isLogFile(path: string): boolean {
  return LOG_EXTENSION.test(path) || LOG_AS_TEXT.test(path) || IN_LOG_FOLDER.test(path);
}

/** Undefined for a program that does work, or only passes on what another one printed. */
function viewOf(run: Run, looksLikeLog: boolean): View | undefined {
  const files = filesPrintedBy(run);
  if (files?.length === 0) return undefined;
  if (files) return looksLikeLog || files.every(isLogFile) ? "log" : "content";
  const [shown] = effectsOf([run], "show");
  if (shown && shown.what !== "files") return shown.what;
  return run.code?.printsFile && !looksLikeLog ? "content" : undefined;
}

function shareOf(lines: readonly string[], matches: (line: string) => boolean): number {
  return lines.filter(matches).length / Math.max(1, lines.length);
}

/** Whether it reads as source or as a report, whatever printed it. */
function isDocument(lines: readonly string[]): boolean {
  if (lines.filter((line) => MARKDOWN.test(line)).length >= LEAST_MARKDOWN_LINES) return true;
  const isLogLine = (line: string): boolean => JSON_RECORD.test(line) || TIMESTAMPED.test(line);
  return shareOf(lines, (line) => CODE.test(line) && !isLogLine(line)) >= LEAST_CODE_SHARE;
}

/** Whether a result is a file, a range, a diff, a search, a listing or a preview that the call asks for, and not a log. */
export function isAskedFor(call: ToolCall, text: string, isError: boolean, place: Place): boolean {
  const access = accessOf(call);
  if (access) return access === "read";
  if (isPreview(call, place)) return true;
  const sample = text.slice(0, LIMITS.shapeChars);
  const lines = sample
    .split("\n")
    .map((line) => line.trimEnd())
    .filter((line) => line !== "");
  const reading = readCall(call, place);
  if (reading?.command === undefined) return !isError && (DIFF.test(sample) || isDocument(lines));

  const { runs, traits } = reading;
  const looksLikeLog = shareOf(lines, (line) => TIMESTAMPED.test(line)) >= LEAST_TIMESTAMPED_SHARE;
  const onlyPrints = runs.every((run) => run.role === "other" || run.onlyReads);
  const shown = runs.filter(({ isGuess, role }) => !isGuess && (role !== "other" || onlyPrints));
  const views = new Set(shown.map((run) => viewOf(run, looksLikeLog)));
  if (views.has("content")) return true;
  // A formatter's check prints only a diff, where a runner prints one among its failures.
  if (traits.checks) return !views.has("log") && sample.search(DIFF) === 0;
  if (views.has("log")) return false;
  if (views.has("listing") || DIFF.test(sample)) return true;
  return !isError && isDocument(lines);
}
