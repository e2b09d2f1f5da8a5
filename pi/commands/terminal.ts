// Runs in Pi the commands that the shell has too.
import { existsSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { CommanderError } from "commander";
import { type Command, type Option, parserOf, type Terminal } from "../../src/commands/command.ts";
import { visible } from "../../src/events/text.ts";
import { locate } from "../../src/policy/paths.ts";
import { show, widthOf } from "../display.ts";
import type { Session } from "../session.ts";
import { type Invocation, type Subcommand, UsageError } from "./subcommand.ts";

const STATUS = "jev-progress";
const [YES, NO] = ["Yes", "No"];

/** Pi shows only the last of two notices in a row, so all that is said is kept for one. */
export function terminalIn({ runtime }: Session, ctx: ExtensionContext): Terminal & { lines: string[] } {
  const { cwd, home } = runtime.host.place;
  const lines: string[] = [];
  return {
    lines,
    program: "/jev",
    runtime,
    isBusy: !ctx.isIdle(),
    canAsk: ctx.hasUI,
    width: widthOf(ctx),
    setup: async () => runtime,
    locate: (path) => locate(path, cwd, home),
    print: (more) => lines.push(...more),
    write: (text) => lines.push(text.trimEnd()),
    // Without a UI, what a program reads stays alone on stdout.
    warn(text) {
      if (ctx.hasUI) lines.push(`pi-jev: ${text}`);
      else console.error(`pi-jev: ${visible(text)}`);
    },
    progress: (text) => ctx.ui.setStatus(STATUS, text),
    async agree(question, isUnbidden) {
      ctx.ui.setStatus(STATUS, undefined);
      if (lines.length > 0) show(ctx, lines.splice(0));
      const timeout = (ctx.mode !== "tui" && runtime.config.modules.gate.dialogTimeoutMs) || undefined;
      const options = isUnbidden ? [NO, YES] : [YES, NO];
      return (await ctx.ui.select(visible(`pi-jev: ${question}`), options, { timeout })) === YES;
    },
    exit() {},
  };
}

/** Quotes group words, as in a shell. A quote inside a JSON list stays. */
function wordsOf(rest: string): string[] {
  const words = rest.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/^([^="']*=)?(["'])(.*)\2$/s, "$1$3"));
}

export async function runInPi(command: Command, { rest, session, ctx }: Invocation): Promise<string[]> {
  const terminal = terminalIn(session, ctx);
  const parser = parserOf(command, terminal)
    .helpOption(false)
    .configureOutput({ outputError: () => {} });
  // One path with spaces in it needs no quotes.
  const isOnePath = rest.includes(" ") && existsSync(terminal.locate(rest));
  const words = isOnePath ? [rest] : wordsOf(rest);
  try {
    await parser.parseAsync(words, { from: "user" });
    return terminal.lines;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    throw new UsageError(error.message.replace(/^error: /, "").replace(/(?<![.)])$/, "."));
  } finally {
    terminal.progress();
  }
}

const longFormOf = ({ flags }: Option): string => flags.replace(/^-\w, /, "");

export function unusedFlags(options: readonly Option[], words: readonly string[]): string[] {
  const flags = options.map((option) => longFormOf(option).replace(/ .*/, ""));
  return flags.filter((flag) => !words.includes(flag));
}

export function subcommandOf(command: Command): Subcommand {
  const { operands = [], options } = command;
  const flags = options.map((option) => `[${longFormOf(option)}]`);
  return {
    ...command,
    usage: [...operands.slice(0, 1), ...flags].join(" "),
    complete: (words) => unusedFlags(options, words),
    run: (invocation) => runInPi(command, invocation),
  };
}
