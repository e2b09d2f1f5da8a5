import type { ToolResultEvent, ToolResultEventResult } from "@earendil-works/pi-coding-agent";
import type { Replacement } from "../../src/modules/screening.ts";
import { modeOf } from "../../src/policy/config.ts";
import { callOf } from "../calls.ts";
import type { Extension } from "../extension.ts";
import { textsOf } from "../messages.ts";

const BROKEN =
  "[pi-jev withheld this output, because its shield hit an internal error. The tool did run. Tell the user: /jev shield off lets output through.]";

const block = (text: string) => ({ type: "text" as const, text });

/** Pi keeps the old `details` unless it is given new ones, and drops `structuredContent` unless it is given that. */
function withheld(notice: string): ToolResultEventResult {
  return { content: [block(notice)], details: {} };
}

function patchOf(event: ToolResultEvent, replacement: Replacement): ToolResultEventResult {
  // An error stops a script, which would otherwise take the notice for the data.
  if ("withheld" in replacement)
    return { ...withheld(replacement.withheld), ...(event.parentToolCallId !== undefined && { isError: true }) };
  const { parts, before, after } = replacement;
  const texts = [...parts.texts];
  const body = event.content.flatMap((each): ToolResultEvent["content"] =>
    each.type === "text" ? texts.splice(0, 1).map(block) : [each],
  );
  return {
    content: [...before.map(block), ...body, ...after.map(block)],
    details: parts.details,
    structuredContent: parts.structuredContent as ToolResultEvent["structuredContent"],
  };
}

export function hookResults(extension: Extension): void {
  extension.pi.on(
    "tool_result",
    extension.guarded<ToolResultEvent, ToolResultEventResult | undefined>(
      async (event, { runtime }, ctx) => {
        const { content, details, structuredContent, isError } = event;
        const result = { call: callOf(event), texts: textsOf(content), details, structuredContent, isError };
        const replacement = await runtime.results.screen(result, ctx.signal);
        return replacement && patchOf(event, replacement);
      },
      // Pi delivers the raw output if this handler throws or says nothing.
      (config) => (modeOf(config, "shield") === "live" ? withheld(BROKEN) : undefined),
    ),
  );
}
