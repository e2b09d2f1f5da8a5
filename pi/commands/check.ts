import type { Subcommand } from "./subcommand.ts";

export const checkCommands: readonly Subcommand[] = [];
