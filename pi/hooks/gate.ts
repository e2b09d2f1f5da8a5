import type { ToolCallEvent, ToolCallEventResult } from "@earendil-works/pi-coding-agent";
import { modeOf } from "../../src/policy/config.ts";
import { callOf, callsIn, isBrokenOff } from "../calls.ts";
import type { Extension } from "../extension.ts";
import { StreamedCalls } from "../streamed-calls.ts";

const BROKEN =
  "pi-jev stopped this call, because its gate hit an internal error. Tell the user: /jev gate off lets calls through.";

export function hookGate(extension: Extension): void {
  const { pi } = extension;
  let streamed = new StreamedCalls();
  const forgetReply = extension.guarded((_, { runtime }) => {
    streamed = new StreamedCalls();
    runtime.gate.dropAhead();
  });

  pi.on("turn_start", forgetReply);
  pi.on("agent_end", forgetReply);
  pi.on(
    "message_update",
    extension.guarded(({ assistantMessageEvent }, { runtime: { gate } }, ctx) => {
      if (gate.isLive && streamed.take(assistantMessageEvent)) gate.openAhead(streamed.whole, ctx.signal);
    }),
  );
  pi.on(
    "message_end",
    extension.guarded(({ message }, { runtime: { gate } }, ctx) => {
      if (!isBrokenOff(message)) gate.openAhead(callsIn(message), ctx.signal);
    }),
  );
  pi.on(
    "tool_call",
    extension.guarded<ToolCallEvent, ToolCallEventResult | undefined>(
      async (event, { runtime }, ctx) => {
        const { stop: reason, clearance } = (await runtime.gate.judge(callOf(event), ctx.signal)) ?? {};
        if (clearance) runtime.undo.clear(event.toolCallId, clearance);
        return reason === undefined ? undefined : { block: true, reason };
      },
      (config) => (modeOf(config, "gate") === "live" ? { block: true, reason: BROKEN } : undefined),
    ),
  );
}
