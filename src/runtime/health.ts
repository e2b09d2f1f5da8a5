import type { Bus } from "../events/bus.ts";
import { CAUSES, type Cause } from "../events/causes.ts";
import { type EffectOf, findEffect } from "../events/effects.ts";
import type { EventOf, HealthEvent, Usage } from "../events/events.ts";
import type { RequestKind } from "../events/modules.ts";
import type { Config } from "../policy/config.ts";
import type { Engine } from "./engine.ts";

function explain({ cause, kind, detail }: EffectOf<"degrade">, { apiKeyEnv, breaker, budget }: Config): string {
  const what = `${CAUSES[cause]}${detail ? ` (${detail})` : ""}`;
  if (cause === "bad-key") return `${what}. Set ${apiKeyEnv} or run /login typesafe. Local rules still apply.`;
  if (cause === "no-credit") return `${what}. Add credit, then run /jev on. Local rules still apply.`;
  if (cause === "bad-question") return `${what}. No more ${kind} requests are sent in this run.`;
  if (cause !== "budget") return `${what}. It is paused for ${breaker.restMs / 1000} s. Local rules still apply.`;
  const spent = `${what} (${budget.maxRequestsPerSession} requests or ${budget.maxTokensPerSession} tokens)`;
  return budget.onBreach === "warn" ? `${spent}. Requests go on.` : `${spent}. Only local rules apply from here.`;
}

/** Drives the health machine, and does what it asks. */
export class Health {
  readonly spent = { requests: 0, inputTokens: 0, outputTokens: 0 };
  /** Why answers cannot be expected now, if they cannot. */
  trouble: Cause | undefined;
  readonly #engine: Engine;
  readonly #bus: Bus;
  #rest: NodeJS.Timeout | undefined;
  #lastReport: string | undefined;
  #rejected = false;

  constructor(engine: Engine, bus: Bus) {
    this.#engine = engine;
    this.#bus = bus;
  }

  /** Undefined when the requests may go. Each admission must be followed by one `end`. */
  admit(kind: RequestKind, requests: number): Cause | undefined {
    return this.#send({ type: "request.asked", kind, requests });
  }

  end(ended: Omit<EventOf<"request.ended">, "type">): void {
    this.#spend(ended.answered, ended.usage);
    if (ended.cause === undefined) {
      this.#lastReport = undefined;
      if (this.trouble !== "budget") this.trouble = this.#rejected ? "bad-question" : undefined;
    } else if (["outage", "deadline", "malformed"].includes(ended.cause)) this.trouble ??= ended.cause;
    this.#send({ type: "request.ended", ...ended });
  }

  /** Counts what earlier runs of this session spent. */
  restore(requests: number, usage: Usage): void {
    this.#spend(requests, usage);
    if (requests > 0) this.#send({ type: "usage.restored", requests, usage });
  }

  /** Gives a stopped provider another chance. */
  renew(): void {
    if (this.trouble !== "bad-key" && this.trouble !== "no-credit") return;
    this.trouble = undefined;
    this.#lastReport = undefined;
    this.#send({ type: "provider.renewed" });
  }

  close(): void {
    clearTimeout(this.#rest);
  }

  #spend(requests: number, usage: Usage): void {
    this.spent.requests += requests;
    this.spent.inputTokens += usage.inputTokens;
    this.spent.outputTokens += usage.outputTokens;
  }

  #send(event: HealthEvent | EventOf<"rested">): Cause | undefined {
    const { effects } = this.#engine.dispatch("health", event);
    for (const effect of effects) {
      if (effect.type === "degrade") this.#report(effect);
      if (effect.type !== "rest") continue;
      this.trouble = "paused";
      this.#rest = setTimeout(() => {
        if (this.trouble === "paused") this.trouble = "outage";
        this.#send({ type: "rested" });
      }, effect.ms).unref();
    }
    const refusal = findEffect(effects, "refuse")?.cause;
    if (refusal && refusal !== "bad-question") this.trouble = refusal;
    return refusal;
  }

  #report(effect: EffectOf<"degrade">): void {
    const { config } = this.#engine;
    this.#rejected ||= effect.cause === "bad-question";
    if (effect.cause !== "budget" || config.budget.onBreach === "disable") this.trouble = effect.cause;
    const text = explain(effect, config);
    if (text !== this.#lastReport) this.#bus.publish("notice", { level: "warning", text });
    this.#lastReport = text;
  }
}
