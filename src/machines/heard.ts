import type { Answers } from "../events/answers.ts";
import type { Cause } from "../events/causes.ts";
import type { JevEvent } from "../events/events.ts";
import type { Configured } from "./machine.ts";

/** What came of a `classify` effect. With a cause, the pieces are incomplete and prove nothing safe. */
export interface Heard {
  pieces: Answers[];
  cause?: Cause;
}

/** The validator checks answers too, but a machine must not depend on that to stay safe. */
export function heard(event: JevEvent | Configured, asked: readonly string[]): Heard {
  if (event.type === "failed") return { pieces: event.pieces ?? [], cause: event.cause };
  const pieces = event.type === "answered" ? event.pieces : [];
  const complete = pieces.length > 0 && pieces.every((answers) => asked.every((id) => id in answers));
  return complete ? { pieces } : { pieces: [], cause: "malformed" };
}

/** Nobody was there to ask, by the user's own choice. That is no failure. */
export function isUnasked(cause: Cause): boolean {
  return cause === "no-provider" || cause === "residency" || cause === "classifier-off";
}

/** This one input could not be judged. Hostile input can bring that about, so it never passes quietly. */
export function isRefusal(cause: Cause): boolean {
  return cause === "refused" || cause === "too-large";
}
