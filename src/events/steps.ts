import type { Effect } from "./effects.ts";
import type { JevEvent, OpeningEvent } from "./events.ts";
import type { Verdict } from "./verdicts.ts";

export type StateValue = string | { [region: string]: StateValue | undefined };

/** What went to the provider for a step. Machines never see it. */
export interface SentRecord {
  stateHash?: string;
  /** The redacted state of each piece. */
  states?: unknown[];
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
}

/** A closed case. */
export interface Decision<V extends Verdict = Verdict> {
  /** The `seq` of its opening event. */
  id: number;
  opening: OpeningEvent;
  steps: Step[];
  verdict: V;
}
