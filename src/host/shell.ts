import { createRequire } from "node:module";

type Shell = typeof import("../workspace/tasks/analyser.ts");

let loaded: Shell | undefined;

/**
 * The analyser, loaded on first use: a prompt that runs no command never needs it. Its callers cannot wait, so this
 * is `require`: Node's, or under Bun that of Pi's loader.
 */
export function shell(): Shell {
  loaded ??= (process.versions.bun ? require : createRequire(import.meta.url))(
    "../workspace/tasks/analyser.ts",
  ) as Shell;
  return loaded;
}
