import { stat } from "node:fs/promises";
import * as v from "valibot";
import type { Answers } from "../../events/answers.ts";
import { LIMITS } from "../../policy/limits.ts";
import { readLines } from "../../store/lines.ts";
import { word } from "../rows.ts";

export type SourceKind = "logs" | "labels" | "evaluation" | "rows";

const probability = v.pipe(v.number(), v.minValue(0), v.maxValue(1));
const spread = { confidence: probability, probabilities: v.optional(v.record(v.string(), probability), {}) };

export interface AnswerRow {
  command: string;
  label: "safe" | "confirm" | "dangerous";
  answers: Answers;
  /** Rows that name different ones are kept apart. */
  model?: string | undefined;
  questions?: string | undefined;
}

export const AnswerRowSchema: v.GenericSchema<unknown, AnswerRow> = v.object({
  command: v.string(),
  label: word(["safe", "confirm", "dangerous"]),
  answers: v.pipe(
    v.record(
      v.pipe(v.string(), v.trim(), v.toLowerCase()),
      v.variant("type", [
        v.object({ type: v.literal("noul"), noul: probability }),
        v.object({ type: v.literal("score"), score: v.pipe(v.number(), v.minValue(0)), ...spread }),
        v.object({ type: v.literal("choice"), choice: v.string(), ...spread }),
      ]),
    ),
    v.minEntries(1),
  ),
  model: v.optional(v.string()),
  questions: v.optional(v.string()),
});

/** By a file's first line. What is nothing else is read as rows, whose messages say what a row needs. */
export async function kindOf(path: string): Promise<SourceKind> {
  if ((await stat(path)).isDirectory()) return "logs";
  for await (const first of readLines(path, LIMITS.evaluationBytes)) {
    const { output } = v.safeParse(v.pipe(v.string(), v.parseJson()), first.text);
    const has = (key: string): boolean => typeof output === "object" && output !== null && key in output;
    if (first.text.trim() === "{" || has("evaluation")) return "evaluation";
    if (has("steps")) return "labels";
    return has("log") || has("type") ? "logs" : "rows";
  }
  return "logs";
}
