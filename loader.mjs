// Node refuses to strip types under node_modules, where Pi installs us. This hook does it for our own files only.
import { readFileSync } from "node:fs";
import module from "node:module";

const root = new URL("./", import.meta.url).href;

function stripTypes(url) {
  // Its one warning, that it is experimental, would be printed over Pi's screen.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return module.stripTypeScriptTypes(readFileSync(new URL(url), "utf8"));
  } finally {
    process.emitWarning = emitWarning;
  }
}

if (!process.versions.bun) {
  module.registerHooks({
    load: (url, context, next) =>
      url.startsWith(root) && url.endsWith(".ts")
        ? { format: "module", shortCircuit: true, source: stripTypes(url) }
        : next(url, context),
  });
}
