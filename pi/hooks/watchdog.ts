import type { BoundaryResult, BoundaryState } from "@earendil-works/pi-coding-agent";
import { callsIn } from "../calls.ts";
import type { Extension } from "../extension.ts";
import { textOf } from "../messages.ts";

function withAdvice({ entries }: BoundaryState, content: string): BoundaryResult {
  return { entries: [...entries, { type: "custom_message", customType: "jev-watchdog", content, display: true }] };
}

export function hookWatchdog(extension: Extension): void {
  const { pi } = extension;
  let reply = "";

  pi.on(
    "turn_end",
    extension.guarded(async (event, { runtime }, ctx) => {
      const { message, toolResults, outcome } = event;
      if (message.role !== "assistant" || outcome !== "completed") return undefined;
      reply = textOf(message.content);
      const work = callsIn(message).flatMap((call) => {
        const result = toolResults.find(({ toolCallId }) => toolCallId === call.toolCallId);
        return result
          ? [
              {
                call,
                output: runtime.results.untidied(call.toolCallId) ?? textOf(result.content),
                isError: result.isError,
              },
            ]
          : [];
      });
      const advice = await runtime.watchdog.turnEnded({ reply, work }, ctx.signal);
      return advice === undefined ? undefined : withAdvice(event, advice);
    }),
  );

  pi.on(
    "agent_before_settle",
    extension.guarded(async (event, { runtime }) => {
      const advice = event.outcome === "completed" ? await runtime.watchdog.settling(reply) : undefined;
      return advice === undefined ? undefined : { ...withAdvice(event, advice), continue: true };
    }),
  );
}
