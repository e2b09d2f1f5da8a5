import type { Cause } from "../events/causes.ts";
import type { BudgetName } from "../events/modules.ts";
import type { Engine } from "../runtime/engine.ts";
import { Breaker } from "./breaker.ts";
import { Budget } from "./budget.ts";
import type { Link } from "./chain.ts";

/** The two budgets, and two breakers for each provider: failures in shadow must not pause it for live work. */
export class Health {
  readonly budgets: Readonly<Record<BudgetName, Budget>>;
  readonly #engine: Engine;
  readonly #breakers = new Map<string, Record<"live" | "shadow", Breaker>>();

  constructor(engine: Engine) {
    this.#engine = engine;
    this.budgets = { modules: new Budget(engine, "modules"), tools: new Budget(engine, "tools") };
  }

  troubleOf(provider: string): Cause | undefined {
    const breakers = this.#breakers.get(provider);
    return breakers?.live.trouble ?? breakers?.shadow.trouble;
  }

  breakerOf(link: Link, live: boolean): Breaker {
    const breakers = this.#breakers.get(link.name) ?? this.#create(link);
    this.#breakers.set(link.name, breakers);
    const breaker = breakers[live ? "live" : "shadow"];
    breaker.follow(link);
    return breaker;
  }

  /** Gives a stopped or resting provider another chance, or all of them. */
  renew(provider?: string): void {
    for (const [name, breakers] of this.#breakers)
      if (name === (provider ?? name)) for (const breaker of Object.values(breakers)) breaker.renew();
  }

  close(): void {
    for (const breakers of this.#breakers.values()) for (const breaker of Object.values(breakers)) breaker.close();
  }

  #create(link: Link): Record<"live" | "shadow", Breaker> {
    let last: string | undefined;
    const warn = (text: string | undefined): void => {
      if (text !== undefined && text !== last) this.#engine.bus.warn(text);
      last = text;
    };
    const breaker = (actor: string): Breaker => new Breaker(this.#engine, actor, link, warn);
    return { live: breaker(`health:${link.name}`), shadow: breaker(`health:${link.name}:shadow`) };
  }
}
