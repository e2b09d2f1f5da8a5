import type { Bus } from "../events/bus.ts";
import type { Cause } from "../events/causes.ts";
import type { Usage } from "../events/events.ts";
import type { Purse } from "../events/modules.ts";
import { Breaker } from "./breaker.ts";
import { Budget } from "./budget.ts";
import type { Link } from "./chain.ts";
import type { Engine } from "./engine.ts";
import { costOf } from "./sender.ts";

/** A breaker for each provider, and the two budgets. */
export class Health {
  readonly budgets: Readonly<Record<Purse, Budget>>;
  readonly #engine: Engine;
  readonly #bus: Bus;
  readonly #breakers = new Map<string, Breaker>();

  constructor(engine: Engine, bus: Bus) {
    this.#engine = engine;
    this.#bus = bus;
    this.budgets = { modules: new Budget(engine, bus, "modules"), tools: new Budget(engine, bus, "tools") };
  }

  /** By the modules. */
  get spent(): Budget["spent"] {
    return this.budgets.modules.spent;
  }

  get costUsd(): number {
    return this.budgets.modules.costUsd;
  }

  get outOfBudget(): boolean {
    return this.budgets.modules.exhausted;
  }

  troubleOf(provider: string): Cause | undefined {
    return this.#breakers.get(provider)?.trouble;
  }

  breakerOf(link: Link): Breaker {
    const breaker = this.#breakers.get(link.name) ?? new Breaker(this.#engine, this.#bus, link);
    this.#breakers.set(link.name, breaker);
    breaker.follow(link);
    return breaker;
  }

  /** Counts what the modules spent in earlier runs of this session. */
  restore(requests: number, usage: Usage, costUsd: number = costOf(usage, this.#engine.config)): void {
    this.budgets.modules.restore({ answered: requests, usage, costUsd });
  }

  /** Gives every stopped or resting provider another chance. */
  renew(): void {
    for (const breaker of this.#breakers.values()) breaker.renew();
  }

  close(): void {
    for (const breaker of this.#breakers.values()) breaker.close();
  }
}
