import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";

export interface Retention {
  folder: string;
  /** Only files with such a name are ours: the log folder can be any folder of the user's. */
  name: RegExp;
  maxAgeMs: number;
  maxFiles?: number;
}

/** Deletes what has expired, and the oldest files past the limit. Never rejects. */
export async function sweep({ folder, name, maxAgeMs, maxFiles = Number.POSITIVE_INFINITY }: Retention): Promise<void> {
  const files: { path: string; at: number }[] = [];
  for (const entry of await readdir(folder).catch(() => [])) {
    const path = join(folder, entry);
    const stats = name.test(entry) ? await stat(path).catch(() => undefined) : undefined;
    if (stats) files.push({ path, at: stats.mtimeMs });
  }
  files.sort((a, b) => b.at - a.at);
  for (const [index, { path, at }] of files.entries()) {
    if (index >= maxFiles || Date.now() - at > maxAgeMs) await rm(path).catch(() => {});
  }
}
