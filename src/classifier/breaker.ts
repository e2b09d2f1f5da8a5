import { type Cause, whyNot } from "../events/causes.ts";
import { type EffectOf, findEffect } from "../events/effects.ts";
import type { EventOf, JevEvent } from "../events/events.ts";
import type { RequestKind } from "../events/modules.ts";
import { isOutage } from "../machines/health/chart.ts";
import type { Config } from "../policy/config.ts";
import type { Engine } from "../runtime/engine.ts";
import { keyAdvice, type Link } from "./chain.ts";

function explain({ cause, kind, detail }: EffectOf<"degrade">, link: Link, { breaker, providers }: Config): string {
  const what = `${providers ? `${link.name}: ` : ""}${whyNot({ cause, detail })}`;
  const meanwhile = providers && providers.length > 1 ? "The rest of the chain is asked." : "Local rules still apply.";
  if (cause === "bad-key") return `${what}. ${keyAdvice(link)}. ${meanwhile}`;
  if (cause === "no-credit") return `${what}. Add credit, then run /jev on. ${meanwhile}`;
  if (cause === "key-spent") return `${what}. Raise the key's limit, then run /jev on. ${meanwhile}`;
  if (cause === "bad-model") return `${what}. Correct "${link.model}" in jev.json, then run /reload. ${meanwhile}`;
  if (cause === "bad-question") return `${what}. It gets no more ${kind} requests in this run.`;
  return `${what}. It is paused for ${breaker.restMs / 1000} s. ${meanwhile}`;
}

/** Drives one provider's health machine, and does what it asks. */
export class Breaker {
  /** Why answers cannot be expected of it now, if they cannot. */
  trouble: Cause | undefined;
  readonly #engine: Engine;
  readonly #actor: string;
  /** Is given undefined when the provider answers again. */
  readonly #warn: (text: string | undefined) => void;
  #link: Link;
  #state: unknown = "ready";
  #rest: NodeJS.Timeout | undefined;
  #rejected = false;

  constructor(engine: Engine, actor: string, link: Link, warn: (text: string | undefined) => void) {
    this.#engine = engine;
    this.#actor = actor;
    this.#warn = warn;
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
      this.#warn(undefined);
      this.trouble = this.#rejected ? "bad-question" : undefined;
    } else if (isOutage(ended.cause)) this.trouble ??= ended.cause;
    this.#send({ type: "request.ended", ...ended });
  }

  /** Ends a stop or a rest. */
  renew(): void {
    if (this.#state === "paused") this.#wake();
    if (this.#state !== "stopped") return;
    this.trouble = undefined;
    this.#warn(undefined);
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
    const { state, effects } = this.#engine.dispatch(this.#actor, event);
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
    this.#warn(explain(effect, this.#link, this.#engine.config));
  }
}
