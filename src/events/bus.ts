import { EventEmitter } from "eventemitter3";
import type { Usage } from "./events.ts";
import type { Decision, Step } from "./steps.ts";

export interface Notice {
  level: "info" | "warning" | "error";
  text: string;
}

export interface Topics {
  /** Published before any of the step's effects starts. */
  step: Step;
  decided: Decision;
  notice: Notice;
  /** The gate lets a call run. `agreed`: on the user's word. `promised`: the files of which the user was told that undo keeps a copy. */
  cleared: { toolCallId: string; agreed?: boolean; promised?: readonly string[] | undefined };
  /** An output that was trimmed, or in shadow would have been. The text stays in memory. */
  trimmed: { toolCallId: string; live: boolean; whole: string; kept: string; path: string };
  /** One answered request of a module's. A tool reports its usage with its result. */
  billed: Usage & { provider: string; model: string; costUsd: number; live: boolean };
}

/** The typed event stream. Delivery is synchronous and in order, and a listener's error never reaches the publisher. */
export class Bus {
  readonly #emitter = new EventEmitter();

  /** Returns the function that unsubscribes. */
  on<T extends keyof Topics>(topic: T, listener: (message: Topics[T]) => void): () => void {
    const shielded = (message: Topics[T]): void => {
      try {
        listener(message);
      } catch (error) {
        if (topic !== "notice") this.publish("notice", { level: "error", text: `internal error: ${error}` });
      }
    };
    this.#emitter.on(topic, shielded);
    return () => this.#emitter.off(topic, shielded);
  }

  publish<T extends keyof Topics>(topic: T, message: Topics[T]): void {
    this.#emitter.emit(topic, message);
  }

  close(): void {
    this.#emitter.removeAllListeners();
  }
}
