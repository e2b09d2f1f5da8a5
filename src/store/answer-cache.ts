import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { writeIfAble } from "./private-file.ts";

export const CACHE_FILE: RegExp = /^[0-9a-f]{32}\.json/;

/** Replies on disk, one file each. Any fault is a miss, and the caller validates what it reads. */
export class AnswerCache {
  readonly #folder: string;
  readonly #maxAgeMs: number;

  constructor(folder: string, maxAgeMs: number) {
    this.#folder = folder;
    this.#maxAgeMs = maxAgeMs;
  }

  get(key: string): unknown {
    const file = join(this.#folder, `${key}.json`);
    try {
      const stats = statSync(file, { throwIfNoEntry: false });
      return stats && Date.now() - stats.mtimeMs < this.#maxAgeMs ? JSON.parse(readFileSync(file, "utf8")) : undefined;
    } catch {
      return undefined;
    }
  }

  set(key: string, reply: unknown): void {
    writeIfAble(join(this.#folder, `${key}.json`), JSON.stringify(reply));
  }
}
