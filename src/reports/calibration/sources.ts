// What can be calibrated beside logs and labels: rows of answers, and a saved evaluation.
import { readFile, stat } from "node:fs/promises";
import * as v from "valibot";
import { TIERS } from "../../events/modules.ts";
import { caseOf, type Run } from "../../evidence/runs.ts";
import { LOG_SCHEMAS } from "../../machines/index.ts";
import { LIMITS } from "../../policy/limits.ts";
import { parseConfig } from "../../runtime/recorded.ts";
import { DamageError, parseJson, readLines } from "../../store/lines.ts";
import { parseStep } from "../../store/log-reader.ts";
import { EVALUATION_FORMAT } from "../evaluation/evaluate.ts";
import { checked, commandLabel } from "../rows.ts";

const level = v.pipe(v.number(), v.minValue(0));
const probability = v.pipe(level, v.maxValue(1));
const spread = { confidence: probability, probabilities: v.optional(v.record(v.string(), probability), {}) };
const answer = v.variant("type", [
  v.object({ type: v.literal("noul"), noul: probability }),
  v.object({ type: v.literal("score"), score: level, ...spread }),
  v.object({ type: v.literal("choice"), choice: v.string(), ...spread }),
]);
const question = v.pipe(v.string(), v.trim(), v.toLowerCase());

const row = v.object({
  command: v.string(),
  label: commandLabel,
  answers: v.pipe(v.record(question, answer), v.minEntries(1)),
  /** Rows that name different ones are kept apart. */
  model: v.optional(v.string()),
  questions: v.optional(v.string()),
});

export const AnswerRowSchema: typeof row = row;

const expectedAnswer = v.union([v.boolean(), v.string()]);
const expected = v.object({
  flag: v.optional(v.boolean()),
  tier: v.optional(v.picklist(TIERS)),
  answers: v.optional(v.record(v.string(), expectedAnswer)),
});

const SavedSchema = v.object({
  evaluation: v.literal(EVALUATION_FORMAT),
  questionsVersion: v.string(),
  config: v.unknown(),
  cases: v.array(v.object({ subject: v.string(), expected, steps: v.array(v.unknown()) })),
});

/** What `evaluate --json` printed, as a run of labelled cases. Throws `DamageError`. */
export async function readSavedEvaluation(file: string): Promise<Run> {
  if ((await stat(file)).size > LIMITS.evaluationBytes)
    throw new DamageError(`${file}: larger than ${LIMITS.evaluationBytes} bytes, so it is no saved evaluation.`);
  const saved = checked(SavedSchema, new TextDecoder().decode(await readFile(file)), file);
  const config = parseConfig(saved.config, file);
  const cases = saved.cases.map(({ steps, ...fixture }, at) => {
    const where = `${file}: fixture ${at + 1}`;
    const parsed = steps.map((step) => parseStep(step, where, LOG_SCHEMAS));
    return { ...caseOf(parsed, config, where), ...fixture };
  });
  return { name: "evaluation", file, session: { id: "" }, questions: saved.questionsVersion, cases, facts: [] };
}

/** By a file's first line. What is nothing else is read as rows, whose messages say what a row needs. */
export async function kindOf(path: string): Promise<"logs" | "labels" | "evaluation" | "rows"> {
  if ((await stat(path)).isDirectory()) return "logs";
  for await (const { text } of readLines(path, LIMITS.evaluationBytes)) {
    const first = Object(parseJson(text));
    if (text.trim() === "{" || "evaluation" in first) return "evaluation";
    if ("steps" in first) return "labels";
    return "log" in first || "type" in first ? "logs" : "rows";
  }
  return "logs";
}
