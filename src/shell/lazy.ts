import { createRequire } from "node:module";

/** Loads a package that few commands need. Nobody here can wait, so this is `require`: Node's, or under Bun that of Pi's loader. */
export function load<Package>(name: string): Package {
  return (process.versions.bun ? require : createRequire(import.meta.url))(name);
}
