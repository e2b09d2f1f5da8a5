import type { Subcommand } from "./subcommand.ts";

export const setupCommands: readonly Subcommand[] = [];
