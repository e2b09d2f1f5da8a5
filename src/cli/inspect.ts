import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import { inspectorOf, thirdPartyNotice, type ViewerOptions, withViewerOptions } from "../inspector/options.ts";
import { print, warn } from "./output.ts";

async function view(path: string | undefined, options: ViewerOptions): Promise<void> {
  const { readSettings } = await import("./settings.ts");
  const { newestLog, runOfLog } = await import("../inspector/sources.ts");
  const { workersFor } = await import("../inspector/commands.ts");
  const { openInBrowser, Viewer } = await import("../inspector/viewer.ts");
  const { config, place, folders } = readSettings();
  const file = path !== undefined || existsSync(folders.log) ? await newestLog(path ?? folders.log) : undefined;
  if (!file)
    throw new Error(`${path ?? folders.log}: no pi-jev log is there. Run Pi with pi-jev first, or name a log.`);

  const viewer = await Viewer.start({
    source: (signal) => runOfLog(file, signal),
    workers: workersFor(config, place, folders.root),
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
    .argument("[log]", "a log file, or a folder for its newest (default: your newest log)");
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
