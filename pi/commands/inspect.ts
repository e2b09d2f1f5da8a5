import type { Subcommand } from "./subcommand.ts";

export const inspectCommands: readonly Subcommand[] = [];
