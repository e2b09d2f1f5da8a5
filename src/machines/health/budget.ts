import { type AnyStateMachine, assign, emit, setup } from "xstate";
import type { Effect } from "../../events/effects.ts";
import type { EventOf, JevEvent } from "../../events/events.ts";
import type { Purse } from "../../events/modules.ts";
import type { Config } from "../../policy/config.ts";

interface Amount {
  requests: number;
  tokens: number;
}

interface Context {
  config: Config;
  spent: Amount;
  /** Admitted and not settled. It counts too, so that concurrent calls cannot overrun the budget. */
  held: Amount;
}

const NOTHING: Amount = { requests: 0, tokens: 0 };

const asked = (event: JevEvent) => event as EventOf<"budget.asked">;
const paid = (event: JevEvent) => event as EventOf<"budget.settled" | "usage.restored">;

function plus(a: Amount, b: Amount, times = 1): Amount {
  return { requests: a.requests + times * b.requests, tokens: a.tokens + times * b.tokens };
}

function exceeds({ config, spent }: Context, purse: Purse, more: Amount): boolean {
  const { maxRequestsPerSession, maxTokensPerSession } = purse === "tools" ? config.tools.budget : config.budget;
  const { requests, tokens } = plus(spent, more);
  return requests > maxRequestsPerSession || tokens >= maxTokensPerSession;
}

function costOf(event: ReturnType<typeof paid>): Amount {
  const tokens = event.usage.inputTokens + event.usage.outputTokens;
  return { requests: event.type === "budget.settled" ? event.answered : event.requests, tokens };
}

const paying = (actions: ("release" | "spend")[]) => [
  { guard: "usesItUp", target: "spent", actions } as const,
  { actions },
];

/** One budget, as the actor `budget:modules` or `budget:tools`. Lives for the session. */
export const budget: AnyStateMachine = setup({
  types: {} as { context: Context; events: JevEvent; emitted: Effect; input: Config },
  guards: {
    wouldExceed: ({ context, event }) =>
      (asked(event).purse === "tools" || context.config.budget.onBreach === "disable") &&
      exceeds(context, asked(event).purse, plus(context.held, asked(event))),
    usesItUp: ({ context, event }) =>
      exceeds(context, paid(event).purse, plus(costOf(paid(event)), { requests: 1, tokens: 0 })),
  },
  actions: {
    noteConfig: assign(({ event }) => ({ config: (event as EventOf<"configured">).config as Config })),
    hold: assign(({ context, event }) => ({ held: plus(context.held, asked(event)) })),
    release: assign(({ context, event }) => ({ held: plus(context.held, asked(event), -1) })),
    spend: assign(({ context, event }) => ({ spent: plus(context.spent, costOf(paid(event))) })),
    admit: emit({ type: "admit" }),
    refuse: emit({ type: "refuse", cause: "budget" }),
    reportSpent: emit({ type: "degrade", cause: "budget" }),
  },
}).createMachine({
  id: "budget",
  context: ({ input }) => ({ config: input, spent: NOTHING, held: NOTHING }),
  on: {
    configured: { actions: "noteConfig" },
    "budget.asked": [{ guard: "wouldExceed", actions: "refuse" }, { actions: ["hold", "admit"] }],
  },
  initial: "within",
  states: {
    within: { on: { "budget.settled": paying(["release", "spend"]), "usage.restored": paying(["spend"]) } },
    spent: { entry: "reportSpent", on: { "budget.settled": { actions: ["release", "spend"] } } },
  },
});
