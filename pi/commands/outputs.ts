import type { Subcommand } from "./subcommand.ts";

export const outputsCommands: readonly Subcommand[] = [];
