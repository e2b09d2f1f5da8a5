// Machines see keyed hashes. This keeps what they stand for, so that a reply can be matched to them, and advice can name them.
import { relative, resolve } from "node:path";
import { LRUCache } from "lru-cache";
import { LIMITS } from "../../policy/limits.ts";
import type { Place } from "../../shell/analysis.ts";

export class Names {
  readonly hash: (value: unknown) => string;
  readonly place: Place;
  readonly #labels = new LRUCache<string, string>({ max: LIMITS.watchedNames });
  readonly #files = new LRUCache<string, string>({ max: LIMITS.watchedNames });

  constructor(place: Place, hash: (value: unknown) => string) {
    this.place = place;
    this.hash = hash;
  }

  hashFile(path: string): string {
    const hash = this.hash(path);
    this.#files.set(hash, relative(this.place.root, path));
    return hash;
  }

  hashLabel(label: string): string {
    const hash = this.hash(label);
    this.#labels.set(hash, label);
    return hash;
  }

  nameOf(hash: string): string | undefined {
    return this.#files.get(hash) ?? this.#labels.get(hash);
  }

  /** The hash of the file that a reply means by this name. Undefined if it may be any of several. */
  fileNamed(name: string): string | undefined {
    const ending = `/${name.replace(/^\.\//, "")}`;
    const matches = [...this.#files].filter(([, path]) => `/${path.replaceAll("\\", "/")}`.endsWith(ending));
    return matches.length > 1 ? undefined : (matches[0]?.[0] ?? this.hashFile(resolve(this.place.cwd, name)));
  }
}
