import { type Action, actionOf, type SessionEvent } from "../src/modules/stream.ts";
import type { Session } from "./session.ts";

/** Publishes an event, and changes Pi's active tools if a module asks for that. */
export async function publishAndSetTools(event: SessionEvent, { pi, runtime }: Session): Promise<Action[]> {
  const actions = await runtime.stream.publish(event);
  const narrowing = actionOf(actions, "narrow-tools");
  if (narrowing) pi.appendEntry(narrowing.record.customType, narrowing.record.data);
  const change = narrowing ?? actionOf(actions, "restore-tools");
  if (change) pi.setActiveTools(change.tools);
  return actions;
}
