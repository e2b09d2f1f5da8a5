import { setImmediate } from "node:timers/promises";

const SLICE_MS = 8;

/** Awaited in a long loop, this lets Pi's screen and hooks run between slices of it. Throws once `signal` aborts. */
export function pacer(signal?: AbortSignal): () => Promise<void> | undefined {
  let since = performance.now();
  return () => {
    signal?.throwIfAborted();
    if (performance.now() - since < SLICE_MS) return undefined;
    return setImmediate().then(() => {
      since = performance.now();
    });
  };
}
