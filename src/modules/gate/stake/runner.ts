import type { ToolCall } from "../../../host/host.ts";
import { readCall } from "../../../host/reading.ts";
import { WEIGHED_RULES } from "../../../machines/gate/stake.ts";
import { effectsOf } from "../../../shell/effects.ts";
import type { Services } from "../../services.ts";
import type { Weighed } from "./wording.ts";

/** Weighs the stake of a call beside the others of its message. What does the measuring loads on first use. */
export class StakeRunner {
  readonly #services: Services;
  #message: readonly ToolCall[] = [];
  #loading: Promise<typeof import("./weigh.ts")> | undefined;

  constructor(services: Services) {
    this.#services = services;
  }

  noteMessage(calls: readonly ToolCall[]): void {
    if (calls.length > 0) this.#message = calls;
  }

  mayHaveStake(call: ToolCall): boolean {
    const { runs = [], parts = [] } = readCall(call, this.#services.host.place) ?? {};
    return effectsOf(runs, "replace").length > 0 || parts.some(({ rule }) => WEIGHED_RULES.includes(rule));
  }

  async weigh(call: ToolCall): Promise<Weighed | undefined> {
    const { host, engine } = this.#services;
    const isInMessage = this.#message.some(({ toolCallId }) => toolCallId === call.toolCallId);
    const siblings = this.#message.filter(({ toolCallId }) => isInMessage && toolCallId !== call.toolCallId);
    this.#loading ??= import("./weigh.ts");
    return (await this.#loading).weigh(call, siblings, host.place, engine.config);
  }
}
