import { CAUSES } from "../events/causes.ts";
import { findEffect } from "../events/effects.ts";
import type { JevEvent, Usage } from "../events/events.ts";
import type { BudgetName } from "../events/modules.ts";
import { dollars } from "../events/text.ts";
import { type Amount, isBinding, isSpent, NOTHING, sizeOf } from "../machines/health/budget.ts";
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

function explain(purse: BudgetName, config: Config): string {
  const { requests, tokens, usd } = sizeOf(config, purse);
  const size = `(${dollars(usd)}, ${requests} requests or ${tokens} tokens)`;
  if (purse === "tools") return `the tools' budget is spent ${size}. The modules go on.`;
  if (!isBinding(config, purse)) return `${CAUSES.budget} ${size}. Requests go on.`;
  return `${CAUSES.budget} ${size}. Only local rules apply from here.`;
}

/** Drives one budget machine. */
export class Budget {
  /** What the latest live request would have cost, if it was refused. Dollars run out before they reach their limit. */
  #refusedUsd = 0;
  readonly #engine: Engine;
  readonly #purse: BudgetName;

  constructor(engine: Engine, purse: BudgetName) {
    this.#engine = engine;
    this.#purse = purse;
  }

  get spent(): Amount {
    return this.#engine.actors.contextOf<{ spent: Amount }>(`budget:${this.#purse}`)?.spent ?? NOTHING;
  }

  /** Whether nothing more will be admitted of live work, or of work in shadow. */
  isExhausted(live: boolean): boolean {
    const { config } = this.#engine;
    const spent = { ...this.spent, usd: this.spent.usd + this.#refusedUsd };
    return isBinding(config, this.#purse) && isSpent(config, this.#purse, spent, !live);
  }

  /** Undefined when this much cannot be afforded. Else the function that settles it, to be called once. */
  hold(wanted: Amount, live: boolean): ((bill: Bill) => void) | undefined {
    const amount = { purse: this.#purse, ...(!live && { shadow: true }), ...wanted };
    if (live) this.#refusedUsd = 0;
    if (!this.#send({ type: "budget.asked", ...amount })) {
      const wasExhausted = this.isExhausted(true);
      if (live) this.#refusedUsd = wanted.usd;
      const isNews = !wasExhausted && (!live || this.isExhausted(true));
      const text = live ? NO_ROOM : RESERVED;
      // A tool tells the agent itself.
      if (isNews && this.#purse === "modules") this.#engine.bus.sayOnce({ level: "warning", text });
      return undefined;
    }
    return (bill) => this.#send({ type: "budget.settled", ...amount, ...bill });
  }

  /** Counts what earlier runs of this session spent. */
  restore(bills: readonly Partial<Bill>[], live: boolean): void {
    const payer = { purse: this.#purse, ...(!live && { shadow: true }) };
    const { answered: requests, usage, costUsd } = sumOf(bills);
    if (requests > 0 || costUsd > 0) this.#send({ type: "usage.restored", ...payer, requests, usage, costUsd });
  }

  #send(event: JevEvent): boolean {
    const { effects } = this.#engine.dispatch(`budget:${this.#purse}`, event);
    if (findEffect(effects, "degrade")) this.#engine.bus.warn(explain(this.#purse, this.#engine.config));
    return findEffect(effects, "admit") !== undefined;
  }
}
