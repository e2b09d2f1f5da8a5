import type { ToolCallEvent, ToolCallEventResult } from "@earendil-works/pi-coding-agent";
import { modeOf } from "../../src/policy/config.ts";
import { callOf, callsIn } from "../calls.ts";
import type { Extension } from "../extension.ts";

const BROKEN =
  "pi-jev stopped this call, because its gate hit an internal error. Tell the user: /jev gate off lets calls through.";

export function hookGate(extension: Extension): void {
  const { pi } = extension;
  pi.on(
    "message_end",
    extension.guarded(({ message }, { runtime }, ctx) => runtime.gate.openAhead(callsIn(message), ctx.signal)),
  );
  pi.on(
    "turn_end",
    extension.guarded((_, { runtime }) => runtime.gate.dropAhead()),
  );
  pi.on(
    "tool_call",
    extension.guarded<ToolCallEvent, ToolCallEventResult | undefined>(
      async (event, { runtime }, ctx) => {
        const { stop: reason, subject } = (await runtime.gate.judge(callOf(event), ctx.signal)) ?? {};
        if (subject?.stake?.fact.copy) runtime.undo.clear(event.toolCallId, { promised: subject.stake.files });
        return reason === undefined ? undefined : { block: true, reason };
      },
      (config) => (modeOf(config, "gate") === "live" ? { block: true, reason: BROKEN } : undefined),
    ),
  );
}
