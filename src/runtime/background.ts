import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Bus } from "../events/bus.ts";
import type { MachineName } from "../machines/index.ts";
import { LIMITS } from "../policy/limits.ts";
import { deadlineIn, within } from "./deadline.ts";

/** The work that no hook waits for. */
export class Background {
  readonly #bus: Bus;
  readonly #pending = new Set<Promise<unknown>>();
  readonly #ending = new AbortController();
  readonly #lanes = new Map<MachineName, { cut: AbortController; signal: AbortSignal }>();

  constructor(bus: Bus) {
    this.#bus = bus;
    setMaxListeners(0, this.#ending.signal);
  }

  /** Starts the work after the hook has returned. Its signal aborts when the session ends, or its `lane` is cut short. */
  run(work: (signal: AbortSignal) => Promise<unknown>, lane?: MachineName): void {
    this.watch(nextTurn(lane ? this.#signalOf(lane) : this.#ending.signal).then(work));
  }

  /** A machine that takes its cases in turn would keep its first live one waiting behind those still in shadow. */
  cutShort(lane: MachineName): void {
    this.#lanes.get(lane)?.cut.abort();
    this.#lanes.delete(lane);
  }

  #signalOf(lane: MachineName): AbortSignal {
    const open = this.#lanes.get(lane);
    if (open) return open.signal;
    const cut = new AbortController();
    const signal = AbortSignal.any([this.#ending.signal, cut.signal]);
    this.#lanes.set(lane, { cut, signal });
    return signal;
  }

  /** Takes over a promise that is under way. Its rejection becomes a notice. */
  watch(work: Promise<unknown>): void {
    const pending = work
      .catch((error) => this.#bus.publish("notice", { level: "error", text: `internal error: ${error}` }))
      .finally(() => this.#pending.delete(pending));
    this.#pending.add(pending);
  }

  async idle(): Promise<void> {
    while (this.#pending.size > 0) await Promise.all(this.#pending);
  }

  /** Waits for what is under way, for a while. */
  settle(ms: number = LIMITS.drainMs): Promise<void> {
    return within(
      { deadline: deadlineIn(ms) },
      () => this.idle(),
      () => {},
    );
  }

  /** Aborts what does not finish in time, so that its case is logged as unjudged and not left open. */
  async drain(): Promise<void> {
    await this.settle();
    this.#ending.abort();
    await this.settle(2 * LIMITS.taskAfterAbortMs);
  }
}
