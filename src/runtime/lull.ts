import { LIMITS } from "../policy/limits.ts";

/**
 * Tells work that nobody waits for when to start. From a model's reply to the next request, the user waits for all
 * that runs on Pi's thread. While the model thinks, that thread is free.
 */
export class Lull {
  #next: PromiseWithResolvers<void> | undefined;
  #heldAt = 0;
  #timer: NodeJS.Timeout | undefined;

  /** Settles when the next lull begins. Undefined during one. */
  get next(): Promise<void> | undefined {
    return this.#next?.promise;
  }

  /** A turn is under way. However long it takes, and however many follow, work is held only up to a limit. */
  hold(): void {
    if (!this.#next) this.#heldAt = performance.now();
    this.#next ??= Promise.withResolvers();
    this.beginIn(LIMITS.holdMs);
  }

  beginIn(ms: number): void {
    if (!this.#next) return;
    const leftMs = this.#heldAt + LIMITS.holdMs - performance.now();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.begin(), Math.max(0, Math.min(ms, leftMs)));
  }

  begin(): void {
    clearTimeout(this.#timer);
    this.#next?.resolve();
    this.#next = undefined;
  }
}
