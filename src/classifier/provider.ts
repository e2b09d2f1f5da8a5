import type { Answers, Questions } from "../events/answers.ts";
import type { Failure } from "../events/causes.ts";
import type { Usage } from "../events/events.ts";

export interface Request {
  /** Already redacted and serialised. */
  body: string;
  /** What the answers are validated against. */
  questions: Questions;
  signal: AbortSignal;
  /** On the `performance.now()` clock. A retry that could not start by then is not waited for. */
  deadline: number;
  /** Is given the number of each try, from 1. */
  onAttempt(count: number): void;
}

export interface Reply {
  answers: Answers;
  model: string;
  usage: Usage;
  /** Where the provider itself says what it charged. */
  costUsd?: number;
}

/** A request's body, decoded again for a provider that takes another format. */
export interface Body {
  model: string;
  state: Record<string, unknown>;
  questions: Questions;
}

/** A failure never holds the key or the provider's text. It has `paid` if the provider replied, and charged for that. */
export type Outcome = Reply | (Failure & { paid?: Omit<Reply, "answers"> });
