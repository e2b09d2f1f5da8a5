import type { Question } from "../../events/answers.ts";

/** A question whose answer is the probability of a yes. */
export function noul(instructions: string, yes: string, no: string): Question {
  return { type: "noul", instructions, criteria: { true: yes, false: no } };
}
