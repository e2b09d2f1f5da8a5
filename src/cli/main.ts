import { readFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { Command, CommanderError } from "commander";
import { EXIT, parserOf, type Terminal } from "../commands/command.ts";
import { COMMANDS, check, config, inspect } from "../commands/index.ts";
import type { Host } from "../host/host.ts";
import { SHELL } from "./terminal.ts";

/**
 * An audit's thread holds about 35 MB however much it reads. Left alone, V8 lets ten times that pile up as garbage, and
 * its compiler takes more memory and time for inlining than a run of this length wins back.
 */
const SMALL_FOOTPRINT = ["--semi-space-growth-factor=1", "--heap-growing-percent=40", "--no-turbo-inlining"];

function describe(error: unknown): string {
  const { code, path, message } = error as NodeJS.ErrnoException;
  return code === "ENOENT" && path ? `${path}: no such file or folder.` : message;
}

export function createProgram(model?: Host["model"]): Command {
  const { version, description } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  const program = new Command("pi-jev").description(description).version(version).exitOverride();
  const setup: Terminal["setup"] = async (isLenient) => {
    const own = await SHELL.setup(isLenient);
    return { ...own, host: { ...own.host, ...(model && { model }) } };
  };
  const terminal = { ...SHELL, setup };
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
    if (!(error instanceof CommanderError)) SHELL.warn(describe(error));
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.ok : EXIT.badInput;
  }
}
