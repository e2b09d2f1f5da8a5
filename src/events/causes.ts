import * as v from "valibot";

/** Each cause as a clause that can follow "because". */
export const CAUSES = {
  "no-provider": "no provider is set up for it",
  residency: "residency keeps this repository's data on this machine",
  "classifier-off": "the classifier is switched off",
  outage: "the provider failed",
  deadline: "the provider did not answer in time",
  busy: "pi-jev had too much to ask at once",
  malformed: "the provider's answer was not valid",
  "bad-key": "the provider rejected the key",
  "no-credit": "the provider account has no credit",
  "key-spent": "the key has reached its spending limit",
  "bad-model": "the provider does not know the model",
  "bad-question": "the provider rejected a question",
  paused: "the provider is paused after repeated failures",
  budget: "the session's budget is spent",
  refused: "the provider refused this input",
  "too-large": "the input is too large to judge whole",
  worker: "local processing failed",
  slow: "it was too much to scan in time",
  storage: "a file could not be written",
  aborted: "it was aborted",
  internal: "pi-jev hit an internal error",
} as const;

/** Why an effect has no answer. */
export type Cause = keyof typeof CAUSES;

/** A failure travels as a value. */
export interface Failure {
  cause: Cause;
  /** Our own words only. */
  detail?: string;
}

/** As a clause that can follow "because". */
export function whyNot({ cause, detail }: Failure): string {
  return detail ? `${CAUSES[cause]} (${detail})` : CAUSES[cause];
}

export function isFailure<T extends object>(outcome: T | Failure): outcome is Failure {
  return "cause" in outcome;
}

export const CauseSchema: v.GenericSchema<unknown, Cause> = v.picklist(Object.keys(CAUSES) as Cause[]);
