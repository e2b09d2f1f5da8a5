import type { Command } from "commander";
import { EXIT, print, printJson, warn } from "./output.ts";

export function addReplay(program: Command): void {
  program
    .command("replay")
    .description("run the machines over event logs and compare every state and effect")
    .argument("<logs...>", "log files, or folders of them")
    .option("--json", "print the report as JSON")
    .action(async (paths: string[], options: { json?: boolean }) => {
      const { replayLines, replayLogs } = await import("../reports/replay.ts");
      const report = await replayLogs(paths);
      for (const message of [...report.notes, ...report.errors]) warn(message);
      if (options.json) printJson(report);
      else print(replayLines(report));
      process.exitCode = report.errors.length > 0 ? EXIT.badInput : report.divergences > 0 ? EXIT.finding : EXIT.ok;
    });
}
