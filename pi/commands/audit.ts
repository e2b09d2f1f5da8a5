import type { Subcommand } from "./subcommand.ts";

export const auditCommands: readonly Subcommand[] = [];
