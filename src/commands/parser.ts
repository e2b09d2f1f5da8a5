import { InvalidArgumentError, Command as Parser, Option as ParserOption } from "commander";
import type { Command, Option, Terminal } from "./command.ts";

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
