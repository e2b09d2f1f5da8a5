// What `inspect` does in a shell.
import { existsSync } from "node:fs";
import { chartLines } from "../inspector/mermaid.ts";
import { offeredAt } from "../inspector/offers.ts";
import { runOfFile } from "../inspector/sources.ts";
import { workersFor } from "../inspector/subjects.ts";
import { openInBrowser, Viewer, type ViewerOptions } from "../inspector/viewer.ts";
import type { Terminal } from "./command.ts";

export async function runInspect(
  [named]: string[],
  options: ViewerOptions & { mermaid?: boolean },
  terminal: Terminal,
): Promise<void> {
  if (options.mermaid) return terminal.print(chartLines());
  const setup = await terminal.setup();
  const { folders } = setup;
  const path = named ?? folders.log;
  const offer = named !== undefined || existsSync(path) ? await offeredAt(path) : undefined;
  const file = offer?.logs[0]?.file;
  if (!file) throw new Error(`${path}: no pi-jev log is there. Run Pi with pi-jev first, or name a log.`);

  const viewer = await Viewer.start({
    ...offer,
    source: (signal, log) => runOfFile(log, setup, signal),
    workers: await workersFor(setup, folders.root),
    port: options.port,
    live: false,
  });
  for (const note of viewer.run.notes) terminal.warn(note);
  const url = viewer.urlFor(options, terminal.warn);
  terminal.warn(`showing ${file}. Ctrl+C stops it.`);
  terminal.print([url]);
  if (options.open) await openInBrowser(url);
}
