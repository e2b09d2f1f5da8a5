import { checkExport, saveExport } from "../reports/export.ts";
import type { Report } from "../reports/parts.ts";
import { type Command, conclude, JSON_OPTION, printJson, type Terminal } from "./command.ts";

export interface Output {
  json?: boolean;
  html?: string;
}

/** What a command has found: as a program reads it, and as people do. */
export interface Found {
  json: unknown;
  report: Report;
  /** It makes the exit code 1. */
  hasFinding?: boolean;
}

interface Reporting<Options> extends Omit<Command<Options>, "run"> {
  /** Gives nothing if it has said all there is to say. */
  find(operands: string[], options: Options, terminal: Terminal): Promise<Found | undefined>;
}

export function save(terminal: Terminal, file: string, content: string): void {
  saveExport(terminal.locate(file), content);
  terminal.warn(`wrote ${terminal.locate(file)}`);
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
      const { json, report, hasFinding } = found;
      conclude(terminal, report.problems ?? { notes: [], errors: [] }, hasFinding);
      if (options.html) await savePage(terminal, options.html, report);
      if (options.json) printJson(terminal, json);
      else terminal.print((await import("../reports/lines.ts")).reportLines(report));
    },
  };
}
