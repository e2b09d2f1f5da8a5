import { assign, emit, not, setup } from "xstate";
import type { EffectOf } from "../../events/effects.ts";
import type { EventOf } from "../../events/events.ts";
import type { BudgetName } from "../../events/modules.ts";
import { type Config, modeOf, pruneModeOf } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import { type Configured, type Machine, taken } from "../machine.ts";

export interface Amount {
  requests: number;
  tokens: number;
  usd: number;
}

interface Context {
  config: Config;
  purse: BudgetName;
  spent: Amount;
  /** Admitted and not settled. It counts too, so that concurrent calls cannot overrun the budget. */
  held: Amount;
}

const ASKERS = ["router", "shield", "watchdog"] as const;
const PRUNE_PARTS = ["trim", "context"] as const;
/** What adding and taking off the same amounts can leave. */
const ROUNDING_USD = 1e-9;
export const NOTHING: Amount = { requests: 0, tokens: 0, usd: 0 };

type Event = EventOf<"budget.asked" | "budget.settled" | "usage.restored"> | Configured;
type Emitted = EffectOf<"admit" | "refuse" | "degrade">;

const asked = (event: Event) => taken(event, "budget.asked", "budget.settled");
const paid = (event: Event) => taken(event, "budget.settled", "usage.restored");

export function plus(sum: Amount, { requests = 0, tokens = 0, usd = 0 }: Partial<Amount>, times = 1): Amount {
  return { requests: sum.requests + times * requests, tokens: sum.tokens + times * tokens, usd: sum.usd + times * usd };
}

/** The size of a budget. */
export function sizeOf({ budget, tools }: Config, purse: BudgetName): Amount {
  const most = purse === "tools" ? tools.budget : budget;
  return { requests: most.maxRequestsPerSession, tokens: most.maxTokensPerSession, usd: most.maxUsdPerSession };
}

function hasLiveAsker(config: Config): boolean {
  const modes = [
    ...ASKERS.map((name) => modeOf(config, name)),
    ...PRUNE_PARTS.map((part) => pruneModeOf(config, part)),
    config.modules.gate.classify === "off" ? "off" : modeOf(config, "gate"),
  ];
  return modes.includes("live");
}

/** How far the sum of all work may go for a request to be admitted. Work in shadow leaves a reserve to live modules. */
function ceilingOf(config: Config, purse: BudgetName, shadow: boolean): Amount {
  const leavesReserve = shadow && purse !== "tools" && isBinding(config, purse) && hasLiveAsker(config);
  if (!leavesReserve) return sizeOf(config, purse);
  const { requests, tokens, usd } = sizeOf(config, purse);
  const reserve = Math.max(requests * LIMITS.liveReserveShare, LIMITS.liveReserveRequests);
  const share = 1 - LIMITS.liveReserveShare;
  return { requests: requests - reserve, tokens: tokens * share, usd: usd * share };
}

function exceeds(ceiling: Amount, { requests, tokens, usd }: Amount): boolean {
  // What costs nothing is within any budget of dollars.
  const isTooDear = usd > ROUNDING_USD && usd >= ceiling.usd;
  return requests > ceiling.requests || tokens >= ceiling.tokens || isTooDear;
}

/** Whether there is no room for one more request. */
export function isSpent(config: Config, purse: BudgetName, spent: Amount, shadow = false): boolean {
  const hasBegun = spent.requests > 0 || spent.usd > 0;
  return hasBegun && exceeds(ceilingOf(config, purse, shadow), plus(spent, { requests: 1 }));
}

/** Whether a spent budget stops requests, or only warns. */
export function isBinding(config: Config, purse: BudgetName): boolean {
  return purse === "tools" || config.budget.onBreach === "disable";
}

function costOf(event: ReturnType<typeof paid>): Partial<Amount> {
  const tokens = event.usage.inputTokens + event.usage.outputTokens;
  return { requests: event.type === "budget.settled" ? event.answered : event.requests, tokens, usd: event.costUsd };
}

const chart = setup({
  types: {} as { context: Context; events: Event; emitted: Emitted; input: Config },
  guards: {
    wouldExceed: ({ context: { config, spent, held }, event }) => {
      const { purse, shadow = false } = asked(event);
      const total = plus(plus(spent, held), asked(event));
      return isBinding(config, purse) && exceeds(ceilingOf(config, purse, shadow), total);
    },
    allSpent: ({ context: { config, purse, spent } }) => isSpent(config, purse, spent),
    onlyReserveLeft: ({ context: { config, purse, spent } }) => isSpent(config, purse, spent, true),
    liveHasRoom: not("allSpent"),
    allHaveRoom: not("onlyReserveLeft"),
  },
  actions: {
    noteConfig: assign(({ event }) => ({ config: taken(event, "configured").config })),
    hold: assign(({ context, event }) => ({ held: plus(context.held, asked(event)) })),
    release: assign(({ context, event }) => ({ held: plus(context.held, asked(event), -1) })),
    spend: assign(({ context, event }) => ({
      purse: paid(event).purse,
      spent: plus(context.spent, costOf(paid(event))),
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
        { guard: "allSpent", target: "spent" },
        { guard: "onlyReserveLeft", target: "liveOnly" },
      ],
    },
    liveOnly: {
      always: [
        { guard: "allSpent", target: "spent" },
        { guard: "allHaveRoom", target: "within" },
      ],
    },
    spent: { entry: "reportSpent", always: { guard: "liveHasRoom", target: "within" } },
  },
});

/** One budget, as the actor `budget:modules` or `budget:tools`. */
export const budgetMachine: Machine<Event, Emitted> = { name: "budget", chart, lives: "session" };
