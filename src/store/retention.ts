import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";

const DAY_MS = 86_400_000;

export function hasExpired(at: number, days: number): boolean {
  return Date.now() - at > days * DAY_MS;
}

/**
 * Deletes what has expired, and the oldest files past the limit. Only those with such a `name` are ours: the log folder
 * can be any folder of the user's. Never rejects.
 */
export async function sweep(folder: string, name: RegExp, days: number, maxFiles = Infinity): Promise<void> {
  const files: { path: string; at: number }[] = [];
  for (const entry of await readdir(folder).catch(() => [])) {
    const path = join(folder, entry);
    const stats = name.test(entry) ? await stat(path).catch(() => undefined) : undefined;
    if (stats) files.push({ path, at: stats.mtimeMs });
  }
  files.sort((a, b) => b.at - a.at);
  for (const [index, { path, at }] of files.entries()) {
    if (index >= maxFiles || hasExpired(at, days)) await rm(path).catch(() => {});
  }
}
