import type { Bus } from "../events/bus.ts";
import { findEffect, isTask, type Task } from "../events/effects.ts";
import { failed, type JevEvent, type OpeningEvent, type ResultEvent } from "../events/events.ts";
import type { Decision, SentRecord, Step } from "../events/steps.ts";
import type { ContextVerdict, Verdict, VerdictOf } from "../events/verdicts.ts";
import { MACHINES, type MachineName } from "../machines/index.ts";
import type { Config } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import { Actors, SESSION } from "./actors.ts";

export interface Performed {
  event: ResultEvent;
  sent?: SentRecord;
}

/** Does a task and gives its one result, within a deadline of its own. A rejection is shown, and counts as an internal failure. */
export type Perform = (task: Task) => Promise<Performed>;

/** The verdicts that a machine gives. Of a name that is not known until run time, any verdict. */
export type VerdictFrom<M extends MachineName> = M extends "context"
  ? ContextVerdict
  : M extends Verdict["module"]
    ? Exclude<VerdictOf<M>, ContextVerdict>
    : Verdict;

/** Numbers events, steps the actors, publishes each step, and runs a case from its opening to its verdict. */
export class Engine {
  readonly #bus: Bus;
  readonly #actors: Actors;
  readonly #queues = new Map<MachineName, { last: Promise<unknown>; length: number }>();
  #seq = 0;

  constructor(bus: Bus, config: Config) {
    this.#bus = bus;
    this.#actors = new Actors(config);
  }

  get config(): Config {
    return this.#actors.config;
  }

  configure(config: Config): void {
    this.dispatch(SESSION, { type: "configured", config });
  }

  /** The step is published, and so logged, before the caller can start its effects. */
  dispatch(actor: string, event: JevEvent, sent?: SentRecord): Step {
    const followed = this.#actors.send(actor, event);
    const step = { seq: ++this.#seq, at: Date.now(), actor, event, ...followed, ...(sent && { sent }) };
    this.#bus.publish("step", step);
    return step;
  }

  /** An actor that lives for the session takes its cases one at a time. Rejects only on a fault of our own. */
  async decide<M extends MachineName>(
    machine: M,
    opening: OpeningEvent,
    perform: Perform,
  ): Promise<Decision<VerdictFrom<M>>> {
    if (MACHINES[machine].lives === "subject") return this.#run(`${machine}:${this.#seq + 1}`, opening, perform);
    const queue = this.#queues.get(machine) ?? { last: Promise.resolve(), length: 0 };
    this.#queues.set(machine, queue);
    if (queue.length >= LIMITS.queuedCases)
      throw new Error(`more than ${LIMITS.queuedCases} cases wait for the ${machine}`);
    const decision = queue.last.then(() => this.#run<M>(machine, opening, perform));
    queue.length++;
    queue.last = decision.catch(() => {}).then(() => queue.length--);
    return decision;
  }

  async #run<M extends MachineName>(
    actor: string,
    opening: OpeningEvent,
    perform: Perform,
  ): Promise<Decision<VerdictFrom<M>>> {
    let step = this.dispatch(actor, opening);
    const id = step.seq;
    const steps = [step];
    for (let task = step.effects.find(isTask); task; task = step.effects.find(isTask)) {
      const { event, sent } = await perform(task).catch((error): Performed => {
        this.#bus.publish("notice", { level: "error", text: `internal error: ${error}` });
        return { event: failed("internal") };
      });
      step = this.dispatch(actor, event, sent);
      steps.push(step);
    }
    const verdict = findEffect(step.effects, "verdict")?.verdict as VerdictFrom<M> | undefined;
    if (!verdict) throw new Error(`${actor} stopped without a verdict`);
    const decision = { id, opening, steps, verdict };
    this.#bus.publish("decided", decision);
    return decision;
  }
}
