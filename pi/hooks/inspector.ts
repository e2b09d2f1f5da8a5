import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Viewer } from "../../src/inspector/viewer.ts";
import type { Extension } from "../extension.ts";

/** The viewer that `/jev inspect` started, from the moment that it was asked for. */
export const viewers: WeakMap<ExtensionAPI, Promise<Viewer | undefined>> = new WeakMap();

/** Whether there was a viewer to close. Never rejects. */
export async function closeViewer(pi: ExtensionAPI): Promise<boolean> {
  const starting = viewers.get(pi);
  viewers.delete(pi);
  const viewer = await starting;
  viewer?.close();
  return viewer !== undefined;
}

export function hookInspector({ pi }: Extension): void {
  pi.on("session_shutdown", async () => {
    await closeViewer(pi);
  });
}
