import { createRequire } from "node:module";

type Shell = typeof import("../shell/index.ts");

let loaded: Shell | undefined;

/**
 * The analyser, loaded on first use: it is a third of what Pi would otherwise load at start-up. Its callers cannot
 * wait, so this is `require`: that of Pi's loader, which reads TypeScript, or else Node's.
 */
export function shell(): Shell {
  loaded ??= (typeof require === "function" ? require : createRequire(import.meta.url))("../shell/index.ts") as Shell;
  return loaded;
}
