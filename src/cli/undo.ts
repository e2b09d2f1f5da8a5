import type { Command } from "commander";

/** Loaded only for these two commands. */
const restoring = () => import("./restoring.ts");

export function addUndo(program: Command): void {
  program
    .command("undo")
    .description("show what the agent's last changing call did in this project, and put it back")
    .argument("[what...]", "the id of a step, or the files or folders to put back")
    .option("--prompt", "take back everything since the last prompt")
    .option("--list", "show the history")
    .option("--purge", "empty the store, for every project")
    .option("-y, --yes", "do not ask")
    .option("--json", "print JSON")
    .action(async (operands, options) => (await restoring()).runRestore("undo", operands, options));
  program
    .command("redo")
    .description("reverse the last undo in this project")
    .option("-y, --yes", "do not ask")
    .option("--json", "print JSON")
    .action(async (options) => (await restoring()).runRestore("redo", [], options));
}
