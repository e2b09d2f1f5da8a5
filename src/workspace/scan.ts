// Looks at files, and copies them into the store within a budget.
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { LIMITS } from "../policy/limits.ts";
import { nameOf, raw } from "./names.ts";
import { ABSENT, type Entry, type Skip } from "./records.ts";
import { hashOf, MIB, type UndoStore } from "./store.ts";

export interface Caps {
  timeoutMs: number;
  maxFileMb: number;
  maxCaptureMb: number;
  maxTotalMb: number;
  retentionDays: number;
  ignoredFiles: boolean;
}

/** Some file systems keep times to two seconds, so a younger file can change without its stamp doing so. */
const SETTLED_MS = 2000;
/** Pi's screen gets a turn after this much work. */
const TURN_MS = 20;

const hashes = new LRUCache<string, string>({ max: LIMITS.undoFiles });

export const isSettled = ({ ctimeMs }: fs.Stats): boolean => Date.now() - ctimeMs > SETTLED_MS;
export const stampOf = ({ dev, ino, size, mtimeMs, ctimeMs }: fs.Stats): string =>
  [dev, ino, size, mtimeMs, ctimeMs].join();
const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? "";

/** The path with every link in it followed, as far as it exists. */
export function realOf(path: string): string {
  try {
    return nameOf(fs.realpathSync.native(raw(path), "buffer"));
  } catch {
    return dirname(path) === path ? path : join(realOf(dirname(path)), basename(path));
  }
}

/** The path with the links above it followed. It may itself be one. */
export function realEntry(path: string): string {
  return join(realOf(dirname(path)), basename(path));
}

/** All that is below a folder, or undefined if that is more than `most` or cannot be listed. No link is followed. */
export function listBelow(
  folder: string,
  most: number,
  enters: (folder: string) => boolean = () => true,
): string[] | undefined {
  const found: string[] = [];
  const folders = [folder];
  try {
    for (const each of folders) {
      for (const name of fs.readdirSync(raw(each), "buffer")) {
        const path = join(each, nameOf(name));
        if (found.push(path) > most) return undefined;
        if (fs.lstatSync(raw(path), { throwIfNoEntry: false })?.isDirectory() && enters(path)) folders.push(path);
      }
    }
  } catch {
    return undefined;
  }
  return found;
}

/** One pass over some files. */
export class Scan {
  /** The size of the files copied, or found to have a copy. */
  bytes = 0;
  readonly #store: UndoStore;
  readonly #caps: Caps;
  readonly #deadline: number;
  readonly #abort: AbortSignal | undefined;
  readonly #realFolders = new Map<string, boolean>();
  #freeBytes: number | undefined;
  #turnAt = performance.now();

  constructor(store: UndoStore, caps: Caps, deadline: number = Number.POSITIVE_INFINITY, abort?: AbortSignal) {
    this.#abort = abort;
    this.#store = store;
    this.#caps = caps;
    this.#deadline = deadline;
  }

  get isLate(): boolean {
    return performance.now() > this.#deadline || this.#abort?.aborted === true;
  }

  /** Undefined if nothing is there. What lies beyond a link is not at this path. Throws if that cannot be told. */
  stat(path: string): fs.Stats | undefined {
    const folder = dirname(path);
    if (!this.#realFolders.has(folder)) this.#realFolders.set(folder, realOf(folder) === folder);
    try {
      return this.#realFolders.get(folder) ? fs.lstatSync(raw(path), { throwIfNoEntry: false }) : undefined;
    } catch (error) {
      // A file stands above it, or a link that leads in a circle.
      if (["ENOTDIR", "ELOOP"].includes(codeOf(error))) return undefined;
      throw error;
    }
  }

  /** As `stat`, for where an unreadable path may count as none. */
  peek(path: string): fs.Stats | undefined {
    try {
      return this.stat(path);
    } catch {
      return undefined;
    }
  }

  /** Notes that something is at the path, and no more. */
  skip(path: string, why: Skip): Entry {
    try {
      const stats = this.stat(path);
      if (!stats) return ABSENT;
      return { kind: "skipped", why, stamp: stats.isDirectory() ? "folder" : stampOf(stats) };
    } catch {
      return { kind: "skipped", why: "unreadable", stamp: "" };
    }
  }

  /** What is at the path. With `copy`, an entry of the kind `file` has its content in the store. Never rejects. */
  async look(path: string, copy: boolean): Promise<Entry> {
    if (performance.now() - this.#turnAt > TURN_MS) {
      await nextTurn();
      this.#turnAt = performance.now();
    }
    try {
      const stats = this.stat(path);
      if (!stats) return ABSENT;
      if (stats.isSymbolicLink()) return { kind: "link", target: nameOf(fs.readlinkSync(raw(path), "buffer")) };
      if (stats.isDirectory()) return { kind: "folder", mode: stats.mode & 0o7777 };
      return stats.isFile() ? this.#file(path, stats, copy) : this.skip(path, "special");
    } catch (error) {
      return this.skip(path, /^(ENOSPC|EDQUOT|EFBIG)$/.test(codeOf(error)) ? "no-space" : "unreadable");
    }
  }

  #file(path: string, stats: fs.Stats, copy: boolean): Entry {
    const { maxFileMb, maxCaptureMb, maxTotalMb } = this.#caps;
    const { size } = stats;
    if (size > maxFileMb * MIB) return this.skip(path, "too-large");
    if (copy && this.bytes + size > Math.min(maxCaptureMb, maxTotalMb) * MIB) return this.skip(path, "capture-full");
    let hash = hashes.get(stampOf(stats));
    if (!hash || (copy && !this.#store.holds(hash))) {
      if (this.isLate) return this.skip(path, "too-slow");
      if (copy && !this.#takeSpace(size)) return this.skip(path, "no-space");
      const content = fs.readFileSync(raw(path));
      hash = hashOf(content);
      if (copy) this.#store.hold(content, hash);
      if (isSettled(stats)) hashes.set(stampOf(stats), hash);
    }
    if (copy) this.bytes += size;
    return { kind: "file", hash, mode: stats.mode & 0o7777, size };
  }

  #takeSpace(bytes: number): boolean {
    this.#freeBytes ??= this.#store.freeBytes();
    if (bytes > this.#freeBytes) return false;
    this.#freeBytes -= bytes;
    return true;
  }
}
