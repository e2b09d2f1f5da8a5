// What `jev_ask` refuses before anything is sent.
import * as v from "valibot";
import type { Question, Questions } from "../events/answers.ts";
import { isRecord } from "../policy/layers.ts";
import { LIMITS } from "../policy/limits.ts";
import type { State } from "../workers/batch.ts";
import { Refusal } from "./job.ts";

const ID = /^[A-Za-z0-9][\w.-]{0,99}$/;
const PATH = /^[A-Za-z_][\w-]*(?:\.[\w-]+|\[\d+\])*$/;
const MOST_LEVELS = 10;
/** The service takes 64 levels, of which the request's own wrapping uses a few. */
const MOST_DEPTH = 60;

const Text = v.pipe(v.string(), v.regex(/\S/));
const YesOrNo = v.strictObject({ true: Text, false: Text });
const Levels = v.pipe(v.array(Text), v.minLength(2), v.maxLength(MOST_LEVELS));
const Options = v.pipe(v.array(v.array(Text)), v.minLength(2), v.maxLength(LIMITS.choiceOptions));

function questionOf(id: string, given: unknown): Question {
  const fault = (what: string): Refusal => new Refusal(`question ${JSON.stringify(id.slice(0, 100))} ${what}.`);
  if (!ID.test(id)) throw fault("needs an id of up to 100 letters, digits, dots, dashes and underscores");
  if (!isRecord(given)) throw fault("must be an object with type and instructions");
  const { type, instructions, criteria, ...rest } = given;
  if (type !== "noul" && type !== "choice" && type !== "score")
    throw fault('needs a type: "noul" (yes or no), "choice" or "score"');
  if (!v.is(Text, instructions)) throw fault("needs instructions: the question, as text");
  const [stray] = Object.keys(rest);
  if (stray) throw fault(`has the unknown field ${JSON.stringify(stray)}. It takes type, instructions and criteria`);

  if (type === "noul") {
    if (criteria === undefined || criteria === null) return { type, instructions };
    if (v.is(YesOrNo, criteria)) return { type, instructions, criteria };
    throw fault('needs criteria of {"true": text, "false": text}, or none');
  }
  if (type === "score") {
    if (v.is(Levels, criteria)) return { type, instructions, criteria };
    throw fault(`needs criteria: a list of 2 to ${MOST_LEVELS} texts, lowest level first`);
  }
  const named = isRecord(criteria) ? Object.entries(criteria) : [];
  const options = named.map(([name, meaning]) => [name, meaning ?? name]);
  if (v.is(Options, options)) return { type, instructions, criteria: Object.fromEntries(options) };
  throw fault(`needs criteria: an object of 2 to ${LIMITS.choiceOptions} option names, each with its meaning`);
}

export function questionsOf(given: unknown): Questions {
  const entries = isRecord(given) ? Object.entries(given) : [];
  if (entries.length === 0) throw new Refusal("questions must be an object with at least one question, by id.");
  if (entries.length > LIMITS.toolQuestions)
    throw new Refusal(`there are ${entries.length} questions, and the most is ${LIMITS.toolQuestions}.`);
  const questions = Object.fromEntries(entries.map(([id, question]) => [id, questionOf(id, question)]));
  if (JSON.stringify(questions).length > LIMITS.toolQuestionChars)
    throw new Refusal(`the questions are over ${LIMITS.toolQuestionChars} characters.`);
  return questions;
}

function checkValue(value: unknown, path: string, depth: number): void {
  if (depth > MOST_DEPTH) throw new Refusal(`state nests more than ${MOST_DEPTH} levels deep.`);
  if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return;
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  const what = typeof value === "number" || value === undefined ? value : `a ${kind}`;
  if (kind !== "Object" && kind !== "Array") throw new Refusal(`${path} is ${what}, which JSON would drop or change.`);
  const entries = Array.isArray(value) ? value.entries() : Object.entries(value as object);
  for (const [name, item] of entries) checkValue(item, `${path}.${name}`, depth + 1);
}

/** A state is an object, so that questions can name its parts. A text becomes `text`, and a list `items`. */
export function stateOf(given: unknown, mostChars: number): State {
  if (given === undefined || given === null || given === "") return {};
  checkValue(given, "state", 0);
  const size = typeof given === "string" ? given.length : JSON.stringify(given).length;
  const [has, most] = [size, mostChars].map((chars) => chars.toLocaleString("en"));
  if (size > mostChars) throw new Refusal(`state has ${has} characters, and the most is ${most}.`, "too-large");
  if (Array.isArray(given)) return given.length > 0 ? { items: given } : {};
  return isRecord(given) ? given : { text: given };
}

function has(state: unknown, path: string): boolean {
  let value = state;
  for (const name of path.match(/[\w-]+/g) ?? []) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, name)) return false;
    value = (value as State)[name];
  }
  return true;
}

/**
 * A model answers a question about a part that is not there as readily as any other. Backticks also quote code, so a
 * name passes if `isQuoted` says that it is that.
 */
export function checkPaths(questions: Questions, state: State, isQuoted: (name: string) => boolean): void {
  for (const [id, { instructions, criteria = {} }] of Object.entries(questions)) {
    for (const [, name = ""] of [instructions, ...Object.values(criteria)].join("\n").matchAll(/`([^`\n]{1,200})`/g)) {
      if (!PATH.test(name) || Object.hasOwn(state, name) || has(state, name)) continue;
      const [root = ""] = name.split(/[.[]/);
      if (!Object.hasOwn(state, root) && isQuoted(name)) continue;
      const parts = Object.entries(state).flatMap(([key, value]) =>
        isRecord(value) ? Object.keys(value).map((inner) => `${key}.${inner}`) : [key],
      );
      throw new Refusal(
        `question "${id}" names \`${name}\`, which the state lacks. It has: ${parts.slice(0, LIMITS.toolListed).join(", ")}. Put code in double quotes.`,
      );
    }
  }
}
