// A tool's call, from its proposal to its end.
import type {
  ExtensionContext,
  ToolCallEvent,
  ToolCallEventResult,
  ToolResultEvent,
  ToolResultEventResult,
} from "@earendil-works/pi-coding-agent";
import type { ToolCall } from "../../src/host/host.ts";
import { blockOnFault, withholdOnFault } from "../../src/modules/faults.ts";
import { actionOf, type Replacement } from "../../src/modules/stream.ts";
import { notify } from "../display.ts";
import type { Guard } from "../extension.ts";
import { textsOf } from "../messages.ts";

/** By a running call's input, where values have gone into it: that input as the model wrote it. */
const written = new WeakMap<object, object>();

const block = (text: string) => ({ type: "text" as const, text });

function callOf({ toolCallId, toolName, input, parentToolCallId }: ToolCallEvent | ToolResultEvent): ToolCall {
  return { toolCallId, tool: toolName, input: input as Record<string, unknown>, parentId: parentToolCallId };
}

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

/** Pi shows the user nothing of what a `read` gave, and so nothing of the text that stands in its place. */
function tellOfWithheldRead({ toolName, input }: ToolResultEvent, ctx: ExtensionContext): void {
  if (toolName !== "read" || !ctx.hasUI) return;
  const next = "/jev explain shield says why, and /jev show lists what you can release.";
  notify(ctx, { level: "warning", text: `withheld ${input.path} from the agent. ${next}` });
}

export const calls: Guard<ToolCallEvent, ToolCallEventResult> = {
  publish: (event, { runtime }, ctx) =>
    runtime.stream.publish({ type: "call.proposed", call: callOf(event) }, ctx.signal),
  lastResort: (config, event) => blockOnFault(undefined, callOf(event), config),
  carryOut(actions, { input }) {
    const stop = actionOf(actions, "block");
    if (stop) return { block: true, reason: stop.reason };
    const rewrite = actionOf(actions, "rewrite-input");
    if (!rewrite) return undefined;
    written.set(input, { ...input });
    Object.assign(input, rewrite.input);
    return undefined;
  },
};

export const results: Guard<ToolResultEvent, ToolResultEventResult> = {
  publish(event, { runtime }, ctx) {
    const { input, content, details, structuredContent, isError } = event;
    // The tool has run, and no later hook needs the values.
    Object.assign(input, written.get(input));
    const result = { call: callOf(event), texts: textsOf(content), details, structuredContent, isError };
    return runtime.stream.publish({ type: "call.answered", result }, ctx.signal);
  },
  // Pi delivers the raw output if this handler throws or says nothing.
  lastResort: withholdOnFault,
  carryOut(actions, event, ctx) {
    const action = actionOf(actions, "replace-output");
    if (action && !action.isFault && "withheld" in action.replacement) tellOfWithheldRead(event, ctx);
    const patch = action && patchOf(event, action.replacement);
    const hint = actionOf(actions, "add-hint");
    if (!hint) return patch;
    const { content = [], details, structuredContent } = patch ?? event;
    return { content: [...content, block(hint.text)], details, structuredContent };
  },
};
