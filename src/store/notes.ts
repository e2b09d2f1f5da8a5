import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writePrivateFile } from "./private-file.ts";

/** Named texts that outlast a run. Where the disk fails, they last for this run. */
export class Notes {
  readonly #folder: string;
  readonly #known = new Map<string, string>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Stores a value and returns the one before it. */
  swap(name: string, value: string): string | undefined {
    if (this.#known.get(name) === value) return value;
    const before = this.#read(name) ?? this.#known.get(name);
    this.#known.set(name, value);
    try {
      if (before !== value) writePrivateFile(join(this.#folder, name), value);
    } catch {
      // The worst outcome is a notice shown twice.
    }
    return before;
  }

  #read(name: string): string | undefined {
    try {
      return readFileSync(join(this.#folder, name), "utf8");
    } catch {
      return undefined;
    }
  }
}
