import { readFile, stat } from "node:fs/promises";
import * as v from "valibot";
import { TIERS } from "../../events/modules.ts";
import type { Run } from "../../evidence/runs.ts";
import type { Example } from "../../evidence/truth.ts";
import { LOG_SCHEMAS } from "../../machines/index.ts";
import { LIMITS } from "../../policy/limits.ts";
import { Cases, parseConfig } from "../../runtime/recorded.ts";
import { DamageError } from "../../store/lines.ts";
import { parseStep } from "../../store/log-reader.ts";
import { checked } from "../rows.ts";
import { EVALUATION_FORMAT } from "./evaluate.ts";

const expected = v.object({
  flag: v.optional(v.boolean()),
  tier: v.optional(v.picklist(TIERS)),
  answers: v.optional(v.record(v.string(), v.union([v.boolean(), v.string()]))),
});

const SavedSchema = v.object({
  evaluation: v.literal(EVALUATION_FORMAT),
  questionsVersion: v.string(),
  config: v.unknown(),
  cases: v.array(v.object({ subject: v.string(), expected, steps: v.array(v.unknown()) })),
});

/** What `evaluate --json` printed, as a run of labelled cases. Throws `DamageError`. */
export async function readSavedEvaluation(file: string): Promise<Omit<Run, "cases"> & { cases: Example[] }> {
  if ((await stat(file)).size > LIMITS.evaluationBytes)
    throw new DamageError(`${file}: larger than ${LIMITS.evaluationBytes} bytes, so it is no saved evaluation.`);
  const saved = checked(SavedSchema, new TextDecoder().decode(await readFile(file)), file);
  const config = parseConfig(saved.config, file);
  const cases = saved.cases.map(({ steps, ...fixture }, at) => {
    const where = `${file}: fixture ${at + 1}`;
    const gathered = new Cases(config, () => where);
    const decision = steps.map((step) => gathered.add(parseStep(step, where, LOG_SCHEMAS))).at(-1);
    if (!decision) throw new DamageError(`${where} has no verdict.`);
    return { ...decision, ...fixture, labels: [] };
  });
  return { name: "evaluation", file, session: { id: "" }, questions: saved.questionsVersion, cases, facts: [] };
}
