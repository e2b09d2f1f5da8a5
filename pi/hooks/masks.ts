import type { ToolCallEvent, ToolCallEventResult } from "@earendil-works/pi-coding-agent";
import { LRUCache } from "lru-cache";
import type { ToolCall } from "../../src/host/host.ts";
import { GUIDELINE, stopReason } from "../../src/modules/placeholders/wording.ts";
import { modeOf } from "../../src/policy/config.ts";
import { LIMITS } from "../../src/policy/limits.ts";
import { maskWordsIn } from "../../src/workers/redact/placeholders.ts";
import { bindingOf, sentSoFar } from "../binding.ts";
import { callOf } from "../calls.ts";
import { entriesOfType } from "../entries.ts";
import type { Extension } from "../extension.ts";

const ENTRY = "jev-placeholders";
const NOTE = "jev-masks";

export function hookMasks(extension: Extension): void {
  const { pi } = extension;
  /** The inputs of running calls as the model wrote them. */
  const written = new LRUCache<string, ToolCall["input"]>({ max: LIMITS.queuedCases });

  pi.on(
    "session_start",
    extension.guarded((_, { runtime }, ctx) => {
      // Every branch counts, since a branch summary can carry a placeholder from one to another.
      const records = entriesOfType(ctx.sessionManager.getEntries(), ENTRY);
      runtime.ledger.resume(records, (record) => pi.appendEntry(ENTRY, record));
    }),
  );
  pi.on(
    "before_agent_start",
    extension.guarded(({ systemPromptOptions: options }, { runtime, auto }, ctx) => {
      const { isFixed, sections } = sentSoFar(ctx, "prompt");
      const isInPrompt = sections.rules?.includes(GUIDELINE) ?? false;
      // It stays once there are placeholders, so that switching the shield off costs no prompt cache.
      const isNeeded = runtime.restorer.isActive;
      const wouldBind = isFixed || bindingOf(auto.home, "prompt") !== undefined;
      if (wouldBind ? isInPrompt : isNeeded) options.promptGuidelines.push(GUIDELINE);
      if (!wouldBind || isInPrompt || !isNeeded) return undefined;
      // A message changes nothing that came before it, and stays in the session if pi-jev is removed.
      const entries = ctx.sessionManager.buildContextEntries();
      if (entries.some((entry) => entry.type === "custom_message" && entry.customType === NOTE)) return undefined;
      return { message: { customType: NOTE, content: `[pi-jev: ${GUIDELINE}]`, display: false } };
    }),
  );
  pi.on(
    "tool_call",
    extension.guarded<ToolCallEvent, ToolCallEventResult | undefined>(
      async (event, { runtime }, ctx) => {
        const call = callOf(event);
        const restoration = await runtime.restorer.check(call, ctx.signal);
        if (!restoration) return undefined;
        if ("stop" in restoration) return { block: true, reason: restoration.stop };
        written.set(call.toolCallId, { ...call.input });
        Object.assign(event.input, restoration.input);
        return undefined;
      },
      (config, { input }) => {
        const matters = modeOf(config, "shield") === "live" || maskWordsIn(JSON.stringify(input)) > 0;
        return matters ? { block: true, reason: stopReason("failed") } : undefined;
      },
    ),
  );
  // The tool has run, and no later hook needs the values.
  pi.on(
    "tool_result",
    extension.guarded(({ toolCallId, input }) => {
      Object.assign(input, written.get(toolCallId));
      written.delete(toolCallId);
      return undefined;
    }),
  );
}
