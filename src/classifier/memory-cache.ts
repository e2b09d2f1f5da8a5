import { LRUCache } from "lru-cache";
import { LIMITS } from "../policy/limits.ts";

interface Flight<T> {
  result: Promise<T>;
  controller: AbortController;
  waiting: number;
}

/** Holds good results, and lets identical calls share the one that is under way. */
export class MemoryCache<T extends object> {
  readonly done: LRUCache<string, T> = new LRUCache({ max: LIMITS.memoryCacheEntries });
  readonly #flights = new Map<string, Flight<T>>();

  isUnderWay(key: string): boolean {
    return this.#flights.has(key);
  }

  /** Joins the call for `key`, or starts it. It is aborted when all who wait have left, with the last one's reason. */
  share(key: string, leave: AbortSignal, start: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const controller = new AbortController();
    const flight = this.#flights.get(key) ?? { result: start(controller.signal), controller, waiting: 0 };
    this.#flights.set(key, flight);
    flight.waiting++;
    const forget = (): unknown => this.#flights.get(key) === flight && this.#flights.delete(key);
    const onLeave = (): void => {
      if (--flight.waiting > 0) return;
      forget();
      flight.controller.abort(leave.reason);
    };
    leave.addEventListener("abort", onLeave, { once: true });
    return flight.result.finally(() => {
      forget();
      leave.removeEventListener("abort", onLeave);
    });
  }
}
