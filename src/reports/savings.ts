import type { Runtime } from "../runtime/runtime.ts";

/** The rows of `/jev` on what pruning has saved. */
export function savingRows(_runtime: Runtime): string[][] {
  return [];
}
