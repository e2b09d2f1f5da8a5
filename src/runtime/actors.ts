import { type AnyActor, createActor, type InspectionEvent } from "xstate";
import type { Effect } from "../events/effects.ts";
import type { JevEvent } from "../events/events.ts";
import type { Step } from "../events/steps.ts";
import { machineOf } from "../machines/index.ts";
import { type Memory, memoryMachine, NOTHING_LEARNT } from "../machines/memory/chart.ts";
import type { Config } from "../policy/config.ts";

export type Inspect = (event: InspectionEvent) => void;

/** The addressee of a change of config, which every actor that lives for the session hears, and of facts that are only recorded. */
export const SESSION: "session" = "session";

/** The running machines. A live session, a replay and a what-if all step them through `send`. */
export class Actors {
  config: Config;
  readonly #inspect: Inspect | undefined;
  readonly #running = new Map<string, AnyActor>();
  #effects: Effect[] = [];

  constructor(config: Config, inspect?: Inspect) {
    this.config = config;
    this.#inspect = inspect;
  }

  get memory(): Memory {
    return this.contextOf<Memory>(memoryMachine.name) ?? NOTHING_LEARNT;
  }

  /** Undefined for an actor that is not running. */
  contextOf<Context>(id: string): Context | undefined {
    return this.#running.get(id)?.getSnapshot().context;
  }

  /** Delivers one event, creating the actor if it is new. Throws if the machine does. */
  send(id: string, event: JevEvent): Pick<Step, "state" | "effects"> {
    this.#effects = [];
    if (id === SESSION && event.type === "configured") {
      this.config = event.config as Config;
      for (const [name, actor] of this.#running) if (machineOf(name)?.lives === "session") actor.send(event);
      return { state: "configured", effects: this.#effects };
    }
    if (id === SESSION) return { state: "recorded", effects: [] };
    const actor = this.#running.get(id) ?? this.#create(id);
    actor.send(event);
    const { status, value, error } = actor.getSnapshot();
    if (status !== "active") this.#running.delete(id);
    if (status === "error") throw error;
    return { state: value, effects: this.#effects };
  }

  #create(id: string): AnyActor {
    const machine = machineOf(id);
    if (!machine) throw new Error(`there is no machine for the actor ${id}`);
    const actor: AnyActor = createActor(machine.chart, {
      id,
      input: this.config,
      ...(this.#inspect && { inspect: this.#inspect }),
    });
    // Unobserved, XState would throw an error from a timer and end Pi.
    actor.subscribe({ error: () => {} });
    actor.on("*", (effect) => this.#effects.push(effect as Effect));
    this.#running.set(id, actor);
    return actor.start();
  }
}
