// A command is written once, and runs as `/jev NAME` in Pi and as `pi-jev NAME` in a shell.
import { InvalidArgumentError, Command as Parser, Option as ParserOption } from "commander";
import type { Problems } from "../evidence/logs.ts";
import type { Runtime } from "../modules/runtime.ts";
import type { Setup } from "../reports/setup.ts";

export const EXIT: Readonly<Record<"ok" | "finding" | "badInput", number>> = { ok: 0, finding: 1, badInput: 2 };

/** Where a command runs. */
export interface Terminal {
  program: "/jev" | "pi-jev";
  /** In Pi, the session's. */
  runtime?: Runtime;
  /** Whether the agent is still at work. */
  isBusy: boolean;
  /** Whether there is somebody to ask. */
  canAsk: boolean;
  /** Of the screen. In a pipe or a file, each row of a table stays on one line. */
  width?: number;
  /** The user's config and folders. In a shell it throws if the config is not valid, unless `isLenient`. */
  setup(isLenient?: boolean): Promise<Setup>;
  /** Where a path that the user typed leads. */
  locate(path: string): string;
  print(lines: readonly string[]): void;
  /** For what a program reads, such as JSON or CSV. It is not changed in any way. */
  write(text: string): void;
  warn(text: string): void;
  /** One line that the next replaces. Without a text it goes. */
  progress(text?: string): void;
  /** With `isUnbidden`, the user has asked for nothing, so a stray Enter must not say yes. */
  agree(question: string, isUnbidden?: boolean): Promise<boolean>;
  exit(code: number): void;
}

export interface Option {
  /** As commander reads them, such as `-y, --yes` or `--html <file>`. */
  flags: string;
  about: string;
  /** Throws a sentence on what to write. */
  parse?(text: string, previous: never): unknown;
  conflicts?: string[];
  isRequired?: true;
}

// biome-ignore lint/suspicious/noExplicitAny: a table holds commands with options of all types
export interface Command<Options = any> {
  name: string;
  /** An earlier spelling. */
  alias?: string;
  about: string;
  /** Such as `[logs...]`, and what they are. */
  operands?: [name: string, about: string];
  options: readonly Option[];
  /** Throws at bad input. */
  run(operands: string[], options: Options, terminal: Terminal): Promise<void>;
}

export const JSON_OPTION: Option = { flags: "--json", about: "print JSON" };

export function parseNumber(text: string): number {
  if (text.trim() === "" || !Number.isFinite(Number(text))) throw new Error("Write a number, such as 0.5.");
  return Number(text);
}

export function parseDays(text: string): number {
  if (!(Number(text) > 0)) throw new Error("Write a number of days above 0.");
  return parseNumber(text);
}

export function printJson(terminal: Terminal, value: unknown): void {
  terminal.write(`${JSON.stringify(value)}\n`);
}

/** Warns of what could not be read, and sets the exit code. */
export function conclude(terminal: Terminal, { notes, errors }: Problems, hasFinding = false): void {
  for (const message of [...notes, ...errors]) terminal.warn(message);
  if (errors.length > 0) terminal.exit(EXIT.badInput);
  else if (hasFinding) terminal.exit(EXIT.finding);
}

function optionOf({ flags, about, parse, conflicts = [], isRequired }: Option): ParserOption {
  const option = new ParserOption(flags, about).conflicts(conflicts).makeOptionMandatory(isRequired ?? false);
  if (!parse) return option;
  return option.argParser((text, previous) => {
    try {
      return parse(text, previous as never);
    } catch (error) {
      throw new InvalidArgumentError((error as Error).message);
    }
  });
}

/** Parses a command's arguments and runs it. At bad usage it throws `CommanderError`. */
export function parserOf(command: Command, terminal: Terminal): Parser {
  const parser = new Parser(command.name).description(command.about).exitOverride();
  if (command.operands) parser.argument(...command.operands);
  for (const option of command.options) parser.addOption(optionOf(option));
  return parser.action(() => command.run(parser.args, parser.opts(), terminal));
}
