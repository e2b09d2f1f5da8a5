import { existsSync } from "node:fs";
import pLimit from "p-limit";
import { modeOf } from "../../policy/config.ts";
import type { Services } from "../services.ts";
import type { Handlers } from "../stream.ts";
import type { Recording } from "./recording.ts";

/** Loads undo's recording on first use, and lends it to one piece of work at a time. */
export class UndoKeeper {
  readonly #services: Services;
  readonly #inTurn = pLimit(1);
  #recording: Recording | undefined;

  readonly handlers: Handlers = {
    prompt: () => this.ifLoaded((recording) => recording.notePrompt()),
    "run.settled": () => this.ifLoaded((recording) => recording.concluded),
  };

  constructor(services: Services) {
    this.#services = services;
  }

  get isLive(): boolean {
    return modeOf(this.#services.engine.config, "undo") === "live";
  }

  /** Whether there may be anything to undo, from this run or another. */
  get hasStore(): boolean {
    return !this.#services.host.stateless && existsSync(this.#services.folders.undo);
  }

  use<T>(work: (recording: Recording) => T | Promise<T>): Promise<T> {
    return this.#inTurn(async () => {
      this.#recording ??= await (await import("./recording.ts")).Recording.start(this.#services);
      return work(this.#recording);
    });
  }

  /** For work that has nothing to do until something has been captured. */
  async ifLoaded(work: (recording: Recording) => unknown): Promise<void> {
    await this.#inTurn(() => this.#recording && work(this.#recording));
  }
}
