// Lets Node load our TypeScript itself. It refuses to strip types under node_modules, where Pi installs us.
import { hash } from "node:crypto";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import module from "node:module";
import { join } from "node:path";
import { threadId } from "node:worker_threads";

const root = new URL("./", import.meta.url).href;
const PROVIDED = "pi-jev-provided:";

/** The packages that Pi hands to its extensions, by name. An installed pi-jev has no copy of them. */
export const provided = new Map();
const packages = new Map();

function stripTypes(source) {
  // Its one warning, that it is experimental, would be printed over Pi's screen.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return module.stripTypeScriptTypes(source);
  } finally {
    process.emitWarning = emitWarning;
  }
}

/** Stripping takes longer than all the rest of loading, so its results are kept beside Node's compile cache. */
function compiled(url) {
  const source = readFileSync(new URL(url), "utf8");
  const folder = module.getCompileCacheDir();
  if (!folder) return stripTypes(source);
  const file = join(folder, `pi-jev-${hash("sha1", source)}.js`);
  try {
    return readFileSync(file, "utf8");
  } catch {
    const code = stripTypes(source);
    keep(file, code);
    return code;
  }
}

function keep(file, code) {
  const draft = `${file}.${process.pid}.${threadId}`;
  try {
    writeFileSync(draft, code);
    renameSync(draft, file);
  } catch {
    // A cache that cannot be written only costs time.
  }
}

function reexport(name) {
  const names = Object.keys(provided.get(name)).filter((each) => each !== "default");
  return `import { provided } from ${JSON.stringify(import.meta.url)};
    export const { ${names} } = provided.get(${JSON.stringify(name)});`;
}

/** All our files get the same copy of a package, and Node would look for it again from each of them. */
function resolvePackage(specifier, context, next) {
  const key = `${specifier} ${[...context.conditions]}`;
  if (!packages.has(key)) packages.set(key, { ...next(specifier, context), shortCircuit: true });
  return packages.get(key);
}

function resolve(specifier, context, next) {
  const { parentURL } = context;
  if (!parentURL?.startsWith(root)) return next(specifier, context);
  if (provided.has(specifier)) return { url: PROVIDED + specifier, shortCircuit: true };
  if (!parentURL.endsWith(".ts")) return next(specifier, context);
  if (!specifier.startsWith(".")) return resolvePackage(specifier, context, next);
  if (!specifier.endsWith(".ts")) return next(specifier, context);
  return { url: new URL(specifier, parentURL).href, shortCircuit: true };
}

function load(url, context, next) {
  const loaded = (source) => ({ format: "module", shortCircuit: true, source });
  if (url.startsWith(PROVIDED)) return loaded(reexport(url.slice(PROVIDED.length)));
  return url.startsWith(root) && url.endsWith(".ts") ? loaded(compiled(url)) : next(url, context);
}

if (!process.versions.bun) {
  module.enableCompileCache();
  module.registerHooks({ resolve, load });
}

/** Node's own `import`, for a caller whose `import` Pi's loader has replaced. */
export function importOwn(path) {
  return import(new URL(path, root).href);
}
