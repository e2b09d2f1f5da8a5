// What the commands that report do.
import { chmodSync, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { counted } from "../events/text.ts";
import { type Evidence, nextSteps } from "../reports/advice.ts";
import { audit, costOfAsking, sessionsAt } from "../reports/audit/audit.ts";
import { auditReport } from "../reports/audit/parts.ts";
import { calibrate } from "../reports/calibration/calibrate.ts";
import { adviceReport, calibrationReport } from "../reports/calibration/parts.ts";
import { recommend } from "../reports/calibration/recommend.ts";
import { rangeOf, type Span } from "../reports/calibration/trials.ts";
import { evaluate } from "../reports/evaluation/evaluate.ts";
import { evaluationReport } from "../reports/evaluation/parts.ts";
import { reportLines } from "../reports/lines.ts";
import type { NextStep, Report } from "../reports/parts.ts";
import { replayLogs, replayReport } from "../reports/replay.ts";
import type { Setup } from "../reports/setup.ts";
import { statsReport } from "../reports/stats/parts.ts";
import { exportCsv } from "../reports/stats/rows.ts";
import { gatherStats } from "../reports/stats/tally.ts";
import { type Given, readOverrides } from "../reports/what-if/overrides.ts";
import { askWhatIf, whatIfReport } from "../reports/what-if/report.ts";
import { conclude, parseDays, printJson, type Terminal } from "./command.ts";

/** Each command has only those that the table gives it. */
interface Options extends Span, Given {
  json?: boolean;
  html?: string;
  classify?: boolean;
  yes?: boolean;
  log?: string;
  reask?: boolean;
  days?: number;
  csv?: true | string;
  sweep?: string;
  save?: string;
}

/** What a command has found: as a program reads it, and as people do. */
interface Result {
  json: unknown;
  report: Report;
  /** It reads all the user's labels, so it is worked out only for people. */
  advise?(): Promise<NextStep[]>;
  /** It makes the exit code 1. */
  hasFinding?: boolean;
  /** Something else has taken its place in the terminal. */
  isQuiet?: boolean;
}

/** Gives nothing if it has said all there is to say. */
type Finder = (operands: string[], options: Options, terminal: Terminal) => Promise<Result | undefined>;

export type ReportName = "audit" | "replay" | "stats" | "recommend" | "calibrate" | "evaluate";

/** Throws unless a page or an export can go there. A log is never the place: `--html logs/*.jsonl` is an easy slip. */
function checkExport(file: string): void {
  if (/\.jsonl$/i.test(file))
    throw new Error(`${file} is named like a log or a session, and is not written to. Name another file.`);
  if (/[\\/]$/.test(file) || statSync(file, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`${file} is a folder. Name a file in it, such as ${join(file, "report.html")}.`);
}

function save(terminal: Terminal, path: string, content: string): void {
  const file = terminal.locate(path);
  checkExport(file);
  mkdirSync(dirname(file), { recursive: true });
  if (statSync(file, { throwIfNoEntry: false })?.isFile()) chmodSync(file, 0o600);
  writeFileSync(file, content, { mode: 0o600 });
  terminal.warn(`wrote ${file}`);
}

/** A report with nothing in it gets no advice. */
function advising(covered: number, setup: Setup, evidence?: Evidence): Result["advise"] {
  if (covered === 0) return undefined;
  return async () => nextSteps(await recommend(setup), setup.config, evidence);
}

const FINDERS: Readonly<Record<ReportName, Finder>> = {
  async audit(paths, { classify, yes, log }, terminal) {
    const setup = await terminal.setup();
    const { config, host } = setup;
    const files = await sessionsAt(paths.map(terminal.locate), host);
    const onProgress = (file: number, toolCalls: number): void =>
      terminal.progress(`auditing file ${file} of ${files.length}, ${counted(toolCalls, "tool call")} so far`);
    const options = { config, host, onProgress, onTrouble: terminal.warn };
    if (classify && files.length > 0) {
      terminal.warn(await costOfAsking(files, options));
      const agrees = yes || !terminal.canAsk || (await terminal.agree("ask the classifier?"));
      if (!agrees) throw new Error("nothing was sent.");
    }
    const logDir = log && resolve(terminal.locate(log));
    const json = await audit(files, { ...options, classify, logDir });
    if (json.sessions === 0 && files.length > 0) throw new Error(json.skipped.join("\n"));
    return { json, report: auditReport(json), advise: advising(json.sessions, setup, { audit: json }) };
  },

  async replay(logs, options, terminal) {
    const paths = logs.map(terminal.locate);
    if (paths.length === 0) {
      if (!terminal.runtime) throw new Error("name a log, or a folder of them.");
      const own = terminal.runtime.log?.file;
      if (!own) return void terminal.print(["There is no log to replay, because telemetry.enabled is false."]);
      if (!existsSync(own)) return void terminal.print(["Nothing has been logged in this run yet."]);
      paths.push(own);
    }
    const { set, config, reask } = options;
    if ((set ?? config ?? reask) === undefined) {
      const json = await replayLogs(paths);
      return { json, report: replayReport(json), hasFinding: json.divergences > 0 };
    }
    const setup = await terminal.setup();
    const { overrides, warnings } = readOverrides(options, setup.host.place);
    for (const warning of warnings) terminal.warn(warning);
    const json = await askWhatIf({ paths, overrides, reask }, setup);
    return { json, report: whatIfReport(json) };
  },

  async stats(operands, { days, csv, html }, terminal) {
    // In `--csv logs/`, the folder is what to read.
    const csvFile = typeof csv === "string" && (terminal.runtime || /\.csv$/i.test(csv)) ? csv : undefined;
    const named = typeof csv === "string" && !csvFile ? [csv, ...operands] : operands;
    const paths = named.map(terminal.locate);
    const isDays = /^[\d.]+$/.test(String(named)) && !paths.some(existsSync);
    const period = isDays ? { paths: [], days: parseDays(String(named)) } : { paths, days };
    const setup = await terminal.setup();
    if (csvFile) {
      const chunks: string[] = [];
      await exportCsv(period, setup, (text) => chunks.push(text));
      save(terminal, csvFile, chunks.join(""));
    } else if (csv) {
      const problems = await exportCsv(period, setup, terminal.write);
      if (!html) return void conclude(terminal, problems);
    }
    const json = await gatherStats(period, setup);
    const isQuiet = csv !== undefined && !csvFile;
    return { json, report: statsReport(json), advise: advising(json.logs, setup), isQuiet };
  },

  async recommend(_operands, _options, terminal) {
    const setup = await terminal.setup();
    const json = await recommend(setup);
    return { json, report: { ...adviceReport(json), next: nextSteps(json, setup.config) } };
  },

  async calibrate(inputs, { sweep, from, to, step }, terminal) {
    const range = sweep === undefined ? undefined : rangeOf(sweep, { from, to, step });
    if (!range && (from ?? to ?? step) !== undefined)
      throw new Error("--from, --to and --step need --sweep and a key.");
    const setup = await terminal.setup();
    const json = await calibrate(inputs.map(terminal.locate), range, setup);
    // Labels on one model's answers say nothing of another's.
    const move = json.groups.length === 1 ? json.groups[0]?.sweep?.move : undefined;
    return { json, report: calibrationReport(json), advise: advising(json.groups.length, setup, { move }) };
  },

  async evaluate([named], options, terminal) {
    const folder = named && resolve(terminal.locate(named));
    const json = await evaluate(folder, await terminal.setup(), terminal.canAsk ? terminal.progress : undefined);
    if (options.save) save(terminal, options.save, `${JSON.stringify(json)}\n`);
    return { json, report: evaluationReport(json), hasFinding: !json.met };
  },
};

export async function runReport(name: ReportName, ...given: Parameters<Finder>): Promise<void> {
  const [, options, terminal] = given;
  for (const path of [options.html, options.save]) if (path) checkExport(terminal.locate(path));
  const found = await FINDERS[name](...given);
  if (!found) return;
  const { json, report, advise, hasFinding, isQuiet } = found;
  if (advise && (options.html || !options.json)) report.next = await advise();
  conclude(terminal, report.problems ?? { notes: [], errors: [] }, hasFinding);
  if (options.html) {
    const { reportPage } = await import("../reports/html/page.ts");
    save(terminal, options.html, reportPage(report));
  }
  if (options.json) printJson(terminal, json);
  else if (!isQuiet) terminal.print(reportLines(report, terminal.width));
}
