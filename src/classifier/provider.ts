import type { Answers, Questions } from "../events/answers.ts";
import type { Cause } from "../events/causes.ts";
import type { Usage } from "../events/events.ts";

export interface Request {
  /** Already redacted and serialised. */
  body: string;
  /** What the answers are validated against. */
  questions: Questions;
  signal: AbortSignal;
  /** On the `performance.now()` clock. A retry that could not start by then is not waited for. */
  deadline: number;
}

export interface Reply {
  answers: Answers;
  model: string;
  usage: Usage;
}

export interface Failure {
  cause: Cause;
  /** Our own words only. */
  detail?: string;
}

/** A failure travels as a value, and never holds the key or the provider's text. */
export type Outcome = (Reply | Failure) & { attempts: number };

export function isFailure<T extends object>(outcome: T | Failure): outcome is Failure {
  return "cause" in outcome;
}
