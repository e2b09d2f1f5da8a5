import type { Command } from "commander";
import { SUBCOMMANDS } from "../pi/commands/index.ts";
import { createProgram } from "../src/cli/main.ts";
import { code, table } from "./markdown.ts";

const HELP_COLUMNS = 80;

function sectionOf(command: Command): string {
  // Left alone, the width would be that of the terminal.
  const help = command.configureHelp({ helpWidth: HELP_COLUMNS }).helpOption(false).helpInformation();
  return `### pi-jev ${command.name()}\n\n\`\`\`text\n${help}\`\`\`\n`;
}

/** docs/commands.md. */
export function commandsPage(): string {
  const rows = SUBCOMMANDS.map(({ name, usage, about }) => [code(`/jev ${name} ${usage}`.trim()), about]);
  return [
    "# Commands\n",
    "Generated from the commands' own help by `npm run generate`. [The guide](guide.md) shows the common ones at work.\n",
    "## In Pi\n",
    '`/jev` alone is `/jev status`. Each also runs from a shell, as in `pi -p "/jev stats"`.\n',
    `${table(["Command", "Purpose"], rows)}\n`,
    "## In your shell\n",
    ...createProgram().commands.map(sectionOf),
  ].join("\n");
}
