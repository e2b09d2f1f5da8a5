import type { JevEvent } from "../events/events.ts";
import type { StateValue } from "../events/steps.ts";
import { required } from "../machines/machine.ts";
import type { Engine } from "./engine.ts";

// biome-ignore lint/suspicious/noConfusingVoidType: some tasks only set something going
type Performer<Event> = () => Promise<Event> | Event | void;

/** One for each task of a chart. The event that it gives, if any, goes back to the chart. */
export type Performers<Task extends { type: string }, Event> = Record<Task["type"], Performer<Event>>;

/** One subject's way through a chart that puts work in order. Its tasks may run side by side. */
export class Flow<Event extends JevEvent, Task extends { type: string }> {
  state: StateValue = "idle";
  readonly #engine: Engine;
  readonly #machine: { name: string };
  readonly #performers: Performers<Task, Event>;
  #actor: string | undefined;

  constructor(engine: Engine, machine: { name: string }, performers: Performers<Task, Event>) {
    this.#engine = engine;
    this.#machine = machine;
    this.#performers = performers;
  }

  /** Settles when the chart has come to rest, and every task that followed from this event is done. */
  async send(event: Event): Promise<void> {
    this.#actor ??= this.#engine.newActor(this.#machine);
    const { state, effects } = this.#engine.dispatch(this.#actor, event);
    this.state = state;
    await Promise.all(effects.map(({ type }) => this.#perform(type)));
  }

  async #perform(type: Task["type"]): Promise<void> {
    const result = await required(this.#performers[type])();
    if (result) await this.send(result);
  }
}
