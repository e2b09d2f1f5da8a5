// A database is several files that make sense only together.
import { closeSync, openSync, readSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LIMITS } from "../policy/limits.ts";
import { ABSENT, sameContent } from "./changes.ts";
import { exists, listBelow } from "./disk.ts";
import { isInAny, raw } from "./names.ts";
import { writersOf } from "./processes.ts";
import type { Entry, Skip } from "./records.ts";
import { type Scan, stampOf } from "./scan.ts";

/** SQLite's three side files, and DuckDB's. */
const SIDES = ["-wal", "-journal", "-shm", ".wal"];
const BY_NAME = /\.(sqlite3?|s3db|db3?|duckdb|rdb|dump)$/i;
/** What PostgreSQL, MySQL, MongoDB, LevelDB or RocksDB, LMDB and Redis keep in their data folders. */
const FOLDER_MARKS = [
  ["PG_VERSION", "global"],
  ["ibdata1"],
  ["WiredTiger"],
  ["CURRENT", "LOCK"],
  ["data.mdb"],
  ["appendonly.aof.manifest"],
];
const HEADER_BYTES = 32;
const RETRY_MS = 5;

/** SQLite's index of its log. The first process to open the database builds it anew. */
export const isLogIndex = (path: string): boolean => path.endsWith("-shm");

/** The file of which this would be a side file, or else itself. */
export function mainFileOf(path: string): string {
  const side = SIDES.find((suffix) => path.endsWith(suffix));
  return side ? path.slice(0, -side.length) : path;
}

export const isSideFile = (path: string): boolean => mainFileOf(path) !== path;

/** A side file gives away a database of any name. */
export const mainFilesAmong = (paths: Iterable<string>): Set<string> =>
  new Set([...paths].filter(isSideFile).map(mainFileOf));

/** The main file first, and then every side file that it could have. */
export function familyOf(path: string): string[] {
  const main = mainFileOf(path);
  return [main, ...SIDES.map((suffix) => main + suffix)];
}

export const hasDatabaseName = (path: string): boolean => BY_NAME.test(mainFileOf(path));
export const isNamedAsPart = (path: string): boolean => hasDatabaseName(path) || isSideFile(path);

/** Those of the paths whose own names, or whose neighbours' names, say that they are a part of a database. */
export function databasePartsAmong(paths: readonly string[]): string[] {
  const isMark = (path: string): boolean => FOLDER_MARKS.some(([mark]) => basename(path) === mark);
  const folders = paths.filter(isMark).map(dirname);
  return paths.filter((path) => isNamedAsPart(path) || isInAny(folders, path));
}

/** Tells which database a path is part of. It remembers what it has seen of folders. */
export class Databases {
  readonly #folders = new Map<string, string | undefined>();
  readonly #withSides: Set<string>;

  /** `paths` are those in question. */
  constructor(paths: Iterable<string>) {
    this.#withSides = mainFilesAmong(paths);
  }

  /** Its data folder or its main file. Undefined if it is part of none. */
  of(path: string): string | undefined {
    const main = mainFileOf(path);
    const isOne = this.#withSides.has(main) || BY_NAME.test(main) || exists(`${main}-wal`);
    return this.#dataFolderAt(dirname(path)) ?? (isOne ? main : undefined);
  }

  /** The paths that are, or could be, part of a database. */
  partsOf(database: string): string[] {
    const isFolder = this.#folders.get(database) === database;
    return isFolder ? (listBelow(database, LIMITS.undoFiles) ?? []) : familyOf(database);
  }

  /** The database that a path is part of, or else the path. */
  unitOf(path: string): string {
    return this.of(path) ?? path;
  }

  /** By unit: the process that has one of these paths open for writing, or any other part of its database. */
  async writersOf(paths: readonly string[]): Promise<Map<string, string>> {
    const databases = new Set(paths.flatMap((path) => this.of(path) ?? []));
    const parts = [...databases].flatMap((database) => this.partsOf(database));
    const writers = await writersOf(new Set([...paths, ...parts]));
    return new Map([...writers].map(([path, writer]) => [this.unitOf(path), writer]));
  }

  #dataFolderAt(folder: string): string | undefined {
    if (dirname(folder) === folder) return undefined;
    if (!this.#folders.has(folder)) {
      const has = (name: string): boolean => exists(join(folder, name));
      const isOne = FOLDER_MARKS.some((names) => names.every(has)) && !has(".git");
      this.#folders.set(folder, this.#dataFolderAt(dirname(folder)) ?? (isOne ? folder : undefined));
    }
    return this.#folders.get(folder);
  }
}

/** The start of a file. Undefined if it is missing or shorter. */
function headerOf(path: string): string | undefined {
  try {
    const file = openSync(raw(path), "r");
    const header = Buffer.alloc(HEADER_BYTES);
    const length = readSync(file, header);
    closeSync(file);
    return length === HEADER_BYTES ? header.toString("hex") : undefined;
  } catch {
    return undefined;
  }
}

/** A copy is consistent if this is the same before and after it. Undefined while a transaction is being written. */
function markOf(scan: Scan, main: string): string | undefined {
  // The log is copied after the main file. Until it starts over, under a new header, it has every page that changes there.
  const ofLog = headerOf(`${main}-wal`);
  if (ofLog) return ofLog;
  const stats = scan.peek(main);
  const isWriting = SIDES.some((suffix) => !isLogIndex(suffix) && scan.peek(main + suffix)?.size);
  // The main file's header counts the transactions.
  return stats && !isWriting ? `${stampOf(stats)} ${headerOf(main)}` : undefined;
}

/**
 * Copies a database with its side files, as they would be after a power cut at one instant. It takes no lock, so a
 * server never waits. If any part has no copy, none has.
 */
export async function copyDatabase(scan: Scan, path: string): Promise<Map<string, Entry>> {
  const family = familyOf(path);
  const spent = scan.bytes;
  let earlier: Map<string, Entry> | undefined;
  let why: Skip = "too-slow";
  for (let tries = 0; tries < LIMITS.undoDatabaseTries; tries++) {
    const mark = markOf(scan, mainFileOf(path));
    const entries = new Map<string, Entry>();
    scan.bytes = spent;
    for (const part of family) entries.set(part, await scan.look(part, true));
    const isUnchanged = mark !== undefined && mark === markOf(scan, mainFileOf(path));
    // A crash leaves a journal behind, and then only a second copy can tell.
    const compared = [...entries].filter(([part]) => !isLogIndex(part));
    const isRepeated = compared.every(([part, entry]) => sameContent(entry, earlier?.get(part) ?? ABSENT));
    const [failure] = [...entries.values()].flatMap((entry) => (entry.kind === "skipped" ? entry.why : []));
    if (!failure && (isUnchanged || isRepeated)) return entries;
    why = failure ?? "too-slow";
    // A side file that went during the copy is unreadable, and worth another try.
    if (failure && (failure !== "unreadable" || isRepeated)) break;
    if (earlier) await sleep(RETRY_MS);
    earlier = entries;
  }
  scan.bytes = spent;
  return new Map(family.map((part) => [part, scan.skip(part, why)]));
}
