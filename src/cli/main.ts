import { readFileSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import { setFlagsFromString } from "node:v8";
import { Command, CommanderError } from "commander";
import { EXIT, parserOf, type Terminal } from "../commands/command.ts";
import { COMMANDS, check, config, inspect } from "../commands/index.ts";
import { visible } from "../events/text.ts";
import type { Host } from "../host/host.ts";

/**
 * An audit's thread holds about 35 MB however much it reads. Left alone, V8 lets ten times that pile up as garbage, and
 * its compiler takes more memory and time for inlining than a run of this length wins back.
 */
const SMALL_FOOTPRINT = ["--semi-space-growth-factor=1", "--heap-growing-percent=40", "--no-turbo-inlining"];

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

async function agree(question: string): Promise<boolean> {
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const sentence = question.replace(/^./, (first) => first.toUpperCase());
  const reply = await prompt.question(`${visible(sentence)} [y/N] `).catch(() => "");
  prompt.close();
  return /^y(es)?$/i.test(reply.trim());
}

function terminalFor(model: Host["model"]): Terminal {
  return {
    program: "pi-jev",
    isBusy: false,
    width: process.stdout.columns || undefined,
    canAsk: process.stdin.isTTY && process.stderr.isTTY,
    async setup(isLenient) {
      const { readSetup } = await import("../commands/setup.ts");
      const own = readSetup(process.cwd(), {}, warn, isLenient);
      return { ...own, host: { ...own.host, model } };
    },
    locate: (path) => path,
    print: (lines) => lines.length > 0 && write(`${visible(lines.join("\n"))}\n`),
    write,
    warn,
    progress,
    agree,
    exit(code) {
      process.exitCode = code;
    },
  };
}

function describe(error: unknown): string {
  const { code, path, message } = error as NodeJS.ErrnoException;
  return code === "ENOENT" && path ? `${path}: no such file or folder.` : message;
}

export function createProgram(model?: Host["model"]): Command {
  const manifest = new URL("../../package.json", import.meta.url);
  const { version, description } = JSON.parse(readFileSync(manifest, "utf8"));
  const program = new Command("pi-jev").description(description).version(version).exitOverride();
  const terminal = terminalFor(model);
  for (const command of [...COMMANDS, check, config, inspect]) program.addCommand(parserOf(command, terminal));
  return program;
}

/** Runs the command and sets the exit code. Never rejects. `model` finds one of Pi's. */
export async function main(argv: readonly string[], model: Host["model"]): Promise<void> {
  // A reader that has had enough, such as `head`, is no fault.
  process.stdout.on("error", (error: NodeJS.ErrnoException) =>
    process.exit(error.code === "EPIPE" ? undefined : EXIT.badInput),
  );
  if (argv[2] === "audit") for (const flag of SMALL_FOOTPRINT) setFlagsFromString(flag);
  const program = createProgram(model);
  try {
    // An earlier spelling works, and help does not teach it.
    const renamed = COMMANDS.find(({ alias }) => alias !== undefined && alias === argv[2]);
    await program.parseAsync(renamed ? argv.with(2, renamed.name) : argv);
  } catch (error) {
    // Commander has printed its own error, or the help that was asked for.
    const isCommanders = error instanceof CommanderError;
    if (!isCommanders) warn(describe(error));
    if (!isCommanders || error.exitCode !== 0) process.exitCode = EXIT.badInput;
  }
}
