import type { GateFinding } from "../../../machines/gate/events.ts";
import { isFirm } from "../../../machines/gate/firm.ts";
import type { GateSubject } from "../subject.ts";

const LAPSED = "You allowed this always, but a script that it runs has changed since.";

/** What the user said earlier about a call, beside the concern that the dialog names. To allow it overrides all of it. */
export function remindersOf({ row }: GateFinding, { parts, remembered }: GateSubject): string[] {
  const named = parts.find(({ rule }) => rule === row)?.reason;
  const orders = parts.filter(({ rule, reason }) => isFirm(rule) && reason !== named).map(({ reason }) => reason);
  // An order not to push must not hide that this push is forced.
  const hidden = isFirm(row) && parts.find(({ rule, outcome }) => !isFirm(rule) && outcome !== "unknown");
  return [
    ...new Set(orders),
    ...(hidden ? [`${hidden.reason} (rule ${hidden.rule})`] : []),
    ...(remembered?.hasLapsed ? [LAPSED] : []),
  ];
}
