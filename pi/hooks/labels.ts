import type { Extension } from "../extension.ts";

export function hookLabels(_extension: Extension): void {}
