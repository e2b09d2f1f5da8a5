import { type AnyStateMachine, assign, emit, setup } from "xstate";
import type { Cause } from "../../events/causes.ts";
import type { Effect } from "../../events/effects.ts";
import type { EventOf, JevEvent } from "../../events/events.ts";
import type { Config } from "../../policy/config.ts";
import { emptyLedger, exceeds, isFatal, isOutage, type Ledger, settle, spend } from "./ledger.ts";

const asked = (event: JevEvent) => event as EventOf<"request.asked">;
const ended = (event: JevEvent) => event as EventOf<"request.ended">;

/** The breaker and the budget. Lives for the session. */
export const health: AnyStateMachine = setup({
  types: {} as { context: Ledger; events: JevEvent; emitted: Effect; input: Config },
  guards: {
    kindStopped: ({ context, event }) => context.stoppedKinds.includes(asked(event).kind),
    overBudget: ({ context, event }) =>
      context.config.budget.onBreach === "disable" && exceeds(context, context.inFlight + asked(event).requests),
    usedUp: ({ context }) => exceeds(context, 1),
    keyOrCreditRefused: ({ event }) => isFatal(ended(event).cause),
    questionRejected: ({ context, event }) =>
      ended(event).cause === "bad-question" && !context.stoppedKinds.includes(ended(event).kind),
    oneOutageTooMany: ({ context, event }) =>
      isOutage(ended(event).cause) && context.outages + 1 >= context.config.breaker.outages,
  },
  actions: {
    noteConfig: assign(({ event }) => ({ config: (event as EventOf<"configured">).config as Config })),
    reserve: assign(({ context, event }) => ({ inFlight: context.inFlight + asked(event).requests })),
    settle: assign(({ context, event }) => settle(context, ended(event))),
    restore: assign(({ context, event }) => {
      const { requests, usage } = event as EventOf<"usage.restored">;
      return spend(context, requests, usage);
    }),
    stopKind: assign(({ context, event }) => ({ stoppedKinds: [...context.stoppedKinds, ended(event).kind] })),
    forgive: assign({ outages: 0, fault: undefined }),
    admit: emit({ type: "admit" }),
    refuse: emit(({ context }, cause?: Cause) => ({
      type: "refuse" as const,
      cause: cause ?? context.fault ?? "bad-key",
    })),
    reportFault: emit(({ event }) => {
      const { cause = "outage", kind, detail } = ended(event);
      return { type: "degrade" as const, cause, kind, ...(detail && { detail }) };
    }),
    reportSpent: emit({ type: "degrade", cause: "budget" }),
    rest: emit(({ context }) => ({ type: "rest" as const, ms: context.config.breaker.restMs })),
  },
}).createMachine({
  id: "health",
  context: ({ input }) => emptyLedger(input),
  type: "parallel",
  states: {
    provider: {
      on: { "request.ended": { actions: "settle" }, configured: { actions: "noteConfig" } },
      initial: "ready",
      states: {
        ready: {
          on: {
            "request.asked": [
              { guard: "kindStopped", actions: { type: "refuse", params: "bad-question" } },
              { guard: "overBudget", actions: { type: "refuse", params: "budget" } },
              { actions: ["reserve", "admit"] },
            ],
            "request.ended": [
              { guard: "keyOrCreditRefused", target: "stopped", actions: ["settle", "reportFault"] },
              { guard: "questionRejected", actions: ["settle", "stopKind", "reportFault"] },
              { guard: "oneOutageTooMany", target: "paused", actions: ["settle", "reportFault"] },
            ],
          },
        },
        // The count of outages survives the rest, so that one more pauses the provider again.
        paused: {
          entry: "rest",
          on: { "request.asked": { actions: { type: "refuse", params: "paused" } }, rested: "ready", failed: "ready" },
        },
        stopped: {
          on: {
            "request.asked": { actions: { type: "refuse", params: undefined } },
            "provider.renewed": { target: "ready", actions: "forgive" },
          },
        },
      },
    },
    budget: {
      on: { "usage.restored": { actions: "restore" } },
      initial: "within",
      states: { within: { always: { guard: "usedUp", target: "spent" } }, spent: { entry: "reportSpent" } },
    },
  },
});
