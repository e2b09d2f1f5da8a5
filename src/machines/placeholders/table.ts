// What becomes of each placeholder in a tool call.
import type { PlaceholderFacts } from "./events.ts";

export type StopReason = "never-issued" | "value-gone" | "breaks-command";
export type Handling = "restore" | "ask" | "leave" | StopReason;

/** The first row that matches decides. A value that would go anywhere but home needs the user's consent. */
// biome-ignore format: one row, one line
const ROWS: readonly { when: (facts: PlaceholderFacts) => boolean; handling: Handling }[] = [
  { when: (it) => it.issued && it.resolved && it.atHome, handling: "restore" },
  { when: (it) => it.literal, handling: "leave" },
  { when: (it) => !it.issued && it.harmless, handling: "leave" },
  { when: (it) => !it.issued, handling: "never-issued" },
  { when: (it) => !it.resolved, handling: "value-gone" },
  { when: (it) => it.breaksCommand, handling: "breaks-command" },
];

export const STOP_REASONS: readonly StopReason[] = ["never-issued", "value-gone", "breaks-command"];

export function handlingOf(facts: PlaceholderFacts): Handling {
  return ROWS.find((row) => row.when(facts))?.handling ?? "ask";
}

/** The places of the placeholders that are handled in one of these ways. */
export function handledBy(placeholders: readonly PlaceholderFacts[], ...ways: string[]): number[] {
  return placeholders.flatMap((facts, at) => (ways.includes(handlingOf(facts)) ? [at] : []));
}
