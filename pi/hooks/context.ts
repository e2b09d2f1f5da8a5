import type { Extension } from "../extension.ts";

export function hookContext(_extension: Extension): void {}
