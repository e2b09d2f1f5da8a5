import { existsSync } from "node:fs";
import type { Command, Terminal } from "./command.ts";
import { type Found, reportCommand } from "./report.ts";

interface Options {
  set?: string[];
  config?: string;
  reask?: boolean;
}

async function replayExactly(paths: string[]): Promise<Found> {
  const { replayLogs, replayReport } = await import("../reports/replay.ts");
  const json = await replayLogs(paths);
  return { json, report: replayReport(json), hasFinding: json.divergences > 0 };
}

async function replayChanged(paths: string[], options: Options, terminal: Terminal): Promise<Found> {
  const { readOverrides } = await import("../reports/what-if/overrides.ts");
  const { askWhatIf, whatIfReport } = await import("../reports/what-if/report.ts");
  const setup = await terminal.setup();
  const { overrides, warnings } = readOverrides(options, setup.host.place);
  for (const warning of warnings) terminal.warn(warning);
  const json = await askWhatIf({ paths, overrides, reask: options.reask }, setup);
  return { json, report: whatIfReport(json) };
}

export const replay: Command = reportCommand<Options>({
  name: "replay",
  about: "replay a log, or ask what another config would do",
  operands: ["[logs...]", "log files, or folders of them (default in Pi: this run's log)"],
  options: [
    {
      flags: "--set <key=value>",
      about: "what if this key were set; may be repeated",
      parse: (one, all: string[] = []) => [...all, one],
    },
    { flags: "--config <file>", about: "what if the keys in this file were set" },
    { flags: "--reask", about: "send the logged states to your provider again (needs telemetry.logStateContent)" },
  ],
  async find(logs, options, terminal) {
    const run = options.set || options.config !== undefined || options.reask ? replayChanged : replayExactly;
    if (logs.length > 0) return run(logs.map(terminal.locate), options, terminal);
    if (!terminal.runtime) throw new Error("name a log, or a folder of them.");
    const own = terminal.runtime.log?.file;
    if (own && existsSync(own)) return run([own], options, terminal);
    if (own) terminal.print(["Nothing has been logged in this run yet."]);
    else terminal.print(["There is no log to replay, because telemetry.enabled is false."]);
    return undefined;
  },
});
