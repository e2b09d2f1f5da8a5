// Tells when the files are as they were before, as after a fault that was put in on purpose and taken out again.
import { changeOf, does, editsOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { LIMITS } from "../../policy/limits.ts";
import { isWithin } from "../../policy/paths.ts";
import { changesOf, type Effect, type FileEffect, type Run } from "../../shell/effects.ts";
import { substitutionOf } from "../../shell/requests.ts";
import { isSource } from "./changes.ts";

/** A text before and after, each as a hash. A file that was written whole has no text before. */
type Change = readonly [before: string, after: string];

const STASH = "stash";

export class Versions {
  readonly #hash: (value: unknown) => string;
  /** For each file, the changes since the last commit that still stand. A copy has those of its original. */
  readonly #changes = new Map<string, readonly Change[]>();
  #committed = "";

  constructor(hash: (value: unknown) => string) {
    this.#hash = hash;
  }

  /** The same whenever the source is the same. */
  get current(): string {
    const changed = [...this.#changes].filter(([path, { length }]) => length > 0 && (isSource(path) || path === STASH));
    return changed.length === 0 ? this.#committed : this.#hash([this.#committed, changed.sort()]);
  }

  /** Gives the runs that changed the source. */
  follow(call: ToolCall, runs: readonly Run[]): Run[] {
    return runs.filter((run) => {
      const before = this.current;
      for (const effect of run.effects) this.#followGit(effect);
      for (const effect of changesOf([run])) if (effect.kind !== "touch") this.#change(effect, run, call);
      return this.current !== before;
    });
  }

  #followGit(effect: Effect): void {
    if (effect.kind === "commit" || this.#changes.size > LIMITS.watchedNames) {
      this.#committed = this.current;
      this.#changes.clear();
    }
    if (effect.kind === "stash") this.#changes.set(STASH, [["", STASH]]);
    if (effect.kind === "unstash") this.#changes.delete(STASH);
    if (effect.kind === "discard" && effect.what === "changes")
      for (const path of this.#changes.keys())
        if (effect.paths.some((folder) => isWithin(folder, path))) this.#changes.delete(path);
  }

  #change(effect: FileEffect, run: Run, call: ToolCall): void {
    const standing = this.#changes.get(effect.from ?? effect.path) ?? [];
    if (effect.from) this.#changes.set(effect.path, standing);
    else if (effect.kind !== "delete") this.#changes.set(effect.path, this.#after(standing, run, call));
    else if (!effect.to && standing[0]?.[0] === "") this.#changes.delete(effect.path);
  }

  #after(standing: readonly Change[], { argv, input }: Run, call: ToolCall): readonly Change[] {
    const { pattern, replacement } = substitutionOf({ argv: argv.map((word) => word.replaceAll("\\", "")) });
    const oldTexts = editsOf(call).map(({ oldText }) => oldText);
    const replaced = does(call, "change") ? oldTexts.join("\n…\n") : pattern;
    const before = replaced === undefined ? "" : this.#hash(replaced);
    const after = this.#hash(changeOf(call) || (replacement ?? input ?? argv));
    if (standing.at(-1)?.join() === [after, before].join()) return standing.slice(0, -1);
    const same = before === "" ? standing.findIndex((change) => change.join() === `,${after}`) : -1;
    return same < 0 ? [...standing.slice(-LIMITS.watchedChanges), [before, after]] : standing.slice(0, same + 1);
  }
}
