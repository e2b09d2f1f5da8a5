import * as v from "valibot";
import { type Answer, AnswerSchema, type Answers, type Question, type Questions } from "../events/answers.ts";
import type { Failure } from "../events/causes.ts";
import { count } from "../events/vocabulary.ts";
import { isJev } from "../policy/providers.ts";
import { sum, withOurConfidence } from "./distribution.ts";
import type { Reply } from "./provider.ts";

const tokens = v.nullish(count, 0);

const ReplySchema = v.object({
  // It is shown and logged, so it has to look like a name.
  model: v.pipe(v.string(), v.regex(/^[\x20-\x7e]{1,200}$/)),
  answers: v.record(v.string(), v.unknown()),
  usage: v.nullish(v.object({ input_tokens: tokens, output_tokens: tokens }), {}),
});

const Declined = v.object({ type: v.literal("refusal") });

// The service rounds each number to two decimals after computing it.
const ROUNDING = 0.005;
const SLACK = 0.0201;

function faultOf(answer: Answer, question: Question, bareScores: boolean): string | undefined {
  if (answer.type !== question.type) return `is not a ${question.type}`;
  if (answer.type === "noul") return undefined;

  const { probabilities } = answer;
  const options = Object.keys(question.criteria ?? {});
  if (answer.type === "score" && answer.score > options.length - 1) return "is out of range";
  if (answer.type === "score" && bareScores) return undefined;
  const values = options.map((option) =>
    Object.hasOwn(probabilities, option) ? (probabilities[option] as number) : Number.NaN,
  );
  if (Number.isNaN(sum(values)) || Object.keys(probabilities).length !== options.length)
    return "does not cover the options asked";
  if (Math.abs(sum(values) - 1) > Math.max(SLACK, ROUNDING * options.length))
    return "has probabilities that do not add up to 1";

  if (answer.type === "choice") {
    const chosen = values[options.indexOf(answer.choice)];
    if (chosen === undefined) return "chooses an option that was not offered";
    return chosen < Math.max(...values) - SLACK ? "does not choose its likeliest option" : undefined;
  }
  const mean = sum(values.map((value, level) => value * level));
  const tolerance = SLACK + (ROUNDING * options.length * (options.length - 1)) / 2;
  return Math.abs(mean - answer.score) > tolerance ? "does not follow from its probabilities" : undefined;
}

/**
 * Holds a decoded reply against the questions that were asked. One bad answer spoils the reply; extra fields are
 * dropped. `bareScores` is for a source that gives a score without its distribution.
 */
export function validateReply(body: unknown, questions: Questions, bareScores = false): Reply | Failure {
  const reply = v.safeParse(ReplySchema, body);
  if (!reply.success) {
    return { cause: "malformed", detail: `no valid ${v.getDotPath(reply.issues[0])?.split(".")[0] ?? "reply"}` };
  }
  const answers: Answers = {};
  for (const [id, question] of Object.entries(questions)) {
    const given = reply.output.answers[id];
    if (v.is(Declined, given)) return { cause: "refused", detail: `${id} was declined` };
    const answer = v.safeParse(AnswerSchema, given);
    if (!answer.success)
      return { cause: "malformed", detail: `${id} is ${given === undefined ? "missing" : "mistyped or out of range"}` };
    const fault = faultOf(answer.output, question, bareScores);
    if (fault) return { cause: "malformed", detail: `${id} ${fault}` };
    answers[id] = isJev(reply.output.model) ? answer.output : withOurConfidence(answer.output);
  }
  const { model, usage } = reply.output;
  return { answers, model, usage: { inputTokens: usage.input_tokens, outputTokens: usage.output_tokens } };
}
