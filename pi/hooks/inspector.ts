import type { Extension } from "../extension.ts";

export function hookInspector(_extension: Extension): void {}
