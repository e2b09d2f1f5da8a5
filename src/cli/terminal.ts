import type { Terminal } from "../commands/command.ts";
import { visible } from "../events/text.ts";

const CLEAR_LINE = "\r\x1b[K";
/** A terminal's line is redrawn. Anywhere else each report is a new line. */
const PROGRESS_MS = { terminal: 100, stream: 5000 };

let progressDue = 0;
let showsProgress = false;

function progress(text?: string): void {
  const { isTTY } = process.stderr;
  if (text !== undefined && Date.now() < progressDue) return;
  if (showsProgress) process.stderr.write(CLEAR_LINE);
  showsProgress = isTTY && text !== undefined;
  if (text === undefined) return;
  progressDue = Date.now() + PROGRESS_MS[isTTY ? "terminal" : "stream"];
  process.stderr.write(isTTY ? text : `pi-jev: ${text}\n`);
}

function write(text: string): void {
  progress();
  process.stdout.write(text);
}

function warn(message: string): void {
  progress();
  process.stderr.write(`pi-jev: ${visible(message)}\n`);
}

export const SHELL: Terminal = {
  program: "pi-jev",
  isBusy: false,
  width: process.stdout.columns || undefined,
  get canAsk() {
    return process.stdin.isTTY && process.stderr.isTTY;
  },
  setup: async (isLenient) => (await import("../commands/setup.ts")).readSetup(process.cwd(), {}, warn, isLenient),
  locate: (path) => path,
  print: (lines) => lines.length > 0 && write(`${visible(lines.join("\n"))}\n`),
  write,
  warn,
  progress,
  async agree(question) {
    const { createInterface } = await import("node:readline/promises");
    const prompt = createInterface({ input: process.stdin, output: process.stderr });
    const reply = await prompt
      .question(`${visible(question.replace(/^./, (first) => first.toUpperCase()))} [y/N] `)
      .catch(() => "");
    prompt.close();
    return /^y(es)?$/i.test(reply.trim());
  },
  exit(code) {
    process.exitCode = code;
  },
};
