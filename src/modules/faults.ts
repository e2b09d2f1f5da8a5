// After a fault of our own, a live gate blocks and a live shield withholds.
import type { ToolCall } from "../host/host.ts";
import { type Config, modeOf } from "../policy/config.ts";
import { maskWordsIn } from "../workers/redact/placeholders.ts";
import { type NonToolText, unmaskable } from "./non-tool-text.ts";
import { stopReason } from "./placeholders/wording.ts";
import type { Action } from "./stream.ts";

const BROKEN_GATE =
  "pi-jev stopped this call, because its gate hit an internal error. Tell the user: /jev off gate lets calls through.";
const BROKEN_SHIELD =
  "[pi-jev withheld this output, because its shield hit an internal error. The tool did run. Tell the user: /jev off shield lets output through.]";

/** `by` is the module that failed. With none, the fault was elsewhere, and no module may have seen the call. */
export function blockOnFault(by: string | undefined, call: ToolCall, config: Config): Action | undefined {
  const failed = (name: string): boolean => by === undefined || by === name;
  if (failed("gate") && modeOf(config, "gate") === "live") return { type: "block", reason: BROKEN_GATE, isFault: true };
  const mayHoldMask = modeOf(config, "shield") === "live" || maskWordsIn(JSON.stringify(call.input)) > 0;
  return failed("placeholders") && mayHoldMask
    ? { type: "block", reason: stopReason("failed"), isFault: true }
    : undefined;
}

export function withholdOnFault(config: Config): Action | undefined {
  if (modeOf(config, "shield") !== "live") return undefined;
  return { type: "replace-output", replacement: { withheld: BROKEN_SHIELD }, isFault: true };
}

export function withholdTextsOnFault(items: readonly NonToolText[], config: Config): Action | undefined {
  if (modeOf(config, "shield") !== "live" || items.length === 0) return undefined;
  const texts = items.map((item) => item.texts.map(() => unmaskable("internal")));
  return { type: "replace-texts", texts, isFault: true };
}
