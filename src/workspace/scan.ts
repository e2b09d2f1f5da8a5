// Looks at files, and copies them into the store within a budget.
import type * as fs from "node:fs";
import { dirname } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { ModuleConfig } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import { ABSENT } from "./changes.ts";
import { attempt, statOf, targetOf } from "./disk.ts";
import type { Entry, Skip } from "./records.ts";
import { type Content, contentAt, MIB, type UndoStore } from "./store.ts";

export type Caps = Omit<ModuleConfig<"undo">, "enabled" | "shadow">;

export interface Budget {
  fileBytes: number;
  totalBytes: number;
  /** By `performance.now()`. */
  deadline: number;
  signal?: AbortSignal | undefined;
}

/** The budget of one capture or comparison that begins now. */
export function budgetOf({ maxFileMb, maxCaptureMb, maxTotalMb, timeoutMs }: Caps): Budget {
  return {
    fileBytes: maxFileMb * MIB,
    totalBytes: Math.min(maxCaptureMb, maxTotalMb) * MIB,
    deadline: performance.now() + timeoutMs,
  };
}

export const FOLDER_STAMP: string = "folder";

/** Some file systems keep times to two seconds, so a younger file can change without its stamp doing so. */
const SETTLED_MS = 2000;
/** Pi's screen gets a turn after this much work. */
const TURN_MS = 20;

const hashes = new LRUCache<string, string>({ maxSize: LIMITS.undoFiles, sizeCalculation: () => 1 });

const isSettled = ({ ctimeMs }: fs.Stats): boolean => Date.now() - ctimeMs > SETTLED_MS;
export const stampOf = ({ dev, ino, size, mtimeMs, ctimeMs }: fs.Stats): string =>
  [dev, ino, size, mtimeMs, ctimeMs].join();
const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? "";

/** One pass over some files. */
export class Scan {
  /** The size of the files copied, or found to have a copy. */
  bytes = 0;
  budget: Budget;
  readonly store: UndoStore;
  readonly #plainFolders = new Map<string, boolean>();
  #freeBytes: number | undefined;
  #turnAt = performance.now();

  /** What the budget leaves out is unlimited. */
  constructor(store: UndoStore, budget: Partial<Budget> = {}) {
    this.store = store;
    this.budget = { fileBytes: Infinity, totalBytes: Infinity, deadline: Infinity, ...budget };
  }

  get isLate(): boolean {
    return performance.now() > this.budget.deadline || this.budget.signal?.aborted === true;
  }

  /** Undefined if nothing is there. What lies beyond a link is not at this path. Throws if that cannot be told. */
  stat(path: string): fs.Stats | undefined {
    return this.isPlainFolder(dirname(path)) ? statOf(path) : undefined;
  }

  /** Whether it is a folder, and no link leads to it. How its name is spelled makes no difference. */
  isPlainFolder(folder: string): boolean {
    if (dirname(folder) === folder) return true;
    const isPlain = this.#plainFolders.get(folder) ?? this.stat(folder)?.isDirectory() === true;
    this.#plainFolders.set(folder, isPlain);
    return isPlain;
  }

  /** As `stat`, for where an unreadable path may count as none. */
  peek(path: string): fs.Stats | undefined {
    return attempt(() => this.stat(path));
  }

  /** Notes that something is at the path, and no more. */
  skip(path: string, why: Skip): Entry {
    try {
      const stats = this.stat(path);
      if (!stats) return ABSENT;
      if (!stats.isDirectory()) return { kind: "skipped", why, stamp: stampOf(stats) };
      // Of a folder that a limit kept us out of, this tells at least when a file has come or gone.
      const isWatched = why === "too-many" || why === "too-slow";
      return { kind: "skipped", why, stamp: isWatched ? `${FOLDER_STAMP} ${stats.mtimeMs}` : FOLDER_STAMP };
    } catch {
      return { kind: "skipped", why: "unreadable", stamp: "" };
    }
  }

  /** What is at the path. With `copy`, an entry of the kind `file` has its content in the store. `known` is from a `stat` just now. Never rejects. */
  async look(path: string, copy: boolean, known?: fs.Stats): Promise<Entry> {
    if (performance.now() - this.#turnAt > TURN_MS) {
      await nextTurn();
      this.#turnAt = performance.now();
    }
    try {
      const stats = known ?? this.stat(path);
      if (!stats) return ABSENT;
      const common = { mode: stats.mode & 0o7777, owner: `${stats.uid}:${stats.gid}` };
      if (stats.isDirectory()) return { kind: "folder", ...common };
      if (stats.isSymbolicLink()) return { kind: "link", target: targetOf(path), owner: common.owner };
      const content = stats.isFile() ? await this.#content(path, stats, copy) : "special";
      return typeof content === "string" ? this.skip(path, content) : { kind: "file", ...content, ...common };
    } catch (error) {
      if (this.isLate) return this.skip(path, "too-slow");
      return this.skip(path, /^(ENOSPC|EDQUOT|EFBIG)$/.test(codeOf(error)) ? "no-space" : "unreadable");
    }
  }

  /** What is at a path now, in a form that compares with an earlier entry. */
  async lookAgain(path: string, earlier: Entry): Promise<Entry> {
    return earlier.kind === "skipped" ? this.skip(path, earlier.why) : this.look(path, false);
  }

  async #content(path: string, stats: fs.Stats, copy: boolean): Promise<Content | Skip> {
    const { size } = stats;
    const { fileBytes, totalBytes } = this.budget;
    if (size > fileBytes) return "too-large";
    if (copy && this.bytes + size > totalBytes) return "capture-full";
    const known = hashes.get(stampOf(stats));
    let content = known === undefined ? undefined : { hash: known, size };
    if (!content || (copy && !this.store.holds(content.hash))) {
      if (this.isLate) return "too-slow";
      if (copy && !this.takeSpace(size)) return "no-space";
      content = copy ? await this.store.holdFile(path, size) : await contentAt(path, size);
      if (isSettled(stats)) hashes.set(stampOf(stats), content.hash);
    }
    if (copy) this.bytes += size;
    return content;
  }

  /** Whether the store's disk has room for this much more. */
  takeSpace(bytes: number): boolean {
    this.#freeBytes ??= this.store.freeBytes();
    if (bytes > this.#freeBytes) return false;
    this.#freeBytes -= bytes;
    return true;
  }
}
