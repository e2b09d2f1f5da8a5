import type { Effect } from "./effects.ts";
import type { EventOf, JevEvent } from "./events.ts";
import type { CaseName, OpeningOf, VerdictOf } from "./vocabulary.ts";

export type StateValue = string | { [region: string]: StateValue | undefined };

/** What went to the provider for a step. Machines never see it. */
export interface SentRecord {
  stateHash?: string;
  /** The redacted state of each piece. */
  states?: unknown[];
}

/** The entry of a Pi session that an audit was playing. */
export interface Played {
  line: number;
  /** When Pi wrote it, in milliseconds since the epoch. */
  at: number;
}

/** One event and what followed from it: a line of the log. */
export interface Step {
  seq: number;
  /** Milliseconds since the epoch. */
  at: number;
  /** A machine's name, with the `seq` of its first event if it lives for one subject: `gate:12`, `router`. */
  actor: string;
  event: JevEvent;
  state: StateValue;
  effects: Effect[];
  sent?: SentRecord;
  /** Only in an audit's log, where `at` is the time of the audit. */
  played?: Played;
}

/** A closed case. */
export interface Decision<N extends CaseName = CaseName> {
  /** The `seq` of its opening event. */
  id: number;
  opening: OpeningOf<N>;
  steps: Step[];
  verdict: VerdictOf<N>;
}

export function eventOf<T extends JevEvent["type"]>({ steps }: Decision, type: T): EventOf<T> | undefined {
  return steps.map((step) => step.event).find((event): event is EventOf<T> => event.type === type);
}

/** The time in the session itself. An entry of an old session may have none. */
export function sessionTime({ at, played }: Step): number {
  return played?.at || at;
}

export function openedAt({ steps: [first] }: Pick<Decision, "steps">): number {
  return first ? sessionTime(first) : 0;
}

/** Names a case across all the runs of a session. One about a call has this name before it has an id. */
export function wordsKey({ opening, id, steps }: Pick<Decision, "opening"> & Partial<Decision>): string {
  return "toolCallId" in opening ? `${opening.type} ${opening.toolCallId}` : `${id} ${steps?.[0]?.at}`;
}

/** From the opening to the last result that was not a wait for Pi or the user. */
export function latencyMs({ steps }: Decision): number {
  const waited = steps.findIndex(({ event }) => ["user.replied", "call.reached", "call.dropped"].includes(event.type));
  return (steps.at(waited < 0 ? -1 : waited - 1)?.at ?? 0) - (steps[0]?.at ?? 0);
}
