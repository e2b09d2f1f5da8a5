// After a fault of our own, a live gate blocks and a live shield withholds.
import type { ToolCall } from "../host/host.ts";
import { type Config, modeOf } from "../policy/config.ts";
import { maskWordsIn } from "../workers/redact/placeholders.ts";
import { stopReason } from "./placeholders/wording.ts";

const BROKEN_GATE =
  "pi-jev stopped this call, because its gate hit an internal error. Tell the user: /jev gate off lets calls through.";
const BROKEN_SHIELD =
  "[pi-jev withheld this output, because its shield hit an internal error. The tool did run. Tell the user: /jev shield off lets output through.]";

type Guarding = { isFault: true } & (
  | { type: "block"; reason: string }
  | { type: "replace-output"; replacement: { withheld: string } }
);

/** `by` is the subscriber that failed. With none, the session could not start, and so all of them did. */
export function actionOnFault(
  by: string | undefined,
  event: { type: string; call?: ToolCall },
  config: Config,
): Guarding | undefined {
  const failed = (name: string): boolean => by === undefined || by === name;
  const isShielded = modeOf(config, "shield") === "live";
  if (event.type === "call.answered" && failed("results") && isShielded)
    return { type: "replace-output", replacement: { withheld: BROKEN_SHIELD }, isFault: true };
  if (event.type !== "call.proposed") return undefined;
  if (failed("gate") && modeOf(config, "gate") === "live") return { type: "block", reason: BROKEN_GATE, isFault: true };
  const mayHoldMask = isShielded || maskWordsIn(JSON.stringify(event.call?.input)) > 0;
  return failed("placeholders") && mayHoldMask
    ? { type: "block", reason: stopReason("failed"), isFault: true }
    : undefined;
}
