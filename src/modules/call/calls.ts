// Takes each event about a tool call to that call's chart.
import { commandOf } from "../../host/calls.ts";
import { withCommand } from "../../host/conversation.ts";
import type { ToolCall } from "../../host/host.ts";
import { caseAhead, isGated } from "../gate/judging.ts";
import { gate } from "../gate/module.ts";
import { mayTakeValues } from "../placeholders/restoring.ts";
import type { Services } from "../services.ts";
import type { Handlers } from "../stream.ts";
import { CallFlow } from "./flow.ts";

export function followCalls(services: Services): Handlers {
  const { engine, conversation, undo, asker } = services;
  /** The calls whose charts have not ended. A provider may give two of them one id. */
  const open = new Set<CallFlow>();
  const withId = (id: string): CallFlow[] => [...open].filter(({ call }) => call.toolCallId === id);

  /** Pi's hooks take sibling calls one by one. A live gate asks about each as soon as the model has written it. */
  async function judgeAhead(calls: readonly ToolCall[], signal?: AbortSignal): Promise<void> {
    if (gate.mode(engine.config) !== "live" || !asker.mayAnswer) return;
    let { commands } = conversation;
    for (const call of calls.filter(isGated)) {
      const earlier = commands;
      commands = withCommand(commands, commandOf(call));
      if (withId(call.toolCallId).some((flow) => flow.isAhead)) continue;
      const ahead = caseAhead(call, earlier, services);
      const flow = new CallFlow(call, services);
      open.add(flow);
      await flow.written(ahead, signal);
    }
  }

  async function end(flows: readonly CallFlow[]): Promise<void> {
    for (const flow of flows) {
      if (!open.delete(flow)) continue;
      await flow.end([...open].filter((other) => other.sharesCapture).length);
    }
  }

  const dropAhead = (): Promise<void> => end([...open].filter((flow) => flow.isAhead));
  const awaitsEnd = (flow: CallFlow): boolean => flow.isRunning || flow.isAhead;
  const endWithId = (id: string): Promise<void> => end(withId(id).filter(awaitsEnd));

  /** For the calls whose end Pi has not reported. */
  async function endRunning(): Promise<void> {
    await end([...open].filter((flow) => flow.isRunning));
    await undo.ifLoaded((recording) => recording.compare());
  }

  /** From now on, what changes is no call's doing. */
  async function endAll(): Promise<void> {
    await dropAhead();
    await endRunning();
  }

  return {
    prompt: endRunning,
    "turn.started": dropAhead,
    "calls.written": ({ calls }, signal) => judgeAhead(calls, signal),
    async "reply.ended"({ calls, completed }, signal) {
      await judgeAhead(completed ? calls : [], signal);
      await endRunning();
    },
    async "call.proposed"({ call }, signal) {
      if (!engine.config.enabled && !mayTakeValues(call, services)) return undefined;
      const flow = withId(call.toolCallId).find((each) => each.isAhead) ?? new CallFlow(call, services);
      open.add(flow);
      return flow.propose(call, signal).finally(() => flow.isRunning || open.delete(flow));
    },
    async "call.ended"({ toolCallId }) {
      // Pi does not say which of two calls with one id has ended. It delivers no result while either is running.
      const isShared = conversation.calls.filter((call) => call.toolCallId === toolCallId).length > 1;
      if (!isShared) await endWithId(toolCallId);
    },
    "result.delivered": ({ toolCallId }) => endWithId(toolCallId),
    "run.ended": endAll,
    "session.closing": endAll,
  };
}
