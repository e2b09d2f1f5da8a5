import { type Cause, type Failure, whyNot } from "../events/causes.ts";

/** A fault in the call itself, found before anything was sent. The message says how to mend it. */
export class Refusal extends Error {
  readonly because: Cause | undefined;

  constructor(message: string, because?: Cause) {
    super(message);
    this.because = because;
  }
}

/** An answer was needed and none came. */
export class Unanswered extends Error {
  readonly because: Cause;

  constructor(failure: Failure, more = "") {
    super(`${whyNot(failure)}.${more && ` ${more}`}`);
    this.because = failure.cause;
  }
}
