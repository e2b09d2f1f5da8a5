import { resolve } from "node:path";
import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import { print, printJson, warn } from "./output.ts";

interface Flags {
  json?: boolean;
  classify?: boolean;
  yes?: boolean;
  log?: string;
  html?: string;
}

const CLEAR_LINE = "\r\x1b[K";
/** A terminal's line is redrawn. Anywhere else each report is a new line. */
const PROGRESS_MS = { terminal: 100, stream: 5000 };

/**
 * The audit holds about 35 MB however much it reads. Left alone, V8 lets ten times that pile up as garbage, and its
 * compiler takes more memory and time for inlining than a run of this length wins back.
 */
const SMALL_FOOTPRINT = ["--semi-space-growth-factor=1", "--heap-growing-percent=40", "--no-turbo-inlining"];

async function agree(statement: string, { yes }: Flags): Promise<boolean> {
  warn(statement);
  if (yes || !process.stdin.isTTY || !process.stderr.isTTY) return true;
  const { createInterface } = await import("node:readline/promises");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const reply = await terminal.question("Go on? [y/N] ").catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(reply.trim());
}

async function run(paths: string[], flags: Flags): Promise<void> {
  for (const flag of SMALL_FOOTPRINT) setFlagsFromString(flag);
  const [{ runAudit }, { auditLines, progressLine }, { readSettings }] = await Promise.all([
    import("../reports/audit/command.ts"),
    import("../reports/audit/lines.ts"),
    import("./settings.ts"),
  ]);
  const { config, place } = readSettings();
  const { isTTY } = process.stderr;
  const clear = () => isTTY && process.stderr.write(CLEAR_LINE);
  const told = new Set<string>();
  let due = 0;
  const report = await runAudit({
    paths,
    config,
    host: { place, env: process.env },
    classify: flags.classify,
    logDir: flags.log && resolve(flags.log),
    html: flags.html,
    agree(statement) {
      clear();
      return agree(statement, flags);
    },
    onProgress(progress) {
      if (Date.now() < due) return;
      due = Date.now() + PROGRESS_MS[isTTY ? "terminal" : "stream"];
      if (isTTY) process.stderr.write(CLEAR_LINE + progressLine(progress));
      else warn(progressLine(progress));
    },
    onTrouble(text) {
      clear();
      if (!told.has(text)) warn(text);
      told.add(text);
    },
  }).finally(clear);
  for (const message of report.skipped) warn(message);
  if (flags.html) warn(`wrote ${flags.html}`);
  if (flags.json) printJson(report);
  else print(auditLines(report));
}

export function addAudit(program: Command): void {
  program
    .command("audit")
    .description("run the modules over recorded Pi sessions, and report what they would have done")
    .argument("[sessions...]", "session files, or folders of them (default: your Pi sessions)")
    .option("--classify", "ask the provider too, after stating the cost; without it nothing is sent")
    .option("-y, --yes", "with --classify, do not wait for a yes at a terminal")
    .option("--log <dir>", "write an event log for each session, for replay and what-if")
    .option("--html <file>", "write the report as one self-contained page")
    .option("--json", "print the report as JSON")
    .action(run);
}
