import * as v from "valibot";

/** A question in the part of System One's format that every known host accepts. */
export type Question =
  | { type: "noul"; instructions: string; criteria?: { true: string; false: string } }
  | { type: "choice"; instructions: string; criteria: Record<string, string> }
  | { type: "score"; instructions: string; criteria: string[] };

export type Questions = Record<string, Question>;

const probability = v.pipe(v.number(), v.minValue(0), v.maxValue(1));
const distribution = v.record(v.string(), probability);

const answer = v.variant("type", [
  v.object({ type: v.literal("noul"), noul: probability }),
  v.object({ type: v.literal("choice"), choice: v.string(), confidence: probability, probabilities: distribution }),
  v.object({
    type: v.literal("score"),
    score: v.pipe(v.number(), v.minValue(0)),
    confidence: probability,
    probabilities: distribution,
  }),
]);

export type Answer = v.InferOutput<typeof answer>;

/** The answers to one request, by question id. */
export type Answers = Record<string, Answer>;

export const AnswerSchema: v.GenericSchema<unknown, Answer> = answer;
