import { EventEmitter } from "eventemitter3";
import type { Usage } from "./events.ts";
import type { Decision, Step } from "./steps.ts";

export interface Notice {
  level: "info" | "warning" | "error";
  text: string;
  /** With no UI, the account at the end of the run says this instead. */
  isInAccount?: true;
}

/** The stream adds `session`, whose events are the only input. */
export interface Topics {
  /** Published before any of the step's effects starts. */
  step: Step;
  decided: Decision;
  notice: Notice;
  /** What a log cannot hold of a decision, under its `wordsKey`. Not yet masked: `sources` may give its secrets away. */
  worded: { about: string; text: string; sources?: readonly string[] };
  /** An output that was trimmed, or in shadow would have been. The text stays in memory. */
  trimmed: { toolCallId: string; live: boolean; whole: string; kept: string; path: string };
  /** One answered request of a module's. A tool reports its usage with its result. */
  billed: Usage & { provider: string; model: string; costUsd: number; live: boolean };
}

/** The typed event stream. Delivery is synchronous and in order, and a listener's error never reaches the publisher. */
export class Bus {
  readonly #emitter = new EventEmitter();
  readonly #said = new Set<string>();

  /** Returns the function that unsubscribes. */
  on<T extends keyof Topics>(topic: T, listener: (message: Topics[T]) => void): () => void {
    const shielded = (message: Topics[T]): void => {
      try {
        listener(message);
      } catch (error) {
        if (topic !== "notice") this.reportFault(error);
      }
    };
    this.#emitter.on(topic, shielded);
    return () => this.#emitter.off(topic, shielded);
  }

  publish<T extends keyof Topics>(topic: T, message: Topics[T]): void {
    this.#emitter.emit(topic, message);
  }

  warn(text: string): void {
    this.publish("notice", { level: "warning", text });
  }

  /** Gives a notice, unless one `about` the same has been given in this run. */
  sayOnce(notice: Notice, about: string = notice.text): void {
    if (!this.#said.has(about)) this.publish("notice", notice);
    this.#said.add(about);
  }

  /** Tells the user of a fault of our own. */
  reportFault(error: unknown): void {
    this.publish("notice", { level: "error", text: `internal error: ${error}` });
  }

  close(): void {
    this.#emitter.removeAllListeners();
  }
}
