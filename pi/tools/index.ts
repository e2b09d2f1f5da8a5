import type { Extension } from "../extension.ts";

export function registerTools(_extension: Extension): void {}
