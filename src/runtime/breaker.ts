import type { Bus } from "../events/bus.ts";
import { CAUSES, type Cause } from "../events/causes.ts";
import { type EffectOf, findEffect } from "../events/effects.ts";
import type { EventOf, JevEvent } from "../events/events.ts";
import type { RequestKind } from "../events/modules.ts";
import { isOutage } from "../machines/health/chart.ts";
import type { Config } from "../policy/config.ts";
import { keyAdvice, type Link } from "./chain.ts";
import type { Engine } from "./engine.ts";

function explain({ cause, kind, detail }: EffectOf<"degrade">, link: Link, { breaker, providers }: Config): string {
  const what = `${providers ? `${link.name}: ` : ""}${CAUSES[cause]}${detail ? ` (${detail})` : ""}`;
  const meanwhile = providers && providers.length > 1 ? "The rest of the chain is asked." : "Local rules still apply.";
  if (cause === "bad-key") return `${what}. ${keyAdvice(link)}. ${meanwhile}`;
  if (cause === "no-credit") return `${what}. Add credit, then run /jev on. ${meanwhile}`;
  if (cause === "bad-question") return `${what}. It gets no more ${kind} requests in this run.`;
  return `${what}. It is paused for ${breaker.restMs / 1000} s. ${meanwhile}`;
}

/** Drives one provider's health machine, and does what it asks. */
export class Breaker {
  /** Why answers cannot be expected of it now, if they cannot. */
  trouble: Cause | undefined;
  readonly #engine: Engine;
  readonly #bus: Bus;
  #link: Link;
  #state: unknown = "ready";
  #rest: NodeJS.Timeout | undefined;
  #lastReport: string | undefined;
  #rejected = false;

  constructor(engine: Engine, bus: Bus, link: Link) {
    this.#engine = engine;
    this.#bus = bus;
    this.#link = link;
  }

  get ready(): boolean {
    return this.#state === "ready";
  }

  /** A new key or address deserves another chance. */
  follow(link: Link): void {
    const before = this.#link;
    this.#link = link;
    if (link.key !== before.key || link.baseUrl !== before.baseUrl) this.renew();
  }

  /** Undefined when the requests may go. */
  admit(kind: RequestKind, requests: number): Cause | undefined {
    return this.#send({ type: "request.asked", kind, requests });
  }

  end(ended: Omit<EventOf<"request.ended">, "type">): void {
    if (this.ready && ended.cause === undefined) {
      this.#lastReport = undefined;
      this.trouble = this.#rejected ? "bad-question" : undefined;
    } else if (isOutage(ended.cause)) this.trouble ??= ended.cause;
    this.#send({ type: "request.ended", ...ended });
  }

  /** Ends a stop or a rest. */
  renew(): void {
    if (this.#state === "paused") this.#wake();
    if (this.#state !== "stopped") return;
    this.trouble = undefined;
    this.#lastReport = undefined;
    this.#send({ type: "provider.renewed" });
  }

  close(): void {
    clearTimeout(this.#rest);
  }

  #wake(): void {
    this.close();
    this.trouble = "outage";
    this.#send({ type: "rested" });
  }

  #send(event: JevEvent): Cause | undefined {
    const { state, effects } = this.#engine.dispatch(`health:${this.#link.name}`, event);
    this.#state = state;
    for (const effect of effects) {
      if (effect.type === "degrade") this.#report(effect);
      if (effect.type !== "rest") continue;
      this.trouble = "paused";
      this.#rest = setTimeout(() => this.#wake(), effect.ms).unref();
    }
    return findEffect(effects, "refuse")?.cause;
  }

  #report(effect: EffectOf<"degrade">): void {
    this.#rejected ||= effect.cause === "bad-question";
    this.trouble = effect.cause;
    const text = explain(effect, this.#link, this.#engine.config);
    if (text !== this.#lastReport) this.#bus.publish("notice", { level: "warning", text });
    this.#lastReport = text;
  }
}
