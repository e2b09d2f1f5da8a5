import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { addAudit } from "./audit.ts";
import { addCheck } from "./check.ts";
import { addConfig } from "./config.ts";
import { addEvidence } from "./evidence.ts";
import { addExport } from "./export.ts";
import { addInspect } from "./inspect.ts";
import { EXIT, warn } from "./output.ts";
import { addReplay } from "./replay.ts";
import { addUndo } from "./undo.ts";

const COMMANDS = [addUndo, addCheck, addConfig, addAudit, addReplay, addEvidence, addExport, addInspect];

function describe(error: unknown): string {
  const { code, path, message } = error as NodeJS.ErrnoException;
  return code === "ENOENT" && path ? `${path}: no such file or folder.` : message;
}

export function createProgram(): Command {
  const { version, description } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  const program = new Command("pi-jev").description(description).version(version).exitOverride();
  for (const add of COMMANDS) add(program);
  return program;
}

/** Runs the command and sets the exit code. Never rejects. */
export async function main(argv: readonly string[]): Promise<void> {
  // A reader that has had enough, such as `head`, is no fault.
  process.stdout.on("error", (error: NodeJS.ErrnoException) =>
    process.exit(error.code === "EPIPE" ? undefined : EXIT.badInput),
  );
  const program = createProgram();
  try {
    await program.parseAsync(argv);
  } catch (error) {
    if (!(error instanceof CommanderError)) warn(describe(error));
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.ok : EXIT.badInput;
  }
}
