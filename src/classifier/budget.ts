import type { Bus } from "../events/bus.ts";
import { CAUSES } from "../events/causes.ts";
import { findEffect } from "../events/effects.ts";
import type { JevEvent, Usage } from "../events/events.ts";
import type { BudgetName } from "../events/modules.ts";
import { isBinding, isSpent } from "../machines/health/budget.ts";
import type { Config } from "../policy/config.ts";
import type { Engine } from "../runtime/engine.ts";

/** What was really used of an amount that was held. */
export interface Bill {
  answered: number;
  usage: Usage;
  costUsd: number;
}

function explain(purse: BudgetName, { budget, tools }: Config): string {
  const { maxRequestsPerSession, maxTokensPerSession } = purse === "tools" ? tools.budget : budget;
  const size = `(${maxRequestsPerSession} requests or ${maxTokensPerSession} tokens)`;
  if (purse === "tools") return `the tools' budget is spent ${size}. The modules go on.`;
  if (budget.onBreach === "warn") return `${CAUSES.budget} ${size}. Requests go on.`;
  return `${CAUSES.budget} ${size}. Only local rules apply from here.`;
}

/** Drives one budget machine, and keeps its sums for reports. */
export class Budget {
  readonly spent = { requests: 0, inputTokens: 0, outputTokens: 0 };
  costUsd = 0;
  #hasSaidReserved = false;
  readonly #engine: Engine;
  readonly #bus: Bus;
  readonly #purse: BudgetName;

  constructor(engine: Engine, bus: Bus, purse: BudgetName) {
    this.#engine = engine;
    this.#bus = bus;
    this.#purse = purse;
  }

  /** Whether nothing more will be admitted of live work, or of work in shadow. */
  isExhausted(live: boolean): boolean {
    const { config } = this.#engine;
    const { requests, inputTokens, outputTokens } = this.spent;
    const spent = { requests, tokens: inputTokens + outputTokens };
    return isBinding(config, this.#purse) && isSpent(config, this.#purse, spent, !live);
  }

  /** Undefined when this much cannot be afforded. Else the function that settles it, to be called once. */
  hold(requests: number, tokens: number, live: boolean): ((bill: Bill) => void) | undefined {
    const amount = { purse: this.#purse, ...(!live && { shadow: true }), requests, tokens };
    if (!this.#send({ type: "budget.asked", ...amount })) {
      if (!live && !this.isExhausted(true)) this.#sayReserved();
      return undefined;
    }
    return (bill) => {
      this.#add(bill);
      this.#send({ type: "budget.settled", ...amount, answered: bill.answered, usage: bill.usage });
    };
  }

  /** Counts what earlier runs of this session spent. */
  restore(bill: Bill, live: boolean): void {
    this.#add(bill);
    const payer = { purse: this.#purse, ...(!live && { shadow: true }) };
    if (bill.answered > 0) this.#send({ type: "usage.restored", ...payer, requests: bill.answered, usage: bill.usage });
  }

  #sayReserved(): void {
    const text = "the rest of the budget is kept for live modules. Those in shadow use only local rules from here.";
    if (!this.#hasSaidReserved) this.#bus.publish("notice", { level: "warning", text });
    this.#hasSaidReserved = true;
  }

  #add({ answered, usage, costUsd }: Bill): void {
    this.spent.requests += answered;
    this.spent.inputTokens += usage.inputTokens;
    this.spent.outputTokens += usage.outputTokens;
    this.costUsd += costUsd;
  }

  #send(event: JevEvent): boolean {
    const { effects } = this.#engine.dispatch(`budget:${this.#purse}`, event);
    if (findEffect(effects, "degrade")) {
      const text = explain(this.#purse, this.#engine.config);
      this.#bus.publish("notice", { level: "warning", text });
    }
    return findEffect(effects, "admit") !== undefined;
  }
}
