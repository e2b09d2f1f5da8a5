import { LRUCache } from "lru-cache";
import { accessOf, isOwnTool, isWrapper } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { modeOf } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import { mayHoldMask, PLACEHOLDER } from "../../workers/redact/placeholders.ts";
import { stringsOf } from "../../workers/strings.ts";
import type { Services } from "../services.ts";
import type { Handlers } from "../stream.ts";
import { placeholders, type Restoration } from "./module.ts";

/** The calls inside a wrapper come here themselves, and the other tools change nothing and send nothing unredacted. */
function takesValues(call: ToolCall): boolean {
  return accessOf(call) !== "read" && !isOwnTool(call) && !isWrapper(call);
}

/** Takes the calls that may hold a mask to the placeholders' machine. */
export class Restorer {
  readonly #services: Services;
  readonly #restored = new LRUCache<string, string[]>({ max: LIMITS.queuedCases });

  readonly handlers: Handlers = {
    "call.proposed": async ({ call }, signal) => {
      // Today's files hold none of the values of a recorded session.
      const restoration = this.#services.host.place.asOf === undefined ? await this.check(call, signal) : undefined;
      if (!restoration) return undefined;
      return "stop" in restoration
        ? { type: "block", reason: restoration.stop }
        : { type: "rewrite-input", input: restoration.input };
    },
  };

  constructor(services: Services) {
    this.#services = services;
  }

  /** Whether the model has been given placeholders, or may be at any moment. */
  get isActive(): boolean {
    return !this.#services.ledger.isEmpty || modeOf(this.#services.engine.config, "shield") === "live";
  }

  /** The values that went into a call, for masking its result. */
  takeRestored(toolCallId: string): string[] {
    const values = this.#restored.get(toolCallId) ?? [];
    this.#restored.delete(toolCallId);
    return values;
  }

  /** Undefined when the call runs as it is. Until there are placeholders, only a call that holds one costs anything. */
  async check(call: ToolCall, signal?: AbortSignal): Promise<Restoration | undefined> {
    if (!takesValues(call)) return undefined;
    const { scheduler, ledger } = this.#services;
    const { isActive } = this;
    const text = stringsOf(call.input).join("\n");
    const mayOverwrite = !ledger.isEmpty || (isActive && mayHoldMask(text));
    if (!mayOverwrite && text.search(PLACEHOLDER) < 0) return undefined;
    const restoration = await scheduler.submit(placeholders, { call, isActive }, { signal });
    if (restoration && "restored" in restoration) this.#restored.set(call.toolCallId, restoration.restored);
    return restoration;
  }
}
