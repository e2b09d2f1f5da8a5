import { LRUCache } from "lru-cache";
import { LIMITS } from "../../policy/limits.ts";
import { SESSION } from "../../runtime/actors.ts";
import { releaseOutput, type SavedOutput } from "../../store/outputs.ts";
import type { Services } from "../services.ts";

interface Held {
  decision: number;
  tool: string;
  digest: string | undefined;
}

/** The outputs that the shield withheld in this run, and those that the user released. */
export class Withheld {
  /** Digests. The same text is not withheld a second time. */
  readonly released: Set<string> = new Set();
  readonly #services: Services;
  readonly #held = new LRUCache<string, Held>({ max: LIMITS.recentDecisions });

  constructor(services: Services) {
    this.#services = services;
  }

  note(id: string, decision: number, tool: string, digest: string | undefined): void {
    this.#held.set(id, { decision, tool, digest });
  }

  /** Oldest first. */
  list(): { id: string; decision: number; tool: string }[] {
    return [...this.#held.entries()].reverse().map(([id, { decision, tool }]) => ({ id, decision, tool }));
  }

  /** Records the false alarm. It may be an output of an earlier run. */
  release(saved: SavedOutput, toolCallId: string): void {
    const held = this.#held.peek(saved.id);
    releaseOutput(saved);
    this.#held.delete(saved.id);
    if (held?.digest) this.released.add(held.digest);
    this.#services.engine.dispatch(SESSION, {
      type: "output.released",
      toolCallId,
      ...(held && { decision: held.decision }),
    });
  }
}
