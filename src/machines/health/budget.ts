import { assign, emit, setup } from "xstate";
import type { EffectOf } from "../../events/effects.ts";
import type { EventOf } from "../../events/events.ts";
import type { BudgetName } from "../../events/modules.ts";
import type { Config } from "../../policy/config.ts";
import type { Configured, Machine } from "../machine.ts";
import { taken } from "../machine.ts";

export interface Amount {
  requests: number;
  tokens: number;
}

/** What live work counts, and what work in shadow does. Shadow counts everything, so it can never use up live's share. */
type Accounts = Record<"live" | "all", Amount>;

interface Context {
  config: Config;
  purse: BudgetName;
  spent: Accounts;
  /** Admitted and not settled. It counts too, so that concurrent calls cannot overrun the budget. */
  held: Accounts;
}

const NOTHING: Accounts = { live: { requests: 0, tokens: 0 }, all: { requests: 0, tokens: 0 } };

type Event = EventOf<"budget.asked" | "budget.settled" | "usage.restored"> | Configured;
type Emitted = EffectOf<"admit" | "refuse" | "degrade">;

const asked = (event: Event) => taken(event, "budget.asked", "budget.settled");
const paid = (event: Event) => taken(event, "budget.settled", "usage.restored");

function plus(a: Amount, b: Amount, times = 1): Amount {
  return { requests: a.requests + times * b.requests, tokens: a.tokens + times * b.tokens };
}

function booked({ live, all }: Accounts, amount: Amount, shadow = false, times = 1): Accounts {
  return { live: shadow ? live : plus(live, amount, times), all: plus(all, amount, times) };
}

function exceeds(config: Config, purse: BudgetName, { requests, tokens }: Amount): boolean {
  const { maxRequestsPerSession, maxTokensPerSession } = purse === "tools" ? config.tools.budget : config.budget;
  return requests > maxRequestsPerSession || tokens >= maxTokensPerSession;
}

/** Whether there is no room for one more request. */
export function isSpent(config: Config, purse: BudgetName, spent: Amount): boolean {
  return spent.requests > 0 && exceeds(config, purse, plus(spent, { requests: 1, tokens: 0 }));
}

/** Whether a spent budget stops requests, or only warns. */
export function isBinding(config: Config, purse: BudgetName): boolean {
  return purse === "tools" || config.budget.onBreach === "disable";
}

function costOf(event: ReturnType<typeof paid>): Amount {
  const tokens = event.usage.inputTokens + event.usage.outputTokens;
  return { requests: event.type === "budget.settled" ? event.answered : event.requests, tokens };
}

const chart = setup({
  types: {} as { context: Context; events: Event; emitted: Emitted; input: Config },
  guards: {
    wouldExceed: ({ context: { config, spent, held }, event }) => {
      const { purse, shadow } = asked(event);
      const account = shadow ? "all" : "live";
      return (
        isBinding(config, purse) && exceeds(config, purse, plus(plus(spent[account], held[account]), asked(event)))
      );
    },
    liveSpent: ({ context: { config, purse, spent } }) => isSpent(config, purse, spent.live),
    allSpent: ({ context: { config, purse, spent } }) => isSpent(config, purse, spent.all),
    liveHasRoom: ({ context: { config, purse, spent } }) => !isSpent(config, purse, spent.live),
    allHaveRoom: ({ context: { config, purse, spent } }) => !isSpent(config, purse, spent.all),
  },
  actions: {
    noteConfig: assign(({ event }) => ({ config: taken(event, "configured").config })),
    hold: assign(({ context, event }) => ({ held: booked(context.held, asked(event), asked(event).shadow) })),
    release: assign(({ context, event }) => ({ held: booked(context.held, asked(event), asked(event).shadow, -1) })),
    spend: assign(({ context, event }) => ({
      purse: paid(event).purse,
      spent: booked(context.spent, costOf(paid(event)), paid(event).shadow),
    })),
    admit: emit({ type: "admit" }),
    refuse: emit({ type: "refuse", cause: "budget" }),
    reportSpent: emit({ type: "degrade", cause: "budget" }),
  },
}).createMachine({
  id: "budget",
  context: ({ input }) => ({ config: input, purse: "modules", spent: NOTHING, held: NOTHING }),
  on: {
    configured: { actions: "noteConfig" },
    "budget.asked": [{ guard: "wouldExceed", actions: "refuse" }, { actions: ["hold", "admit"] }],
    "budget.settled": { actions: ["release", "spend"] },
    "usage.restored": { actions: "spend" },
  },
  initial: "within",
  states: {
    within: {
      always: [
        { guard: "liveSpent", target: "spent" },
        { guard: "allSpent", target: "liveOnly" },
      ],
    },
    liveOnly: {
      entry: "reportSpent",
      always: [
        { guard: "liveSpent", target: "spent" },
        { guard: "allHaveRoom", target: "within" },
      ],
    },
    spent: { entry: "reportSpent", always: { guard: "liveHasRoom", target: "within" } },
  },
});

/** One budget, as the actor `budget:modules` or `budget:tools`. */
export const budgetMachine: Machine<Event, Emitted> = { name: "budget", chart, lives: "session" };
