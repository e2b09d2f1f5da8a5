import type { ExtensionAPI, TurnEndEvent } from "@earendil-works/pi-coding-agent";

type Drafts = TurnEndEvent["entries"];

/**
 * Adds entries to the session when the present turn ends. For each handler of `turn_end`, Pi builds the whole context
 * again, so we have one only in a turn that needs it.
 */
export class TurnEnd {
  readonly #pi: ExtensionAPI;
  readonly #waiting: (() => Drafts)[] = [];

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
  }

  add(drafts: () => Drafts): void {
    if (this.#waiting.push(drafts) > 1) return;
    const unsubscribe = this.#pi.on("turn_end", ({ entries }) => {
      unsubscribe();
      return { entries: [...entries, ...this.#waiting.splice(0).flatMap((each) => each())] };
    });
  }
}
