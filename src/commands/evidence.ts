// The commands that sum up logs, labels and fixtures.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { counted } from "../events/text.ts";
import type { Span } from "../reports/calibration/threshold.ts";
import { type Command, conclude, JSON_OPTION, type Option, parseNumber, printJson } from "./command.ts";
import { advising, checkExport, type Output, reportCommand, save, savePage, withNextSteps } from "./report.ts";

function parseDays(text: string): number {
  if (!(Number(text) > 0)) throw new Error("Write a number of days above 0.");
  return parseNumber(text);
}

const DAYS: Option = { flags: "--days <n>", about: "only the last n days", parse: parseDays };

export const stats: Command = reportCommand<{ days?: number; csv?: true | string }>({
  name: "stats",
  about: "decisions, labels, latency, cost and savings",
  operands: ["[logs...]", "log files or folders of them (default: your logs), or a number of days"],
  options: [DAYS, { flags: "--csv [file.csv]", about: "export the decisions", conflicts: ["json"] }],
  async find(operands, { days, csv, html }, terminal) {
    const { gatherStats } = await import("../reports/stats/tally.ts");
    const { statsReport } = await import("../reports/stats/parts.ts");
    // In `--csv logs/`, the folder is what to read.
    const csvFile = typeof csv === "string" && (terminal.runtime || /\.csv$/i.test(csv)) ? csv : undefined;
    const named = typeof csv === "string" && !csvFile ? [csv, ...operands] : operands;
    const isDays = named.length === 1 && /^[\d.]+$/.test(String(named)) && !existsSync(terminal.locate(String(named)));
    const period = isDays ? { paths: [], days: parseDays(String(named)) } : { paths: named.map(terminal.locate), days };
    const setup = await terminal.setup();
    const gather = async () => {
      const json = await gatherStats(period, setup);
      return { json, report: statsReport(json), next: json.logs > 0 ? advising(setup) : undefined };
    };
    if (!csv) return gather();

    const { exportCsv } = await import("../reports/stats/csv.ts");
    if (csvFile) {
      const chunks: string[] = [];
      await exportCsv(period, setup, (text) => chunks.push(text));
      save(terminal, csvFile, chunks.join(""));
      return gather();
    }
    conclude(terminal, await exportCsv(period, setup, terminal.write));
    if (html) await savePage(terminal, html, await withNextSteps(await gather()));
    return undefined;
  },
});

export const recommend: Command = reportCommand({
  name: "recommend",
  about: "which modules to make live, and which thresholds to move",
  options: [],
  async find(_operands, _options, terminal) {
    const { recommend } = await import("../reports/calibration/recommend.ts");
    const { adviceReport } = await import("../reports/calibration/advice-parts.ts");
    const { nextSteps } = await import("../reports/advice.ts");
    const setup = await terminal.setup();
    const json = await recommend(setup);
    return { json, report: adviceReport(json), next: async () => nextSteps(json, setup.config) };
  },
});

export const calibrate: Command = reportCommand<Span & { sweep?: string }>({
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
  async find(inputs, span, terminal) {
    const { rangeFor } = await import("../reports/calibration/threshold.ts");
    const { calibrate } = await import("../reports/calibration/calibrate.ts");
    const { calibrationReport } = await import("../reports/calibration/parts.ts");
    const range = rangeFor(span);
    const setup = await terminal.setup();
    const json = await calibrate(inputs.map(terminal.locate), range, setup);
    // Labels on one model's answers say nothing of another's.
    const move = json.groups.length === 1 ? json.groups[0]?.sweep?.move : undefined;
    const next = json.groups.length > 0 ? advising(setup, { move }) : undefined;
    return { json, report: calibrationReport(json), next };
  },
});

export const evaluate: Command = reportCommand<{ save?: string }>({
  name: "evaluate",
  about: "score your provider and the local rules on fixtures",
  operands: [
    "[folder]",
    "a folder with prompts.jsonl, commands.jsonl, outputs.jsonl or attacks.jsonl (default: pi-jev's own)",
  ],
  options: [{ flags: "--save <file>", about: "also save the answers, for calibrate" }],
  async find([folder], options, terminal) {
    const { evaluate } = await import("../reports/evaluation/evaluate.ts");
    const { evaluationReport } = await import("../reports/evaluation/lines.ts");
    if (options.save) checkExport(terminal.locate(options.save));
    const json = await evaluate(
      folder && resolve(terminal.locate(folder)),
      await terminal.setup(),
      (done, all) => terminal.canAsk && terminal.progress(`${done} of ${all} fixtures`),
    );
    if (options.save) save(terminal, options.save, `${JSON.stringify(json)}\n`);
    return { json, report: evaluationReport(json), hasFinding: !json.met };
  },
});

export const exportLogs: Command<Output & { days?: number }> = {
  name: "export",
  about: "send logged decisions to your OpenTelemetry receiver",
  operands: ["[logs...]", "log files, or folders of them (default: your logs)"],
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
