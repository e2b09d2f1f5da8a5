import { existsSync } from "node:fs";
import type { Command, Terminal } from "../commands/command.ts";
import { inspectorOf, VIEWER_OPTIONS, type ViewerOptions } from "../commands/viewer.ts";

async function view(path: string | undefined, options: ViewerOptions, terminal: Terminal): Promise<void> {
  const { print, warn } = terminal;
  const { offeredAt, runOfFile } = await import("../inspector/logs.ts");
  const { workersFor } = await import("../inspector/commands.ts");
  const { openInBrowser, thirdPartyNotice, Viewer } = await import("../inspector/viewer.ts");
  const setup = await terminal.setup();
  const { config, host, folders } = setup;
  const offer = path !== undefined || existsSync(folders.log) ? await offeredAt(path ?? folders.log) : undefined;
  const file = offer?.logs[0]?.file;
  if (!file)
    throw new Error(`${path ?? folders.log}: no pi-jev log is there. Run Pi with pi-jev first, or name a log.`);

  const viewer = await Viewer.start({
    ...offer,
    source: (signal, log) => runOfFile(log, setup, signal),
    workers: workersFor(config, host.place, folders.root),
    port: options.port,
    live: false,
  });
  for (const note of viewer.run.notes) warn(note);
  const inspector = inspectorOf(options);
  if (inspector) warn(thirdPartyNotice(inspector));
  const url = inspector ? viewer.bridgeTo(inspector) : viewer.url;
  warn(`showing ${file}. Ctrl+C stops it.`);
  print([url]);
  if (options.open) await openInBrowser(url);
}

export const inspect: Command<ViewerOptions & { mermaid?: boolean }> = {
  name: "inspect",
  about: "open the viewer, which shows each decision in a browser",
  operands: ["[log]", "a log, a Pi session, or a folder of them (default: your logs)"],
  options: [
    ...VIEWER_OPTIONS,
    {
      flags: "--mermaid",
      about: "print the charts as Mermaid diagrams, and stop",
      conflicts: ["port", "stately", "inspectorUrl"],
    },
  ],
  async run([path], options, terminal) {
    if (options.mermaid) terminal.print((await import("../inspector/mermaid.ts")).chartLines());
    else await view(path, options, terminal);
  },
};
