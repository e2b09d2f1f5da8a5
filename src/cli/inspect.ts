import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import { inspectorOf, thirdPartyNotice, type ViewerOptions, withViewerOptions } from "../inspector/options.ts";
import { print, warn } from "./output.ts";
import { readSetup } from "./setup.ts";

async function view(path: string | undefined, options: ViewerOptions): Promise<void> {
  const { offeredAt, runOfFile } = await import("../inspector/logs.ts");
  const { workersFor } = await import("../inspector/commands.ts");
  const { openInBrowser, Viewer } = await import("../inspector/viewer.ts");
  const setup = await readSetup();
  const { config, host, folders } = setup;
  const offered = path !== undefined || existsSync(folders.log) ? await offeredAt(path ?? folders.log) : [];
  const file = offered[0]?.file;
  if (!file)
    throw new Error(`${path ?? folders.log}: no pi-jev log is there. Run Pi with pi-jev first, or name a log.`);

  const viewer = await Viewer.start({
    source: (signal, place) => runOfFile(offered[place]?.file ?? file, setup, signal),
    titles: offered.map(({ title }) => title),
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

export function addInspect(program: Command): void {
  const command = program
    .command("inspect")
    .description("watch the machines decide, in a local page")
    .argument("[log]", "a log, a Pi session, or a folder of them (default: your logs)");
  withViewerOptions(command)
    .addOption(
      new Option("--mermaid", "print the charts as Mermaid diagrams, and stop").conflicts([
        "port",
        "stately",
        "inspectorUrl",
      ]),
    )
    .action(async (path: string | undefined, options: ViewerOptions & { mermaid?: boolean }) => {
      if (options.mermaid) print((await import("../inspector/mermaid.ts")).chartLines());
      else await view(path, options);
    });
}
