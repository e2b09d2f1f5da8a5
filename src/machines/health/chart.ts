import { assign, emit, setup } from "xstate";
import type { Cause } from "../../events/causes.ts";
import type { EffectOf } from "../../events/effects.ts";
import type { EventOf } from "../../events/events.ts";
import type { RequestKind } from "../../events/modules.ts";
import type { Config } from "../../policy/config.ts";
import { type Configured, type Machine, taken } from "../machine.ts";

interface Context {
  policy: Config["breaker"];
  /** In a row. */
  outages: number;
  stoppedBy?: Cause | undefined;
  stoppedKinds: RequestKind[];
}

type Event = EventOf<"request.asked" | "request.ended" | "provider.renewed" | "rested" | "failed"> | Configured;
type Emitted = EffectOf<"admit" | "refuse" | "degrade" | "rest">;

const ended = (event: Event) => taken(event, "request.ended");

/** A refusal of one input is not among these, or three crafted inputs could switch judging off. */
export function isOutage(cause?: Cause): boolean {
  return cause === "outage" || cause === "deadline" || cause === "malformed";
}

/** No later request can do better until the user mends something. A tool's call may name a model of its own. */
function needsTheUser({ cause, kind }: EventOf<"request.ended">): boolean {
  if (cause === "bad-model") return kind !== "tool";
  return cause === "bad-key" || cause === "no-credit" || cause === "key-spent";
}

const chart = setup({
  types: {} as { context: Context; events: Event; emitted: Emitted; input: Config },
  guards: {
    kindStopped: ({ context, event }) => context.stoppedKinds.includes(taken(event, "request.asked").kind),
    needsTheUser: ({ event }) => needsTheUser(ended(event)),
    // A tool's questions are written anew for each call, so one that is rejected says nothing about the next.
    questionRejected: ({ context, event }) =>
      ended(event).cause === "bad-question" && ![...context.stoppedKinds, "tool", "probe"].includes(ended(event).kind),
    oneOutageTooMany: ({ context, event }) =>
      isOutage(ended(event).cause) && context.outages + 1 >= context.policy.outages,
    outage: ({ event }) => isOutage(ended(event).cause),
    answered: ({ event }) => ended(event).cause === undefined,
  },
  actions: {
    noteConfig: assign(({ event }) => ({ policy: taken(event, "configured").config.breaker })),
    countOutage: assign(({ context }) => ({ outages: context.outages + 1 })),
    noteStop: assign(({ event }) => ({ stoppedBy: ended(event).cause })),
    stopKind: assign(({ context, event }) => ({ stoppedKinds: [...context.stoppedKinds, ended(event).kind] })),
    forgive: assign({ outages: 0, stoppedBy: undefined }),
    admit: emit({ type: "admit" }),
    refuse: emit(({ context }, cause?: Cause) => ({
      type: "refuse" as const,
      cause: cause ?? context.stoppedBy ?? "bad-key",
    })),
    reportFault: emit(({ event }) => {
      const { cause = "outage", kind, detail } = ended(event);
      return { type: "degrade" as const, cause, kind, ...(detail && { detail }) };
    }),
    rest: emit(({ context }) => ({ type: "rest" as const, ms: context.policy.restMs })),
  },
}).createMachine({
  id: "health",
  context: ({ input }) => ({ policy: input?.breaker, outages: 0, stoppedKinds: [] }),
  on: { configured: { actions: "noteConfig" } },
  initial: "ready",
  states: {
    ready: {
      on: {
        "request.asked": [
          { guard: "kindStopped", actions: { type: "refuse", params: "bad-question" } },
          { actions: "admit" },
        ],
        "request.ended": [
          { guard: "needsTheUser", target: "stopped", actions: ["noteStop", "reportFault"] },
          { guard: "questionRejected", actions: ["stopKind", "reportFault"] },
          { guard: "oneOutageTooMany", target: "paused", actions: ["countOutage", "reportFault"] },
          { guard: "outage", actions: "countOutage" },
          { guard: "answered", actions: "forgive" },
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
});

/** One provider's breaker, as the actor `health:NAME` for live work and `health:NAME:shadow` for the rest. */
export const healthMachine: Machine<Event, Emitted> = { name: "health", chart, lives: "session" };
