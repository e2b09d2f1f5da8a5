// What can be said of a result from its call and its size alone.

import { basename } from "node:path";
import type { EventOf } from "../../events/events.ts";
import { aboutCall, accessOf, asRead, does, isOwnTool, isShell, pathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { readCall } from "../../host/reading.ts";
import { worksLocally } from "../../host/tool-arguments.ts";
import { isRecord } from "../../policy/layers.ts";
import type { Place } from "../../shell/analysis.ts";
import { textGivenTo } from "../../shell/effects.ts";
import type { ResultParts } from "../../workers/mask.ts";
import { countLines } from "../../workers/pieces.ts";

export interface ToolResult extends ResultParts {
  call: ToolCall;
  isError: boolean;
}

export type Facts = Omit<EventOf<"result.seen">, "live" | "flaggedInside">;

/** What Pi itself says of a command that printed nothing. */
const BARE_STATUS =
  /^(?:\(no output\)\s*)?(?:Command (?:exited with code \d+|aborted|timed out after [\d.]+ seconds))?$/;
const PI_COPY = /^pi-[a-z]+-[0-9a-f]{8,}\.\w+$/;
const SAVED_OUTPUT = /\bjev[\\/]outputs\b/;

/** A tool can pass on details from elsewhere, so only a file named as Pi names its copies is opened. */
export function fullOutputPathOf({ details }: ResultParts): string | undefined {
  const path = isRecord(details) ? details.fullOutputPath : undefined;
  return typeof path === "string" && PI_COPY.test(basename(path)) ? path : undefined;
}

/** The one file whose text a call returns or changes. */
export function fileOf(call: ToolCall, place: Place): string | undefined {
  return does(asRead(call), "show", "change", "replace") ? pathOf(asRead(call), place) : undefined;
}

/** The words or the path of a call, among which a file that it reads is named. */
function namedBy(call: ToolCall, place: Place): string {
  if (isShell(call)) return textGivenTo(readCall(call, place)?.runs ?? []);
  return fileOf(call, place) ?? pathOf(call, place) ?? "";
}

export function readsSavedOutput(call: ToolCall, place: Place): boolean {
  return SAVED_OUTPUT.test(namedBy(call, place));
}

/** The tool under whose name another extension's message is screened. */
export const MESSAGE: string = "extension message";

/** `externalCopies` are the files in which Pi keeps external output that it cut. */
export function factsOf(
  { call, isError }: ToolResult,
  text: string,
  cut: boolean,
  place: Place,
  externalCopies: Iterable<string>,
): Facts {
  const [isOwn, access] = [isOwnTool(call), accessOf(call)];
  // An extension may give the agent orders of its own, so its message is held to the bar of local output.
  const isMessage = call.tool === MESSAGE;
  const isBuiltIn = access !== undefined || does(call, "run", "wrap");
  const isLocalTool = isOwn || isMessage || isBuiltIn || worksLocally(call);
  const fetches = !access && !!readCall(call, place)?.traits.fetches;
  const target = namedBy(call, place);
  // A saved output may have come from anywhere, and reading it back does not make it local.
  const readsSaved = SAVED_OUTPUT.test(target);
  const readsCopy = [...externalCopies].some((path) => target.includes(path));
  const answersOnly = isOwn && call.tool !== "read_relevant";
  const isBareStatus = isShell(call) && BARE_STATUS.test(text);
  const verbatim = does(call, "show") || isOwn || isMessage || readsSaved;
  return {
    type: "result.seen",
    ...aboutCall(call),
    external: !isLocalTool || readsSaved || readsCopy || fetches,
    failedCommand: isError && isShell(call),
    acknowledgement: access === "write" || answersOnly || isBareStatus,
    ...(verbatim && { verbatim }),
    ...(cut && { cut }),
    chars: text.length,
    lines: countLines(text),
  };
}
