import type { ExtensionAPI, TurnEndEvent } from "@earendil-works/pi-coding-agent";

type Drafts = TurnEndEvent["entries"];

/**
 * Adds entries to the session when the present turn ends. For each handler of `turn_end`, Pi builds the whole context
 * again, so we have one only in a turn that needs it.
 */
export class TurnEnd {
  readonly #pi: ExtensionAPI;
  readonly #waiting = new Map<string, () => Drafts>();

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
  }

  /** Replaces what was set under this name in the same turn. */
  set(name: string, drafts: () => Drafts): void {
    const hasHandler = this.#waiting.size > 0;
    this.#waiting.set(name, drafts);
    if (hasHandler) return;
    const unsubscribe = this.#pi.on("turn_end", ({ entries }) => {
      unsubscribe();
      const ours = [...this.#waiting.values()].flatMap((each) => each());
      this.#waiting.clear();
      return { entries: [...entries, ...ours] };
    });
  }
}
