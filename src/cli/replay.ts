import type { Command } from "commander";
import { print, printJson, warn } from "./output.ts";
import { conclude, readSetup } from "./setup.ts";

interface Options {
  json?: boolean;
  set?: string[];
  config?: string;
  reask?: boolean;
}

async function runReplay(paths: string[], { json }: Options): Promise<void> {
  const { replayLines, replayLogs } = await import("../reports/replay.ts");
  const report = await replayLogs(paths);
  conclude(report, report.divergences > 0);
  if (json) printJson(report);
  else print(replayLines(report));
}

async function runWhatIf(paths: string[], options: Options): Promise<void> {
  const { readOverrides } = await import("../reports/what-if/overrides.ts");
  const { askWhatIf, whatIfLines } = await import("../reports/what-if/report.ts");
  const setup = await readSetup();
  const { overrides, warnings } = readOverrides(options, setup.host.place);
  for (const warning of warnings) warn(warning);
  const report = await askWhatIf({ paths, overrides, reask: options.reask }, setup);
  conclude(report);
  if (options.json) printJson(report);
  else print(whatIfLines(report));
}

export function addReplay(program: Command): void {
  program
    .command("replay")
    .description(
      "run the machines over event logs and compare every state and effect, or ask what another config would do",
    )
    .argument("<logs...>", "log files, or folders of them")
    .option("--set <key=value>", "what if this key were set; may be repeated", (one, all: string[] = []) => [
      ...all,
      one,
    ])
    .option("--config <file>", "what if the keys in this file were set")
    .option("--reask", "send the logged states to your provider again (needs telemetry.logStateContent)")
    .option("--json", "print the report as JSON")
    .action((paths: string[], options: Options) =>
      (options.set || options.config !== undefined || options.reask ? runWhatIf : runReplay)(paths, options),
    );
}
