import type { Bus } from "../events/bus.ts";
import { findEffect, isTask, type Task } from "../events/effects.ts";
import { failed, type JevEvent } from "../events/events.ts";
import type { Decision, Played, SentRecord, Step } from "../events/steps.ts";
import type { CaseName, OpeningOf, VerdictOf } from "../events/vocabulary.ts";
import type { CaseMachine } from "../machines/machine.ts";
import { type Memory, memoryMachine } from "../machines/memory/chart.ts";
import type { Config } from "../policy/config.ts";
import { Actors, SESSION } from "./actors.ts";
import type { Performed } from "./module.ts";

/** Numbers events, steps the actors, publishes each step, and runs a case from its opening to its verdict. */
export class Engine {
  /** An audit sets this, and each step records it. */
  played: Played | undefined;
  readonly bus: Bus;
  /** To be read. Only `dispatch` steps them. */
  readonly actors: Actors;
  #seq = 0;

  constructor(bus: Bus, config: Config) {
    this.bus = bus;
    this.actors = new Actors(config);
  }

  get config(): Config {
    return this.actors.config;
  }

  get memory(): Memory {
    return this.actors.memory;
  }

  configure(config: Config): void {
    this.dispatch(SESSION, { type: "configured", config });
  }

  /** The step is published, and so logged, before the caller can start its effects. */
  dispatch(actor: string, event: JevEvent, sent?: SentRecord): Step {
    const followed = this.actors.send(actor, event);
    const step: Step = { seq: ++this.#seq, at: Date.now(), actor, event, ...followed };
    if (sent) step.sent = sent;
    if (this.played) step.played = this.played;
    this.bus.publish("step", step);
    return step;
  }

  /** The name for an actor whose first event is the next one. */
  newActor({ name }: { name: string }): string {
    return `${name}:${this.#seq + 1}`;
  }

  /** The opening with what the session has learnt. */
  recall<N extends CaseName>({ recall }: CaseMachine<N>, opening: OpeningOf<N>): OpeningOf<N> | undefined {
    return recall ? recall(opening, this.memory) : opening;
  }

  learn<N extends CaseName>({ learn }: CaseMachine<N>, opening: OpeningOf<N>, verdict?: VerdictOf<N>): void {
    for (const event of learn?.(opening, verdict) ?? []) this.dispatch(memoryMachine.name, event);
  }

  /** The caller sees to it that a machine which lives for the session has one case at a time. */
  async decide<N extends CaseName>(
    machine: CaseMachine<N>,
    opening: OpeningOf<N>,
    perform: (task: Task) => Promise<Performed>,
  ): Promise<Decision<N>> {
    const actor = machine.lives === "subject" ? this.newActor(machine) : machine.name;
    let step = this.dispatch(actor, opening);
    const id = step.seq;
    const steps = [step];
    for (let task = step.effects.find(isTask); task; task = step.effects.find(isTask)) {
      const { event, sent } = await perform(task).catch((error): Performed => {
        this.bus.reportFault(error);
        return { event: failed("internal") };
      });
      step = this.dispatch(actor, event, sent);
      steps.push(step);
    }
    const verdict = findEffect(step.effects, "verdict")?.verdict as VerdictOf<N> | undefined;
    if (!verdict) throw new Error(`${actor} stopped without a verdict`);
    return { id, opening, steps, verdict };
  }
}
