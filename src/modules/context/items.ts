import { accessOf, commandOf, does, linesAsked, pathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { checksOf, isFailed, resultsOf } from "../../host/outcomes/outcomes.ts";
import { readCall } from "../../host/reading.ts";
import type { Place } from "../../shell/analysis.ts";
import type { Content, ResultEntry, SessionEntry } from "../../store/session-entries.ts";
import { isPreview } from "../result/asked.ts";
import { filesShownBy, givesInstructions } from "./instructions.ts";

/** A tool result. */
export interface Output {
  call: ToolCall;
  /** Equal for two calls that fetch or attempt the same thing. */
  subject: string;
  failed: boolean;
  /** The file that it read or changed, and the lines of it that the context holds through this call. */
  file?: { path: string; changed: boolean; first: number; last: number };
  /** It is a read, or a command that prints a file. */
  showsFile: boolean;
  instructions: boolean;
  previews: boolean;
  /** A saved copy holds only text. */
  hasImages: boolean;
}

/** What pruning has taken from an output. */
export interface Cut {
  kind: "trim" | "pointer" | "stub";
  live: boolean;
  /** The text before any cut. */
  whole: readonly string[];
  /** Where a copy is, or in shadow would be. */
  savedAt: string | undefined;
  /** Whether fetching it again has been charged for. */
  charged: boolean;
}

/** One message of the context. */
export interface Item {
  id: string;
  turn: number;
  /** The user's request in which it arrived. */
  request: number;
  /** What the model would see with all pruning live, and its size. */
  texts: readonly string[];
  chars: number;
  /** What the model really gets, and its size. */
  sentTexts: readonly string[];
  sentChars: number;
  /** The tokens that live pruning has taken, and that shadow would take beyond those. */
  liveTokens: number;
  shadowTokens: number;
  output?: Output;
  cut?: Cut;
  /** The user's request for which the classifier spared it. */
  sparedFor?: number;
  /** Its text with the lines in place of its pointers, once what they point to has left the context. */
  expansion?: string | undefined;
}

/** Pi's own estimate for an image. */
const IMAGE_CHARS = 4800;
const CUT_BY_PI = /\[Showing lines \d+-(\d+) of /;
const NOTICE_CHARS = 200;

export function charsOf({ texts, images }: Content): number {
  return texts.reduce((sum, text) => sum + text.length, images * IMAGE_CHARS);
}

/** Every string in a JSON value, at any depth. */
export function stringsIn(json: unknown, skip?: (holder: Record<string, unknown>, key: string) => boolean): string[] {
  const values = [json];
  for (const value of values) {
    if (typeof value !== "object" || value === null) continue;
    const holder = value as Record<string, unknown>;
    for (const key of Object.keys(holder)) if (!skip?.(holder, key)) values.push(holder[key]);
  }
  return values.filter((value) => typeof value === "string");
}

export function subjectOf(call: ToolCall, place: Place): string {
  const file = does(call, "show") || accessOf(call) === "write";
  return `${call.tool} ${commandOf(call) ?? (file ? pathOf(call, place) : JSON.stringify(call.input))}`;
}

function fileOf(call: ToolCall, { texts, isError }: ResultEntry, place: Place): Output["file"] {
  const path = pathOf(call, place);
  if (path === undefined || isError) return undefined;
  if (accessOf(call) === "write")
    return { path, changed: true, first: 1, last: does(call, "replace") ? Number.POSITIVE_INFINITY : 0 };
  if (!does(call, "show")) return undefined;
  const { first, last } = linesAsked(call);
  const shown = CUT_BY_PI.exec(texts.at(-1)?.slice(-NOTICE_CHARS) ?? "")?.[1];
  return { path, changed: false, first, last: shown ? Number(shown) : last };
}

/** A pipe to `tail` hides a check's exit code, but not what it says. */
function showsFailedCheck(call: ToolCall, output: string, place: Place): boolean {
  const reading = accessOf(call) ? undefined : readCall(call, place);
  const checks = reading ? checksOf(reading) : [];
  return checks.length > 0 && resultsOf(checks, reading?.runs ?? [], { output, isError: false }).some(isFailed);
}

export function outputOf(call: ToolCall, result: ResultEntry, place: Place): Output {
  const file = fileOf(call, result, place);
  const instructions = givesInstructions(call, place);
  const showsFile = filesShownBy(call, place).length > 0;
  const failed = result.isError || showsFailedCheck(call, result.texts.join("\n"), place);
  const kinds = { showsFile, instructions, previews: isPreview(call, place), hasImages: result.images > 0 };
  return { call, subject: subjectOf(call, place), failed, file, ...kinds };
}

/** What an entry puts before the model, if anything. */
export function contentOf(entry: SessionEntry): Content | undefined {
  if (entry.kind === "compaction") return { texts: [entry.summary], images: 0 };
  if (entry.kind === "assistant")
    return entry.completed ? { texts: [...entry.texts, ...stringsIn(entry.calls)], images: 0 } : undefined;
  if (entry.kind === "other-message") return entry.seenByModel ? entry : undefined;
  return entry.kind === "user" || entry.kind === "result" ? entry : undefined;
}
