// The commands that sum up logs, labels and fixtures.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { counted } from "../events/text.ts";
import type { Span } from "../reports/calibration/threshold.ts";
import { checkExport } from "../reports/export.ts";
import { type Command, conclude, EXIT, JSON_OPTION, type Option, parseNumber, printJson, save } from "./command.ts";

interface Output {
  json?: boolean;
  html?: string;
}

function parseDays(text: string): number {
  if (!(Number(text) > 0)) throw new Error("Write a number of days above 0.");
  return parseNumber(text);
}

const LOGS: Command["operands"] = ["[logs...]", "log files, or folders of them (default: your logs)"];
const DAYS: Option = { flags: "--days <n>", about: "only the last n days", parse: parseDays };
const HTML: Option = { flags: "--html <file>", about: "also write a page with plots" };

export const stats: Command<Output & { days?: number; csv?: true | string }> = {
  name: "stats",
  about: "decisions, labels, latency, cost and savings",
  operands: ["[logs...]", "log files or folders of them (default: your logs), or a number of days"],
  options: [DAYS, { flags: "--csv [file.csv]", about: "export the decisions", conflicts: ["json"] }, HTML, JSON_OPTION],
  async run(operands, { days, csv, html, json }, terminal) {
    if (html) checkExport(terminal.locate(html));
    // In `--csv logs/`, the folder is what to read.
    const csvFile = typeof csv === "string" && (terminal.runtime || /\.csv$/i.test(csv)) ? csv : undefined;
    const named = typeof csv === "string" && !csvFile ? [csv, ...operands] : operands;
    const isDays = named.length === 1 && /^[\d.]+$/.test(String(named)) && !existsSync(terminal.locate(String(named)));
    const period = isDays ? { paths: [], days: parseDays(String(named)) } : { paths: named.map(terminal.locate), days };
    const setup = await terminal.setup();
    if (csv) {
      const { exportCsv } = await import("../reports/stats/csv.ts");
      const chunks: string[] = [];
      const problems = await exportCsv(period, setup, csvFile ? (text) => chunks.push(text) : terminal.write);
      if (csvFile) save(terminal, csvFile, chunks.join(""));
      else conclude(terminal, problems);
      if (!csvFile && !html) return;
    }
    const report = await (await import("../reports/stats/tally.ts")).gatherStats(period, setup);
    if (html) save(terminal, html, (await import("../reports/stats/page.ts")).statsPage(report));
    if (csv && !csvFile) return;
    conclude(terminal, report);
    if (json) printJson(terminal, report);
    else terminal.print((await import("../reports/stats/parts.ts")).statsLines(report));
  },
};

export const recommend: Command<Output> = {
  name: "recommend",
  about: "which modules to make live, and which thresholds to move",
  options: [JSON_OPTION],
  async run(_, { json }, terminal) {
    const advice = await (await import("../reports/calibration/recommend.ts")).recommend(await terminal.setup());
    conclude(terminal, advice);
    if (json) printJson(terminal, advice);
    else terminal.print((await import("../reports/calibration/advice-lines.ts")).recommendLines(advice));
  },
};

export const calibrate: Command<Output & Span & { sweep?: string }> = {
  name: "calibrate",
  alias: "calibration",
  about: "score answers against your labels, or sweep a threshold",
  operands: ["[inputs...]", "logs, a saved evaluation, or rows of command, label and answers (default: your logs)"],
  options: [
    { flags: "--sweep <key>", about: "the threshold to sweep, such as injectionThreshold" },
    { flags: "--from <value>", about: "its first value (default: its lowest)", parse: parseNumber },
    { flags: "--to <value>", about: "its last value (default: its highest)", parse: parseNumber },
    {
      flags: "--step <value>",
      about: "the distance between values (default: a twentieth of the span)",
      parse: parseNumber,
    },
    HTML,
    JSON_OPTION,
  ],
  async run(inputs, { html, json, ...span }, terminal) {
    if (html) checkExport(terminal.locate(html));
    const range = (await import("../reports/calibration/threshold.ts")).rangeFor(span);
    const calibration = await import("../reports/calibration/calibrate.ts");
    const report = await calibration.calibrate(inputs.map(terminal.locate), range, await terminal.setup());
    conclude(terminal, report);
    if (html) save(terminal, html, (await import("../reports/calibration/page.ts")).calibrationPage(report));
    if (json) printJson(terminal, report);
    else terminal.print((await import("../reports/calibration/parts.ts")).calibrationLines(report));
  },
};

export const evaluate: Command<Output & { save?: string }> = {
  name: "evaluate",
  about: "score your provider and the local rules on fixtures",
  operands: ["[folder]", "a folder with prompts.jsonl, commands.jsonl or outputs.jsonl (default: pi-jev's own)"],
  options: [{ flags: "--save <file>", about: "also save the answers, for calibrate" }, JSON_OPTION],
  async run([folder], options, terminal) {
    const evaluation = await (await import("../reports/evaluation/evaluate.ts")).evaluate(
      folder && resolve(terminal.locate(folder)),
      await terminal.setup(),
      (done, all) => terminal.canAsk && terminal.progress(`${done} of ${all} fixtures`),
    );
    if (!evaluation.met) terminal.exit(EXIT.finding);
    if (options.json) printJson(terminal, evaluation);
    else terminal.print((await import("../reports/evaluation/lines.ts")).evaluationLines(evaluation));
    if (options.save) save(terminal, options.save, `${JSON.stringify(evaluation)}\n`);
  },
};

export const exportLogs: Command<Output & { days?: number }> = {
  name: "export",
  about: "send logged decisions to your OpenTelemetry receiver",
  operands: LOGS,
  options: [{ flags: "--otlp", about: "to telemetry.otlp.endpoint", isRequired: true }, DAYS, JSON_OPTION],
  async run(logs, { days, json }, terminal) {
    const setup = await terminal.setup();
    const { endpoint } = setup.config.telemetry.otlp;
    if (!endpoint) throw new Error("there is no receiver. Set telemetry.otlp.endpoint in your jev.json.");
    const paths = logs.map(terminal.locate);
    const exported = await (await import("../reports/otlp/logs.ts")).exportLogs({ paths, days }, endpoint, setup);
    (await import("../evidence/logs.ts")).requireLogs(paths.length > 0 ? paths : [setup.folders.log], exported);
    conclude(terminal, exported);
    if (json) return printJson(terminal, exported);
    const sent = `Sent ${counted(exported.sent, "decision")} from ${counted(exported.logs, "log")} to ${new URL(endpoint).host}.`;
    terminal.print([exported.left > 0 ? `${sent} ${counted(exported.left, "decision")} could not be sent.` : sent]);
  },
};
