import { existsSync } from "node:fs";
import { type Command, conclude, JSON_OPTION, printJson, type Terminal } from "./command.ts";

interface Options {
  json?: boolean;
  set?: string[];
  config?: string;
  reask?: boolean;
}

async function replayExactly(paths: string[], { json }: Options, terminal: Terminal): Promise<void> {
  const { replayLines, replayLogs } = await import("../reports/replay.ts");
  const report = await replayLogs(paths);
  conclude(terminal, report, report.divergences > 0);
  if (json) printJson(terminal, report);
  else terminal.print(replayLines(report));
}

async function askWhatIf(paths: string[], options: Options, terminal: Terminal): Promise<void> {
  const { readOverrides } = await import("../reports/what-if/overrides.ts");
  const whatIf = await import("../reports/what-if/report.ts");
  const setup = await terminal.setup();
  const { overrides, warnings } = readOverrides(options, setup.host.place);
  for (const warning of warnings) terminal.warn(warning);
  const report = await whatIf.askWhatIf({ paths, overrides, reask: options.reask }, setup);
  conclude(terminal, report);
  if (options.json) printJson(terminal, report);
  else terminal.print(whatIf.whatIfLines(report));
}

export const replay: Command<Options> = {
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
    JSON_OPTION,
  ],
  async run(logs, options, terminal) {
    const run = options.set || options.config !== undefined || options.reask ? askWhatIf : replayExactly;
    if (logs.length > 0) return run(logs.map(terminal.locate), options, terminal);
    if (!terminal.runtime) throw new Error("name a log, or a folder of them.");
    const own = terminal.runtime.log?.file;
    if (!own) return terminal.print(["There is no log to replay, because telemetry.enabled is false."]);
    if (!existsSync(own)) return terminal.print(["Nothing has been logged in this run yet."]);
    return run([own], options, terminal);
  },
};
