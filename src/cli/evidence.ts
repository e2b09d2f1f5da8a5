import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Span } from "../reports/calibration/threshold.ts";
import { checkExport, saveExport } from "../reports/export.ts";
import { EXIT, print, printJson, warn } from "./output.ts";
import { conclude, readSetup } from "./setup.ts";

interface Output {
  json?: boolean;
  html?: string;
}

function number(text: string): number {
  if (text.trim() === "" || !Number.isFinite(Number(text)))
    throw new InvalidArgumentError("Write a number, such as 0.5.");
  return Number(text);
}

export function days(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError("Write a number of days above 0.");
  return number(text);
}

function save(file: string, content: string): void {
  saveExport(file, content);
  warn(`wrote ${file}`);
}

async function runStats(logs: string[], options: Output & { days?: number; csv?: true | string }): Promise<void> {
  const { csv, html, json } = options;
  if (html) checkExport(html);
  // In `--csv logs/`, the folder is what to read.
  const csvFile = typeof csv === "string" && /\.csv$/i.test(csv) ? csv : undefined;
  const period = { paths: typeof csv === "string" && !csvFile ? [csv, ...logs] : logs, days: options.days };
  const setup = await readSetup();
  if (csv) {
    const { exportCsv } = await import("../reports/stats/csv.ts");
    const chunks: string[] = [];
    conclude(await exportCsv(period, setup, (text) => (csvFile ? chunks.push(text) : process.stdout.write(text))));
    if (csvFile) save(csvFile, chunks.join(""));
    if (!html) return;
  }
  const stats = await (await import("../reports/stats/tally.ts")).gatherStats(period, setup);
  if (html) save(html, (await import("../reports/stats/page.ts")).statsPage(stats));
  if (csv) return;
  conclude(stats);
  if (json) printJson(stats);
  else print((await import("../reports/stats/parts.ts")).statsLines(stats));
}

async function runCalibrate(paths: string[], options: Output & Span & { sweep?: string }): Promise<void> {
  if (options.html) checkExport(options.html);
  const { rangeFor } = await import("../reports/calibration/threshold.ts");
  const { calibrate } = await import("../reports/calibration/calibrate.ts");
  const report = await calibrate(paths, rangeFor(options), await readSetup());
  conclude(report);
  if (options.html) save(options.html, (await import("../reports/calibration/page.ts")).calibrationPage(report));
  if (options.json) printJson(report);
  else print((await import("../reports/calibration/parts.ts")).calibrationLines(report));
}

async function runRecommend({ json }: Output): Promise<void> {
  const advice = await (await import("../reports/calibration/recommend.ts")).recommend(await readSetup());
  conclude(advice);
  if (json) printJson(advice);
  else print((await import("../reports/calibration/advice-lines.ts")).recommendLines(advice));
}

function showProgress(done: number, all: number): void {
  if (process.stderr.isTTY) process.stderr.write(done < all ? `\r${done} of ${all} fixtures` : "\r\x1b[K");
}

async function runEvaluate(folder: string | undefined, options: Output & { save?: string }): Promise<void> {
  const { evaluate } = await import("../reports/evaluation/evaluate.ts");
  const evaluation = await evaluate(folder && resolve(folder), await readSetup(), showProgress);
  process.exitCode = evaluation.met ? EXIT.ok : EXIT.finding;
  if (options.json) printJson(evaluation);
  else print((await import("../reports/evaluation/lines.ts")).evaluationLines(evaluation));
  if (options.save) save(options.save, `${JSON.stringify(evaluation)}\n`);
}

export function addEvidence(program: Command): void {
  program
    .command("stats")
    .description("sum up the logged decisions, labels, latency, cost and savings")
    .argument("[logs...]", "log files, or folders of them (default: your logs)")
    .option("--days <n>", "only the last n days", days)
    .addOption(new Option("--csv [file.csv]", "export the decisions, to stdout or a file").conflicts("json"))
    .option("--html <file>", "also write a page with plots")
    .option("--json", "print the report as JSON")
    .action(runStats);
  program
    .command("recommend")
    .description("say which modules to make live, and which thresholds to move")
    .option("--json", "print the advice as JSON")
    .action(runRecommend);
  program
    .command("calibrate")
    .description("score each question against your labels, and sweep a threshold")
    .argument("[inputs...]", "logs, a saved evaluation, or rows of command, label and answers (default: your logs)")
    .option("--sweep <key>", "the threshold to sweep, such as confirmReversibleFloor")
    .option("--from <value>", "its first value (default: its lowest)", number)
    .option("--to <value>", "its last value (default: its highest)", number)
    .option("--step <value>", "the distance between values (default: a twentieth of the span)", number)
    .option("--html <file>", "also write a page with plots")
    .option("--json", "print the report as JSON")
    .action(runCalibrate);
  program
    .command("evaluate")
    .description("score your provider and the local rules on labelled fixtures")
    .argument("[folder]", "a folder with prompts.jsonl, commands.jsonl or outputs.jsonl (default: pi-jev's own)")
    .option("--save <file>", "also save the answers, for calibrate")
    .option("--json", "print the report as JSON")
    .action(runEvaluate);
}
