import { BASH, commandOf, does } from "../../../host/calls.ts";
import type { ToolCall } from "../../../host/host.ts";
import type { Services } from "../../services.ts";
import type { Weighed } from "./wording.ts";

/** A command with none of these has no stake, and costs nothing here. */
const MAY_DESTROY =
  /\b(rm|unlink|rimraf|truncate|cp|mv|rsync|install|tee|reset|checkout|restore|clean|stash|branch)\b|>/;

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
    return does(call, "replace") || (call.tool === BASH && MAY_DESTROY.test(commandOf(call) ?? ""));
  }

  async weigh(call: ToolCall): Promise<Weighed | undefined> {
    const { host, engine } = this.#services;
    const isInMessage = this.#message.some(({ toolCallId }) => toolCallId === call.toolCallId);
    const siblings = this.#message.filter(({ toolCallId }) => isInMessage && toolCallId !== call.toolCallId);
    this.#loading ??= import("./weigh.ts");
    return (await this.#loading).weigh(call, siblings, host.place, engine.config);
  }
}
