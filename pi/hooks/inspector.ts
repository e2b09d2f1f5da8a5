import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import pLimit, { type LimitFunction } from "p-limit";
import type { Viewer } from "../../src/inspector/viewer.ts";

/** The viewer that `/jev inspect` started. */
export const viewers: WeakMap<ExtensionAPI, Viewer> = new WeakMap();

/** Viewers start and close one at a time. */
export const inTurn: LimitFunction = pLimit(1);

/** Whether there was a viewer to close. */
export function closeViewer(pi: ExtensionAPI): Promise<boolean> {
  return inTurn(() => {
    viewers.get(pi)?.close();
    return viewers.delete(pi);
  });
}
