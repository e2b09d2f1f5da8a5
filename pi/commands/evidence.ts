import type { Subcommand } from "./subcommand.ts";

export const evidenceCommands: readonly Subcommand[] = [];
