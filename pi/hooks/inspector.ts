import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import pLimit, { type LimitFunction } from "p-limit";
import type { Viewer } from "../../src/inspector/viewer.ts";

/** The viewer that `/jev inspect` started. */
export const viewers: WeakMap<ExtensionAPI, Viewer> = new WeakMap();

/** Viewers start and close one at a time. */
export const inTurn: LimitFunction = pLimit(1);

/** Whether there was a viewer to close. `reason` is why Pi ends the run, if it does. */
export function closeViewer(pi: ExtensionAPI, reason?: string): Promise<boolean> {
  return inTurn(async () => {
    await viewers.get(pi)?.closeWith(reason);
    return viewers.delete(pi);
  });
}
