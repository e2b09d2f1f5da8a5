// Which calls stand behind an output, and so decide whether it is external.
import type { ToolCall } from "../../../host/host.ts";
import { isRecord } from "../../../policy/layers.ts";
import { entryOf } from "../../../store/session-entries.ts";

export interface Output {
  call: ToolCall;
  texts: readonly string[];
  details?: unknown;
  /** The calls that its script made, where their own results are not at hand. */
  nested?: readonly ToolCall[];
}

/** Extensions whose tool returns the user's answer. */
const ASKS_USER = /^(?:ask_?user\w*|question|questionnaire)$/i;

/** The calls in the transcripts that Pi's subagent extension keeps. Undefined if a transcript is missing. */
function callsOfSubagents(details: unknown): ToolCall[] | undefined {
  const results: unknown[] = isRecord(details) && Array.isArray(details.results) ? details.results : [];
  const transcripts = results.map((each) => (isRecord(each) && Array.isArray(each.messages) ? each.messages : []));
  if (transcripts.length === 0 || transcripts.some((messages) => messages.length === 0)) return undefined;
  return transcripts.flat().flatMap((message) => {
    const entry = entryOf({ type: "message", message });
    if (entry.kind === "result") return entry.nested;
    return entry.kind === "assistant" ? entry.calls : [];
  });
}

export function callsBehind({ call, details, nested = [] }: Output): ToolCall[] {
  if (ASKS_USER.test(call.tool)) return [];
  const delegated = call.tool === "subagent" ? callsOfSubagents(details) : undefined;
  return delegated ?? [call, ...nested];
}
