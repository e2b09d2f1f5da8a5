// A tool's call, from its proposal to its end.
import type {
  ToolCallEvent,
  ToolCallEventResult,
  ToolResultEvent,
  ToolResultEventResult,
} from "@earendil-works/pi-coding-agent";
import { LRUCache } from "lru-cache";
import type { ToolCall } from "../../src/host/host.ts";
import { blockOnFault, withholdOnFault } from "../../src/modules/faults.ts";
import { actionOf, type Replacement } from "../../src/modules/stream.ts";
import { LIMITS } from "../../src/policy/limits.ts";
import { callOf } from "../calls.ts";
import type { Extension } from "../extension.ts";
import { textsOf } from "../messages.ts";
import { reportFailedGuard } from "../unattended.ts";

const block = (text: string) => ({ type: "text" as const, text });

function patchOf(event: ToolResultEvent, replacement: Replacement): ToolResultEventResult {
  if ("withheld" in replacement) {
    // Pi keeps the old `details` unless it is given new ones, and drops `structuredContent` unless it is given that.
    const notice = { content: [block(replacement.withheld)], details: {} };
    // An error stops a script, which would otherwise take the notice for the data.
    return event.parentToolCallId === undefined ? notice : { ...notice, isError: true };
  }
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

export function hookCalls(extension: Extension): void {
  const { pi } = extension;
  /** The inputs of running calls as the model wrote them. */
  const written = new LRUCache<string, ToolCall["input"]>({ max: LIMITS.queuedCases });

  pi.on(
    "tool_call",
    extension.guarded<ToolCallEvent, ToolCallEventResult | undefined>(
      async (event, { runtime }, ctx) => {
        const actions = await runtime.stream.publish({ type: "call.proposed", call: callOf(event) }, ctx.signal);
        const [stop, rewrite] = [actionOf(actions, "block"), actionOf(actions, "rewrite-input")];
        if (stop?.isFault) reportFailedGuard(ctx, runtime.config, event);
        if (stop) return { block: true, reason: stop.reason };
        if (!rewrite) return undefined;
        written.set(event.toolCallId, { ...event.input });
        Object.assign(event.input, rewrite.input);
        return undefined;
      },
      (config, event) => {
        const stop = blockOnFault(undefined, callOf(event), config);
        return stop && { block: true, reason: stop.reason };
      },
    ),
  );

  pi.on(
    "tool_result",
    extension.guarded<ToolResultEvent, ToolResultEventResult | undefined>(
      async (event, { runtime }, ctx) => {
        const { toolCallId, input, content, details, structuredContent, isError } = event;
        // The tool has run, and no later hook needs the values.
        Object.assign(input, written.get(toolCallId));
        written.delete(toolCallId);
        const result = { call: callOf(event), texts: textsOf(content), details, structuredContent, isError };
        const action = actionOf(
          await runtime.stream.publish({ type: "call.answered", result }, ctx.signal),
          "replace-output",
        );
        if (action?.isFault) reportFailedGuard(ctx, runtime.config, event);
        return action && patchOf(event, action.replacement);
      },
      // Pi delivers the raw output if this handler throws or says nothing.
      (config, event) => {
        const action = withholdOnFault(config);
        return action && patchOf(event, action.replacement);
      },
    ),
  );

  // Unlike `tool_result`, this also comes for a call that a later extension blocks.
  pi.on(
    "tool_execution_end",
    extension.guarded(async ({ toolCallId }, { runtime }) => {
      await runtime.stream.publish({ type: "call.ended", toolCallId });
    }),
  );
}
