import type { Command } from "commander";

export function addEvidence(_program: Command): void {}
