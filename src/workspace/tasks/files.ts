// Reads the files that hold scripts, and keeps their text for as long as they are unchanged.
import { closeSync, openSync, readdirSync, readFileSync, readSync, type Stats, statSync } from "node:fs";
import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import picomatch from "picomatch";
import { PastLimit, SHELL_LIMITS } from "../../shell/limits.ts";
import { native } from "../../shell/links.ts";

/** What the reader of a task format may ask of the disk. */
export interface Files {
  read(path: string): string | undefined;
  list: typeof namesIn;
}

export interface Found {
  file: string;
  folder: string;
  text: string;
}

/** The coarsest clock of a common file system. A younger file can change again and keep its times. */
export const SETTLED_MS = 2000;

/** What was found at a path, for as long as its stamp holds. */
export interface Seen<T> {
  stamp: string;
  found: T;
}

type Memory<T> = { get(path: string): Seen<T> | undefined; set(path: string, seen: Seen<T>): unknown };

const texts = new LRUCache<string, Seen<string | undefined>>({ max: SHELL_LIMITS.cachedScripts });

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(native(path), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** The names in a folder, folders with a slash after them. None where it cannot be listed. */
export function namesIn(folder: string): string[] {
  try {
    const entries = readdirSync(native(folder), { withFileTypes: true });
    return entries.map((entry) => entry.name + (entry.isDirectory() ? "/" : ""));
  } catch {
    return [];
  }
}

/** Without a byte order mark or CRLF. Undefined for what is not text, or could pass for one of the analyser's marks. */
export function asScript(text: string): string | undefined {
  return /[\0\ufdd0-\ufdd4]/.test(text) ? undefined : text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
}

/** Gives what `read` makes of a path, and reads again only after a change. Undefined if it is gone or unreadable. */
export function whileUnchanged<T>(seen: Memory<T>, path: string, read: (stats: Stats) => T): T | undefined {
  const stats = statOf(path);
  if (!stats) return undefined;
  const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
  const known = seen.get(path);
  if (known?.stamp === stamp) return known.found;
  try {
    const found = read(stats);
    if (Date.now() - stats.ctimeMs > SETTLED_MS) seen.set(path, { stamp, found });
    return found;
  } catch {
    return undefined;
  }
}

export function readText(path: string): string | undefined {
  return whileUnchanged(texts, path, (stats) => {
    // Reading a pipe or a device could wait for ever.
    if (!stats.isFile() || stats.size > SHELL_LIMITS.scriptBytes) return undefined;
    return asScript(readFileSync(native(path), "utf8"));
  });
}

/** A binary has a NUL among its first bytes. */
export function isLargeText(path: string): boolean {
  const stats = statOf(path);
  if (!stats?.isFile() || stats.size <= SHELL_LIMITS.scriptBytes) return false;
  try {
    const file = openSync(native(path), "r");
    const start = Buffer.alloc(1024);
    readSync(file, start);
    closeSync(file);
    return !start.includes(0);
  } catch {
    return false;
  }
}

/** What `**` goes into: no link, and no folder that is hidden or installed. */
const ENTERED = /^(?!\.|node_modules\/).*\/$/;
const namesFitting = cached((part) => (part === "**" ? ENTERED : picomatch.makeRe(`${part}{,/}`)));

/** The paths that a glob matches, as `list` names them. A part with no wildcard is taken to exist. */
export function globbed(list: Files["list"], folder: string, glob: string): string[] {
  let paths = [glob.startsWith("/") ? "/" : folder];
  for (const part of glob.split("/")) {
    const wanted = /[*?{[]/.test(part) && namesFitting(part);
    // For `**`, the loop goes on to the folders that it adds.
    const found = part === "**" ? paths : [];
    for (const path of paths) {
      const names = wanted ? list(path).filter((name) => wanted.test(name)) : [part];
      for (const name of names) found.push(posix.join(path, name));
      if (found.length > SHELL_LIMITS.globFolders) throw new PastLimit();
    }
    paths = found;
  }
  return paths;
}

/** A folder and those above it, nearest first. */
export function upFrom(folder: string): string[] {
  const parent = posix.dirname(folder);
  return parent === folder ? [folder] : [folder, ...upFrom(parent)];
}

/** The first file of one of these names in one of these folders. */
export function findFile(files: Files, folders: readonly string[], names: readonly string[]): Found | undefined {
  for (const folder of folders)
    for (const name of names) {
      const file = posix.resolve(folder, name);
      const text = files.read(file);
      if (text !== undefined) return { file, folder: posix.dirname(file), text };
    }
  return undefined;
}

/** A parser whose results are kept by content. */
export function cached<T extends object>(parse: (text: string) => T): (text: string) => T {
  const results = new LRUCache<string, T>({ max: SHELL_LIMITS.cachedScripts, memoMethod: (text) => parse(text) });
  return (text) => results.memo(text);
}
