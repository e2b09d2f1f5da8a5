import type { Command } from "commander";
import { counted } from "../events/text.ts";
import { days } from "./evidence.ts";
import { print, printJson } from "./output.ts";
import { conclude, readSetup } from "./setup.ts";

async function run(paths: string[], options: { days?: number; json?: boolean }): Promise<void> {
  const setup = await readSetup();
  const { endpoint } = setup.config.telemetry.otlp;
  if (!endpoint) throw new Error("there is no receiver. Set telemetry.otlp.endpoint in your jev.json.");
  const [{ exportLogs }, { requireLogs }] = await Promise.all([
    import("../reports/otlp/logs.ts"),
    import("../evidence/logs.ts"),
  ]);
  const exported = await exportLogs({ paths, days: options.days }, endpoint, setup);
  requireLogs(paths.length > 0 ? paths : [setup.folders.log], exported);
  conclude(exported);
  if (options.json) return printJson(exported);
  const { sent, left, logs } = exported;
  const rest = left > 0 ? ` ${counted(left, "decision")} could not be sent.` : "";
  print([`Sent ${counted(sent, "decision")} from ${counted(logs, "log")} to ${new URL(endpoint).host}.${rest}`]);
}

export function addExport(program: Command): void {
  program
    .command("export")
    .description("send logged decisions to the receiver in telemetry.otlp.endpoint")
    .argument("[logs...]", "log files, or folders of them (default: your logs)")
    .requiredOption("--otlp", "as OpenTelemetry log records")
    .option("--days <n>", "only the last n days", days)
    .option("--json", "print the counts as JSON")
    .action(run);
}
