// How all the questions of one decision are put to a chat model, and how its one JSON object is read as answers.
import type { Answer, Answers, Question, Questions } from "../events/answers.ts";
import type { Failure } from "../events/causes.ts";
import { isRecord } from "../policy/layers.ts";
import { JSON_INSTRUCTIONS } from "../policy/questions.ts";
import { parseJson } from "../store/lines.ts";
import { answerFrom, sum } from "./distribution.ts";
import type { Body } from "./provider.ts";

/** How far the stated probabilities of one question's options may be from adding up to 1. */
const SLACK = 0.11;
/** An object at the very start, perhaps in a code fence. Remarks may follow it, but no second object. */
const OBJECT = /^(?:```(?:json)?\s*)?(\{.*\})[^{}]*$/is;

function linesOf(id: string, question: Question): string[] {
  const name = JSON.stringify(id);
  if (question.type === "noul") {
    const { true: yes, false: no } = question.criteria ?? {};
    return [`${name} (probability of yes): ${question.instructions}`, ...(yes ? [`Yes: ${yes}`, `No: ${no}`] : [])];
  }
  const options = Object.entries(question.criteria).map(([option, meaning]) => `${JSON.stringify(option)}: ${meaning}`);
  return [`${name} (options): ${question.instructions}`, ...options];
}

/** The state goes apart from the instructions, and nothing in it comes last. */
export function jsonPromptFor({ state, questions }: Omit<Body, "model">): { system: string; user: string } {
  const asked = Object.entries(questions).map(([id, question]) => linesOf(id, question).join("\n"));
  const keys = Object.keys(questions).map((id) => JSON.stringify(id));
  return {
    system: [JSON_INSTRUCTIONS, ...asked].join("\n\n"),
    user: `State:\n${JSON.stringify(state)}\n\nThat was the state. Reply with the JSON object for ${keys.join(", ")}.`,
  };
}

const isProbability = (value: unknown): value is number => typeof value === "number" && value >= 0 && value <= 1;

function answerOf(question: Question, given: unknown): Answer | undefined {
  if (question.type === "noul") return isProbability(given) ? { type: "noul", noul: given } : undefined;
  const options = Object.keys(question.criteria);
  const stated = typeof given === "string" || Number.isInteger(given) ? { [String(given)]: 1 } : given;
  if (!isRecord(stated)) return undefined;
  const entries = Object.entries(stated);
  if (!entries.every(([option, weight]) => options.includes(option) && isProbability(weight))) return undefined;
  const weights = options.map((option) => (Object.hasOwn(stated, option) ? (stated[option] as number) : 0));
  return Math.abs(sum(weights) - 1) <= SLACK ? answerFrom(question, weights) : undefined;
}

/** One missing or bad answer spoils the reply. */
export function readJsonReply(text: string, questions: Questions): { answers: Answers } | Failure {
  const reply = parseJson(OBJECT.exec(text.trim())?.[1] ?? "");
  // Hostile input can talk a model into prose, and that must neither pass quietly nor pause the provider.
  if (!isRecord(reply)) return { cause: "refused", detail: "it did not reply with the answers" };
  const answers: Answers = {};
  for (const [id, question] of Object.entries(questions)) {
    const answer = Object.hasOwn(reply, id) ? answerOf(question, reply[id]) : undefined;
    if (!answer) return { cause: "malformed", detail: `${id} is missing, mistyped or out of range` };
    answers[id] = answer;
  }
  return { answers };
}
