import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { writeIfAble } from "./private-file.ts";
import { hasExpired } from "./retention.ts";

export const CACHE_FILE: RegExp = /^[0-9a-f]{32}\.json/;

/** A reply on disk. Any fault is a miss, and the caller validates what it reads. */
export function cachedReply(folder: string, key: string, mostDays: number): unknown {
  const file = join(folder, `${key}.json`);
  try {
    if (hasExpired(statSync(file).mtimeMs, mostDays)) return undefined;
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    return undefined;
  }
}

export function cacheReply(folder: string, key: string, reply: unknown): void {
  writeIfAble(join(folder, `${key}.json`), JSON.stringify(reply));
}
