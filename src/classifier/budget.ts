import { CAUSES } from "../events/causes.ts";
import { findEffect } from "../events/effects.ts";
import type { JevEvent, Usage } from "../events/events.ts";
import type { BudgetName } from "../events/modules.ts";
import { dollars } from "../events/text.ts";
import { type Amount, isBinding, isSpent } from "../machines/health/budget.ts";
import type { Config } from "../policy/config.ts";
import type { Engine } from "../runtime/engine.ts";

/** What was really used of an amount that was held. */
export interface Bill {
  answered: number;
  usage: Usage;
  costUsd: number;
}

export function sumOf(bills: readonly Partial<Bill>[]): Bill {
  const sum = { answered: 0, usage: { inputTokens: 0, outputTokens: 0 }, costUsd: 0 };
  for (const { answered = 0, usage, costUsd = 0 } of bills) {
    sum.answered += answered;
    sum.usage.inputTokens += usage?.inputTokens ?? 0;
    sum.usage.outputTokens += usage?.outputTokens ?? 0;
    sum.costUsd += costUsd;
  }
  return sum;
}

const NO_ROOM =
  "what is left of the session's budget does not cover a request. Raise budget.maxUsdPerSession to go on asking.";
const RESERVED = "the rest of the budget is kept for live modules. Those in shadow use only local rules from here.";

function explain(purse: BudgetName, { budget, tools }: Config): string {
  const { maxRequestsPerSession, maxTokensPerSession, maxUsdPerSession } = purse === "tools" ? tools.budget : budget;
  const size = `(${dollars(maxUsdPerSession)}, ${maxRequestsPerSession} requests or ${maxTokensPerSession} tokens)`;
  if (purse === "tools") return `the tools' budget is spent ${size}. The modules go on.`;
  if (budget.onBreach === "warn") return `${CAUSES.budget} ${size}. Requests go on.`;
  return `${CAUSES.budget} ${size}. Only local rules apply from here.`;
}

/** Drives one budget machine, and keeps its sums for reports. */
export class Budget {
  readonly spent = { requests: 0, inputTokens: 0, outputTokens: 0 };
  costUsd = 0;
  /** What the latest live request would have cost, if it was refused. Dollars run out before they reach their limit. */
  #refusedUsd = 0;
  readonly #engine: Engine;
  readonly #purse: BudgetName;

  constructor(engine: Engine, purse: BudgetName) {
    this.#engine = engine;
    this.#purse = purse;
  }

  /** Whether nothing more will be admitted of live work, or of work in shadow. */
  isExhausted(live: boolean): boolean {
    const { config } = this.#engine;
    const { requests, inputTokens, outputTokens } = this.spent;
    const spent = { requests, tokens: inputTokens + outputTokens, usd: this.costUsd + this.#refusedUsd };
    return isBinding(config, this.#purse) && isSpent(config, this.#purse, spent, !live);
  }

  /** Undefined when this much cannot be afforded. Else the function that settles it, to be called once. */
  hold(wanted: Amount, live: boolean): ((bill: Bill) => void) | undefined {
    const amount = { purse: this.#purse, ...(!live && { shadow: true }), ...wanted };
    if (live) this.#refusedUsd = 0;
    if (!this.#send({ type: "budget.asked", ...amount })) {
      const wasExhausted = this.isExhausted(true);
      if (live) this.#refusedUsd = wanted.usd ?? 0;
      const isNews = !wasExhausted && (!live || this.isExhausted(true));
      const text = live ? NO_ROOM : RESERVED;
      // A tool tells the agent itself.
      if (isNews && this.#purse === "modules") this.#engine.bus.sayOnce({ level: "warning", text });
      return undefined;
    }
    return (bill) => {
      this.#add(bill);
      this.#send({ type: "budget.settled", ...amount, ...bill });
    };
  }

  /** Counts what earlier runs of this session spent. */
  restore(bills: readonly Partial<Bill>[], live: boolean): void {
    const bill = sumOf(bills);
    this.#add(bill);
    const payer = { purse: this.#purse, ...(!live && { shadow: true }) };
    const { answered: requests, usage, costUsd } = bill;
    if (requests > 0 || costUsd > 0) this.#send({ type: "usage.restored", ...payer, requests, usage, costUsd });
  }

  #add({ answered, usage, costUsd }: Bill): void {
    this.spent.requests += answered;
    this.spent.inputTokens += usage.inputTokens;
    this.spent.outputTokens += usage.outputTokens;
    this.costUsd += costUsd;
  }

  #send(event: JevEvent): boolean {
    const { effects } = this.#engine.dispatch(`budget:${this.#purse}`, event);
    if (findEffect(effects, "degrade")) this.#engine.bus.warn(explain(this.#purse, this.#engine.config));
    return findEffect(effects, "admit") !== undefined;
  }
}
