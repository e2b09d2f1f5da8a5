import { join } from "node:path";
import { readIfAble, writeIfAble } from "./private-file.ts";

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
    const file = join(this.#folder, name);
    const before = readIfAble(file) ?? this.#known.get(name);
    this.#known.set(name, value);
    if (before !== value) writeIfAble(file, value);
    return before;
  }
}
