import { chmodSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Evidence } from "../reports/advice.ts";
import type { NextStep, Report } from "../reports/parts.ts";
import type { Setup } from "../reports/setup.ts";
import { type Command, conclude, JSON_OPTION, printJson, type Terminal } from "./command.ts";

export interface Output {
  json?: boolean;
  html?: string;
}

/** What a command has found: as a program reads it, and as people do. */
export interface Found {
  json: unknown;
  report: Report;
  /** Worked out only for people. */
  next?(): Promise<NextStep[]>;
  /** It makes the exit code 1. */
  hasFinding?: boolean;
}

interface Reporting<Options> extends Omit<Command<Options>, "run"> {
  /** Gives nothing if it has said all there is to say. */
  find(operands: string[], options: Options, terminal: Terminal): Promise<Found | undefined>;
}

/** Throws unless a page or an export can go there. A log is never the place: `--html logs/*.jsonl` is an easy slip. */
export function checkExport(file: string): void {
  if (/\.jsonl$/i.test(file))
    throw new Error(`${file} is named like a log or a session, and is not written to. Name another file.`);
  if (/[\\/]$/.test(file) || statSync(file, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`${file} is a folder. Name a file in it, such as ${join(file, "report.html")}.`);
}

export function save(terminal: Terminal, path: string, content: string): void {
  const file = terminal.locate(path);
  checkExport(file);
  mkdirSync(dirname(file), { recursive: true });
  if (statSync(file, { throwIfNoEntry: false })?.isFile()) chmodSync(file, 0o600);
  writeFileSync(file, content, { mode: 0o600 });
  terminal.warn(`wrote ${file}`);
}

export async function withNextSteps({ report, next }: Found): Promise<Report> {
  return next ? { ...report, next: await next() } : report;
}

/** The next steps that follow from the user's config and labels, and from what the report has found. */
export function advising(setup: Setup, evidence?: Evidence): Found["next"] {
  return async () => (await import("../reports/advice.ts")).adviceFor(setup, evidence);
}

export async function savePage(terminal: Terminal, file: string, report: Report): Promise<void> {
  const { reportPage } = await import("../reports/html/page.ts");
  save(terminal, file, reportPage(report));
}

/** A command that prints a report, or its JSON, and can write it as a page. */
export function reportCommand<Options>({ find, ...command }: Reporting<Options & Output>): Command<Options & Output> {
  return {
    ...command,
    options: [...command.options, { flags: "--html <file>", about: "also write the report as one page" }, JSON_OPTION],
    async run(operands, options, terminal) {
      if (options.html) checkExport(terminal.locate(options.html));
      const found = await find(operands, options, terminal);
      if (!found) return;
      const { json, hasFinding } = found;
      const report = options.json && !options.html ? found.report : await withNextSteps(found);
      conclude(terminal, report.problems ?? { notes: [], errors: [] }, hasFinding);
      if (options.html) await savePage(terminal, options.html, report);
      if (options.json) printJson(terminal, json);
      else terminal.print((await import("../reports/lines.ts")).reportLines(report, terminal.width));
    },
  };
}
