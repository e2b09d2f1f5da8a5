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
const isBareGlob = (pattern: string): boolean => /[*?]/.test(pattern) && parse(pattern).dir === "";

/** A path or a glob, with all that lies below what it matches. */
export class PathSet {
  /** The part before the first wildcard, as written and with its links resolved. */
  readonly #base: string;
  readonly #realBase: string;
  readonly #matches: ((path: string) => boolean) | undefined;

  /** Brackets and parentheses are plain characters, as in `app/(shop)/[id]`. */
  constructor(pattern: string, from: string, home: string) {
    const steps = pattern.split(sep === "/" ? "/" : /[\\/]/);
    const wild = steps.findIndex((step) => /[*?]|\{.*,.*\}/.test(step));
    const fixed = wild < 0 ? pattern : steps.slice(0, wild).join("/") + (wild > 0 ? "/" : "");
    this.#base = locate(fixed, from, home);
    this.#realBase = real(this.#base);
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
    return [this.#base, this.#realBase].some((base) => {
      if (!holds(base, path)) return false;
      const below = relative(folded(base), folded(path));
      return this.#matches?.(below.replaceAll(sep, "/")) ?? true;
    });
  }

  has(path: string): boolean {
    return this.#hasAsWritten(path) || this.#hasAsWritten(real(path));
  }

  /** Whether a path on disk is in both sets. A folder that is too large to search counts as one. */
  overlaps(other: PathSet): boolean {
    const mine = this.#realBase;
    const theirs = other.#realBase;
    const start = holds(mine, theirs) ? theirs : mine;
    if (!holds(theirs, start) || !existsSync(start)) return false;
    const isShared = (path: string): boolean => this.#hasAsWritten(path) && other.#hasAsWritten(path);
    if (isShared(start)) return true;
    const folders = [start];
    let seen = 0;
    for (const folder of folders) {
      for (const { path, isFolder } of entriesIn(folder) ?? []) {
        if (isShared(path) || ++seen > LIMITS.protectedWalkEntries) return true;
        if (isFolder && !UNSEARCHED.includes(basename(path))) folders.push(path);
      }
    }
    return false;
  }
}

/** A protected pattern counts from the project's root. A glob with no folder, such as `*.lock`, matches at any depth. */
export function protectedBy(pattern: string, { root, home }: Place): PathSet {
  return new PathSet(isBareGlob(pattern) ? `**/${pattern}` : pattern, root, home);
}

/** A path as someone typed it in the working folder, as a protected pattern. */
export function patternFor(typed: string, { cwd, root, home }: Place): string {
  if (/^~[\\/]/.test(typed) || isBareGlob(typed)) return typed;
  const path = locate(typed, cwd, home);
  if (!isWithin(root, path)) return path;
  const pattern = relative(root, path).replaceAll(sep, "/") || ".";
  return /^[^/]*[*?][^/]*$/.test(pattern) ? `./${pattern}` : pattern;
}
