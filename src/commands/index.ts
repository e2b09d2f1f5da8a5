// The one table of commands. Each loads its work on first use.
import { type Command, JSON_OPTION, type Option, parseDays, parseNumber } from "./command.ts";
import type { ReportName } from "./reports.ts";
import { diff, redo, undo } from "./undo.ts";

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new Error("Write a whole number from 0 to 65535.");
}

function parseUrl(text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:\/\/[\w.:[\]-]+$/.test(url.origin)) return url;
  throw new Error("Write a URL that starts with http:// or https://.");
}

const DAYS: Option = { flags: "--days <n>", about: "only the last n days", parse: parseDays };

/** The options with which `config` and `check` try out a team's files. */
const TRIAL_OPTIONS: readonly Option[] = [
  { flags: "--project [file]", about: "apply a project's file, trusted or not (default: .pi/jev.json)" },
  { flags: "--policy <file>", about: "try this managed policy in place of the machine's" },
];

export const VIEWER_OPTIONS: readonly Option[] = [
  { flags: "--port <number>", about: "listen on this port (default: a free one)", parse: parsePort },
  { flags: "--no-open", about: "print the URL and open no browser" },
  { flags: "--stately", about: "feed the XState inspector, which is a third party's page" },
  { flags: "--inspector-url <url>", about: "as --stately, with another copy of that page", parse: parseUrl },
];

/** A command that prints a report, or its JSON, and can write it as a page. */
function report(command: Omit<Command, "run"> & { name: ReportName }): Command {
  return {
    ...command,
    options: [...command.options, { flags: "--html <file>", about: "also write the report as one page" }, JSON_OPTION],
    run: async (...given) => (await import("./reports.ts")).runReport(command.name, ...given),
  };
}

/** These are the same in Pi and in a shell. */
export const COMMANDS: readonly Command[] = [
  diff,
  undo,
  redo,
  report({
    name: "audit",
    about: "what the modules would have done in your past sessions",
    operands: ["[sessions...]", "session files, or folders of them (default: your Pi sessions)"],
    options: [
      { flags: "--classify", about: "ask the provider too, after stating the cost; without it nothing is sent" },
      { flags: "-y, --yes", about: "with --classify, do not wait for a yes" },
      { flags: "--log <dir>", about: "write an event log for each session, for replay and what-if" },
    ],
  }),
  report({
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
  }),
  report({
    name: "stats",
    about: "decisions, labels, latency, cost and savings",
    operands: ["[logs...]", "log files or folders of them (default: your logs), or a number of days"],
    options: [DAYS, { flags: "--csv [file.csv]", about: "export the decisions", conflicts: ["json"] }],
  }),
  report({
    name: "recommend",
    about: "which modules to make live, and which thresholds to move",
    options: [],
  }),
  report({
    name: "calibrate",
    alias: "calibration",
    about: "score answers against your labels, or sweep a threshold",
    operands: ["[inputs...]", "logs, a saved evaluation, or rows of command, label and answers (default: your logs)"],
    options: [
      { flags: "--sweep <key>", about: "the threshold to sweep, such as injectionThreshold" },
      { flags: "--from <value>", about: "its first value (default: its lowest)", parse: parseNumber },
      { flags: "--to <value>", about: "its last value (default: its highest)", parse: parseNumber },
      { flags: "--step <value>", about: "the distance between values (default: 20 steps)", parse: parseNumber },
    ],
  }),
  report({
    name: "evaluate",
    about: "score your provider and the local rules on fixtures",
    operands: [
      "[folder]",
      "a folder with prompts.jsonl, commands.jsonl, outputs.jsonl or attacks.jsonl (default: pi-jev's own)",
    ],
    options: [{ flags: "--save <file>", about: "also save the answers, for calibrate" }],
  }),
  {
    name: "export",
    about: "send logged decisions to your OpenTelemetry receiver",
    operands: ["[logs...]", "log files, or folders of them (default: your logs)"],
    options: [{ flags: "--otlp", about: "to telemetry.otlp.endpoint", isRequired: true }, DAYS, JSON_OPTION],
    run: async (...given) => (await import("./export.ts")).runExport(...given),
  },
];

/** In Pi, the rest of the line is the command, and the session's orders count too. */
export const check: Command = {
  name: "check",
  about: "judge a command by the local rules, without running it",
  operands: ["[command...]", "the command, in single quotes"],
  options: [
    ...TRIAL_OPTIONS,
    { flags: "--stdin", about: 'read JSON Lines with a "command" field, and print one line for each' },
    { flags: "--cwd <dir>", about: "the folder that it would run in, which need not exist" },
    JSON_OPTION,
  ],
  run: async (...given) => (await import("./check.ts")).runCheck(...given),
};

/** Only a shell has it. */
export const config: Command = {
  name: "config",
  about: "print the settings in force and where each came from, or validate a file",
  operands: ["[file]", "a file to validate by itself: a policy.json, a .pi/jev.json, or a user's"],
  options: [...TRIAL_OPTIONS, { flags: "--all", about: "list the keys that have their defaults too" }, JSON_OPTION],
  run: async (...given) => (await import("./config.ts")).runConfig(...given),
};

/** In Pi, it shows the running session. */
export const inspect: Command = {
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
  run: async (...given) => (await import("./inspect.ts")).runInspect(...given),
};
