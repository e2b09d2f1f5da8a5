import type { Bus } from "../events/bus.ts";
import { CAUSES } from "../events/causes.ts";
import { findEffect } from "../events/effects.ts";
import type { JevEvent, Usage } from "../events/events.ts";
import type { Purse } from "../events/modules.ts";
import type { Config } from "../policy/config.ts";
import type { Engine } from "./engine.ts";

/** What was really used of an amount that was held. */
export interface Bill {
  answered: number;
  usage: Usage;
  costUsd: number;
}

function explain(purse: Purse, { budget, tools }: Config): string {
  const { maxRequestsPerSession, maxTokensPerSession } = purse === "tools" ? tools.budget : budget;
  const size = `(${maxRequestsPerSession} requests or ${maxTokensPerSession} tokens)`;
  if (purse === "tools") return `the tools' budget is spent ${size}. The modules go on.`;
  return `${CAUSES.budget} ${size}. ${budget.onBreach === "warn" ? "Requests go on." : "Only local rules apply from here."}`;
}

/** Drives one budget machine, and keeps its sums for reports. */
export class Budget {
  readonly spent = { requests: 0, inputTokens: 0, outputTokens: 0 };
  costUsd = 0;
  /** Whether nothing more will be admitted. */
  exhausted = false;
  readonly #engine: Engine;
  readonly #bus: Bus;
  readonly #purse: Purse;

  constructor(engine: Engine, bus: Bus, purse: Purse) {
    this.#engine = engine;
    this.#bus = bus;
    this.#purse = purse;
  }

  /** Undefined when this much cannot be afforded. Else the function that settles it, to be called once. */
  hold(requests: number, tokens = 0): ((bill: Bill) => void) | undefined {
    const amount = { purse: this.#purse, requests, tokens };
    if (!this.#send({ type: "budget.asked", ...amount })) return undefined;
    return (bill) => {
      this.#add(bill);
      this.#send({ type: "budget.settled", ...amount, answered: bill.answered, usage: bill.usage });
    };
  }

  /** Counts what earlier runs of this session spent. */
  restore(bill: Bill): void {
    this.#add(bill);
    if (bill.answered > 0)
      this.#send({ type: "usage.restored", purse: this.#purse, requests: bill.answered, usage: bill.usage });
  }

  #add({ answered, usage, costUsd }: Bill): void {
    this.spent.requests += answered;
    this.spent.inputTokens += usage.inputTokens;
    this.spent.outputTokens += usage.outputTokens;
    this.costUsd += costUsd;
  }

  #send(event: JevEvent): boolean {
    const { effects } = this.#engine.dispatch(`budget:${this.#purse}`, event);
    const { config } = this.#engine;
    if (findEffect(effects, "degrade")) {
      this.exhausted = this.#purse === "tools" || config.budget.onBreach === "disable";
      this.#bus.publish("notice", { level: "warning", text: explain(this.#purse, config) });
    }
    return findEffect(effects, "admit") !== undefined;
  }
}
