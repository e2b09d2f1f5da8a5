// What a file is worth, as far as that decides whether it is copied, and how early.
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { Place } from "../shell/analysis.ts";
import { classOf, holdsSecrets } from "../shell/paths.ts";
import { isNamedAsPart } from "./databases.ts";
import { exists } from "./disk.ts";
import { raw } from "./names.ts";

/** Folders that belong to one installer or compiler, in which nobody keeps anything. */
// biome-ignore format: one list
const TOOLS_OWN = ["node_modules", "bower_components", "site-packages", "__pycache__", ".pnpm-store", ".next", ".nuxt", ".svelte-kit", ".angular", ".turbo", ".parcel-cache", ".dart_tool"];
const INSTALLED = new RegExp(`(^|[\\\\/])(${TOOLS_OWN.join("|").replaceAll(".", "\\.")})([\\\\/]|$)`);
/** All that a Python environment has at its top. */
const OF_ENVIRONMENT =
  /^(?:bin|scripts|lib(?:64)?|include|share|etc|man|pyvenv\.cfg|cachedir\.tag|\.gitignore|\.lock|\.ds_store)$/i;
/** Every run of the tool makes these anew, so their loss is not worth a word. */
const CACHE = /[\\/](?:__pycache__|\.(?:pytest|mypy|ruff)_cache)$/;

const LOCK_FILE = /(?:\.lockb?|-lock\.(?:json|yaml)|[\\/]go\.sum|[\\/]npm-shrinkwrap\.json)$/;
const MANIFEST = /[\\/](?:package\.json|composer\.json|go\.mod|Cargo\.toml|pyproject\.toml|Pipfile|Gemfile)$/;

/** A package manager writes it, and can write it again. */
export const isLockFile = (path: string): boolean => LOCK_FILE.test(path);
export const isManifest = (path: string): boolean => MANIFEST.test(path);
export const isCache = (path: string): boolean => CACHE.test(path);

const isOfEnvironment = (name: string): boolean => OF_ENVIRONMENT.test(name);

/** Whether it holds secrets or a database. */
export function isPrecious(path: string, place: Place): boolean {
  return isNamedAsPart(path) || holdsSecrets(path, place);
}

/** Whether its name is one under which programs put their output. */
export const isGenerated = (path: string, place: Place): boolean => classOf(path, place) === "generated";

/** The folder of installed packages that a path from the project's root lies in. */
export function installedFolderOf(name: string): string | undefined {
  const match = INSTALLED.exec(name);
  return match ? name.slice(0, match.index + match[0].length) : undefined;
}

/** Whether an installer or a compiler certainly makes this folder again. A name such as `build` or `tmp` is no proof. */
export function isRemade(folder: string): boolean {
  if (INSTALLED.test(basename(folder))) return true;
  const has = (name: string): boolean => exists(join(folder, name));
  // `python -m venv .` puts its mark among the project's own files.
  if (has("pyvenv.cfg")) return readdirSync(raw(folder)).every(isOfEnvironment);
  // Cargo, pytest, mypy, Ruff and others mark their caches so.
  return has("CACHEDIR.TAG") && !has(".git");
}
