// Which calls may hold a mask, and so go to the placeholders' machine.
import { accessOf, isOwnTool, isWrapper } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { modeOf } from "../../policy/config.ts";
import { mayHoldMask, PLACEHOLDER } from "../../workers/redact/placeholders.ts";
import { stringsOf } from "../../workers/strings.ts";
import type { Services } from "../services.ts";

/** Whether the model has been given placeholders, or may be at any moment. */
export function masksAreInUse({ ledger, engine }: Services): boolean {
  return !ledger.isEmpty || modeOf(engine.config, "shield") === "live";
}

/** Until there are placeholders, only a call that holds one costs anything. */
export function mayTakeValues(call: ToolCall, services: Services): boolean {
  // The calls inside a wrapper come here themselves, and these other tools change nothing and send nothing unredacted.
  if (accessOf(call) === "read" || isOwnTool(call) || isWrapper(call)) return false;
  // Today's files hold none of the values of a recorded session.
  if (services.host.place.asOf !== undefined) return false;
  if (!services.ledger.isEmpty) return true;
  const text = stringsOf(call.input).join("\n");
  return text.search(PLACEHOLDER) >= 0 || (masksAreInUse(services) && mayHoldMask(text));
}
