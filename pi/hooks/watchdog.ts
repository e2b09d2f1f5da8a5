import type { AssistantMessage, ToolResultMessage } from "@earendil-works/pi-ai";
import type { Runtime } from "../../src/modules/runtime.ts";
import type { Turn } from "../../src/modules/watchdog/runner.ts";
import { callsIn, isBrokenOff } from "../calls.ts";
import type { Extension } from "../extension.ts";
import { textOf } from "../messages.ts";

const draftOf = (content: string) =>
  ({ type: "custom_message", customType: "jev-watchdog", content, display: true }) as const;

/** Undefined while a call has no result. */
function turnOf(reply: AssistantMessage, results: readonly ToolResultMessage[], runtime: Runtime): Turn | undefined {
  const calls = callsIn(reply);
  if (results.length < calls.length) return undefined;
  const work = calls.flatMap((call) => {
    const result = results.find(({ toolCallId }) => toolCallId === call.toolCallId);
    if (!result) return [];
    const output = runtime.results.untidied(call.toolCallId) ?? textOf(result.content);
    return [{ call, output, isError: result.isError }];
  });
  return { reply: textOf(reply.content), work };
}

export function hookWatchdog(extension: Extension): void {
  const { pi, turnEnd } = extension;
  /** The model's latest reply, unless it failed or was aborted, and the results of its calls so far. */
  let reply: AssistantMessage | undefined;
  let results: ToolResultMessage[] = [];

  pi.on(
    "message_end",
    extension.guarded(async ({ message }, { runtime }, ctx) => {
      if (message.role === "assistant") {
        reply = isBrokenOff(message) ? undefined : message;
        results = [];
      } else if (message.role === "toolResult") results.push(message);
      else return;
      const turn = reply && turnOf(reply, results, runtime);
      const advice = turn && (await runtime.watchdog.turnEnded(turn, ctx.signal));
      if (advice !== undefined) turnEnd.set("advice", () => [draftOf(advice)]);
    }),
  );

  pi.on(
    "agent_before_settle",
    extension.guarded(async ({ outcome, entries }, { runtime }) => {
      const advice =
        outcome === "completed" ? await runtime.watchdog.settling(textOf(reply?.content ?? "")) : undefined;
      return advice === undefined ? undefined : { entries: [...entries, draftOf(advice)], continue: true };
    }),
  );
}
