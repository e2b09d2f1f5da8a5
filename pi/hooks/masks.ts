import type { Extension } from "../extension.ts";

export function hookMasks(_extension: Extension): void {}
