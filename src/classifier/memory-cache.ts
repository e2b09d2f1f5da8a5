import { LRUCache } from "lru-cache";
import { LIMITS } from "../policy/limits.ts";

interface Flight<T> {
  result: Promise<T>;
  controller: AbortController;
  waiting: number;
}

/** Remembers good results, and lets identical calls share the one that is under way. */
export class MemoryCache<T extends object> {
  readonly #done = new LRUCache<string, T>({ max: LIMITS.memoryCacheEntries });
  readonly #flights = new Map<string, Flight<T>>();

  get(key: string): T | undefined {
    return this.#done.get(key);
  }

  set(key: string, value: T): void {
    this.#done.set(key, value);
  }

  /**
   * Joins the call for `key`, or starts it. The call is aborted only when everyone who waits for it has left,
   * and with the reason of the last to leave.
   */
  share(
    key: string,
    leave: AbortSignal,
    start: (signal: AbortSignal) => Promise<T>,
  ): { result: Promise<T>; joined: boolean } {
    const running = this.#flights.get(key);
    const flight = running ?? this.#launch(key, start);
    flight.waiting++;
    const onLeave = (): void => {
      if (--flight.waiting > 0) return;
      if (this.#flights.get(key) === flight) this.#flights.delete(key);
      flight.controller.abort(leave.reason);
    };
    leave.addEventListener("abort", onLeave, { once: true });
    return {
      result: flight.result.finally(() => leave.removeEventListener("abort", onLeave)),
      joined: running !== undefined,
    };
  }

  #launch(key: string, start: (signal: AbortSignal) => Promise<T>): Flight<T> {
    const controller = new AbortController();
    const result = start(controller.signal).finally(() => {
      if (this.#flights.get(key) === flight) this.#flights.delete(key);
    });
    const flight = { result, controller, waiting: 0 };
    this.#flights.set(key, flight);
    return flight;
  }
}
