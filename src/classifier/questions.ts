import type { Question, Questions } from "../events/answers.ts";
import { QUESTIONS, type QuestionId } from "../policy/questions.ts";

/** The questions with these ids. `made` holds those that are written for one subject. */
export function questionsNamed(ids: readonly string[], made: Questions = {}): Questions {
  return Object.fromEntries(ids.map((id): [string, Question] => [id, made[id] ?? QUESTIONS[id as QuestionId]]));
}
