// Which files one protected path or glob stands for.
import { existsSync } from "node:fs";
import { basename, parse, relative, sep } from "node:path";
import picomatch from "picomatch";
import { LIMITS } from "../../../policy/limits.ts";
import { isWithin, locate } from "../../../policy/paths.ts";
import type { Place } from "../../../shell/analysis.ts";
import { native, portable, realPath } from "../../../shell/links.ts";
import { entriesIn } from "../../../workspace/disk.ts";

const IGNORES_CASE = process.platform === "darwin" || process.platform === "win32";
/** Searched only when a pattern or a command starts inside one. */
const UNSEARCHED = ["node_modules", ".git"];

const real = (path: string): string => native(realPath(portable(path)));
/** On macOS an accented name opens the same file whether or not its accents are separate characters. */
const folded = (path: string): string => (IGNORES_CASE ? path.toLowerCase() : path).normalize();
const holds = (folder: string, path: string): boolean => isWithin(folded(folder), folded(path));

/** A path or a glob, with all that lies below what it matches. */
export class PathSet {
  /** The part before the first wildcard, as written and with its links resolved. */
  readonly #bases: string[];
  readonly #matches: ((path: string) => boolean) | undefined;

  /** Brackets and parentheses are plain characters, as in `app/(shop)/[id]`. */
  constructor(pattern: string, from: string, home: string) {
    const steps = pattern.split(sep === "/" ? "/" : /[\\/]/);
    const wild = steps.findIndex((step) => /[*?]|\{.*,.*\}/.test(step));
    const fixed = wild < 0 ? pattern : steps.slice(0, wild).join("/") + (wild > 0 ? "/" : "");
    const base = locate(fixed, from, home);
    this.#bases = [...new Set([base, real(base)])];
    if (wild < 0) return;
    const glob = steps
      .slice(wild)
      .filter(Boolean)
      .join("/")
      .normalize()
      .replace(/[()[\]!]/g, "\\$&");
    this.#matches = picomatch([glob, `${glob}/**`], { dot: true, nocase: IGNORES_CASE });
  }

  #hasAsWritten(path: string): boolean {
    const matchesBelow = (base: string): boolean =>
      this.#matches?.(relative(folded(base), folded(path)).replaceAll(sep, "/")) ?? true;
    return this.#bases.some((base) => holds(base, path) && matchesBelow(base));
  }

  has(path: string): boolean {
    return this.#hasAsWritten(path) || this.#hasAsWritten(real(path));
  }

  /** A path on disk that is in both sets. A folder that is too large to search counts as one. */
  sharedWith(other: PathSet): string | undefined {
    const [mine, theirs] = [this.#bases.at(-1) as string, other.#bases.at(-1) as string];
    if (!holds(mine, theirs) && !holds(theirs, mine)) return undefined;
    const start = holds(mine, theirs) ? theirs : mine;
    if (!existsSync(start)) return undefined;
    const isShared = (path: string): boolean => this.#hasAsWritten(path) && other.#hasAsWritten(path);
    if (isShared(start)) return start;
    const folders = [start];
    let seen = 0;
    for (const folder of folders) {
      for (const { path, isFolder } of entriesIn(folder) ?? []) {
        if (isShared(path)) return path;
        if (++seen > LIMITS.protectedWalkEntries) return start;
        if (isFolder && !UNSEARCHED.includes(basename(path))) folders.push(path);
      }
    }
    return undefined;
  }
}

/** A protected pattern counts from the project's root. A glob with no folder, such as `*.lock`, matches at any depth. */
export function protectedBy(pattern: string, { root, home }: Place): PathSet {
  const isBareGlob = /[*?]/.test(pattern) && parse(pattern).dir === "";
  return new PathSet(isBareGlob ? `**/${pattern}` : pattern, root, home);
}

/** A path as someone typed it in the working folder, as a protected pattern. */
export function patternFor(typed: string, { cwd, root, home }: Place): string {
  if (/^~[\\/]/.test(typed) || (/[*?]/.test(typed) && parse(typed).dir === "")) return typed;
  const path = locate(typed, cwd, home);
  if (!isWithin(root, path)) return path;
  const pattern = relative(root, path).replaceAll(sep, "/") || ".";
  return /^[^/]*[*?][^/]*$/.test(pattern) ? `./${pattern}` : pattern;
}
