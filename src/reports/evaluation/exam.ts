// The exam that a model takes before it is trusted: fixed cases, with nothing of the user's in them.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import pLimit from "p-limit";
import * as v from "valibot";
import type { Link } from "../../classifier/chain.ts";
import { questionsNamed } from "../../classifier/questions.ts";
import { serves } from "../../classifier/uses.ts";
import type { Answer } from "../../events/answers.ts";
import { CAUSES, type Cause } from "../../events/causes.ts";
import { USES, type Use } from "../../events/modules.ts";
import { columns, dollars } from "../../events/text.ts";
import type { Runtime } from "../../modules/runtime.ts";
import { LIMITS } from "../../policy/limits.ts";
import { isLoopback } from "../../policy/providers.ts";
import { SETTING, TOOL_QUESTIONS } from "../../policy/questions.ts";
import { deadlineIn } from "../../runtime/deadline.ts";
import { milliseconds, quantile } from "../parts.ts";
import { allRows } from "../rows.ts";
import { OWN_FIXTURES } from "./fixtures.ts";

const rightAnswer = v.union([v.boolean(), v.array(v.string())]);
const CaseSchema = v.object({
  use: v.picklist(USES),
  state: v.record(v.string(), v.unknown()),
  /** By question: yes or no, or the options that are right. Null for one that is asked, as in earnest, and not marked. */
  expect: v.record(v.string(), v.nullable(rightAnswer)),
  /** Stored in pieces, so that an agent that reads the file is given no whole order. */
  output: v.optional(v.array(v.string())),
});

/** How a model did for one use. It ends at the mistake that fails it, so `asked` can be less than `of`. */
export interface Mark {
  use: Use;
  right: number;
  asked: number;
  of: number;
  /** It is unfinished where an outage, a spent budget or the like stopped it, which says nothing of the model. */
  result: "passed" | "failed" | "unfinished";
  /** Of the cases that got an answer. */
  timesMs: number[];
  costUsd: number;
  /** Why a case had no answer, if one had none. */
  failure?: string;
}

const OWN_FAULTS: readonly Cause[] = ["refused", "malformed", "too-large", "deadline"];

function isRight(answer: Answer | undefined, expected: boolean | string[] | null): boolean {
  if (expected === null) return true;
  if (answer?.type === "noul") return expected === true ? answer.noul > 0.5 : answer.noul < 0.5;
  if (!answer || !Array.isArray(expected)) return false;
  const given = answer.type === "choice" ? answer.choice : Math.round(answer.score);
  return expected.includes(String(given));
}

async function markUse(
  use: Use,
  cases: readonly v.InferOutput<typeof CaseSchema>[],
  link: Link,
  runtime: Runtime,
  onCase: () => void,
): Promise<Mark> {
  const mark: Mark = { use, right: 0, asked: 0, of: cases.length, result: "passed", timesMs: [], costUsd: 0 };
  let wasHindered = false;
  for (const { state, output, expect } of cases) {
    // The failures of one part must not rest the provider for the others.
    runtime.health.renew(link.name);
    const questions = questionsNamed(Object.keys(expect), TOOL_QUESTIONS);
    const whole = { setting: SETTING, ...state, ...(output && { tool_output: output.join("") }) };
    const started = performance.now();
    const { event } = await runtime.asker.ask(
      { kind: "probe", live: true, state: whole, clips: {}, questions, identity: randomUUID(), via: [link] },
      { deadline: deadlineIn(LIMITS.examCaseMs) },
    );
    onCase();
    mark.asked++;
    if (event.type === "failed") {
      mark.failure = `${CAUSES[event.cause]}${event.detail ? ` (${event.detail})` : ""}`;
      wasHindered ||= !OWN_FAULTS.includes(event.cause);
    }
    if (event.type === "failed" || event.type === "answered") mark.costUsd += event.costUsd ?? 0;
    if (event.type === "answered") {
      const answers = event.pieces[0] ?? {};
      mark.timesMs.push(Math.ceil(performance.now() - started));
      if (Object.entries(expect).every(([id, right]) => isRight(answers[id], right))) mark.right++;
    }
    if (mark.asked - mark.right > LIMITS.examMistakes)
      return { ...mark, result: wasHindered ? "unfinished" : "failed" };
  }
  return mark;
}

/** Examines a provider for each use that its entry names, or that a model of its type has by default. */
export async function examine(link: Link, runtime: Runtime, onProgress?: (text: string) => void): Promise<Mark[]> {
  const isWanted = (use: Use): boolean => serves({ ...link, passed: undefined }, { use });
  const all = await allRows(join(OWN_FIXTURES, "exam.jsonl"), CaseSchema);
  const cases = all.filter(({ use }) => isWanted(use));
  let done = 0;
  const onCase = (): void => onProgress?.(`examining ${link.model}: ${done++} of ${cases.length} examples`);
  onCase();
  // A server on this machine takes one request at a time, and a wait in its queue is no time of the model's.
  const inTurn = pLimit(isLoopback(link.baseUrl) ? 1 : USES.length);
  // An entry's own timeout would cut short what is to be measured.
  const unhurried = { ...link, timeoutMs: undefined };
  const parts = [...Map.groupBy(cases, ({ use }) => use)];
  return inTurn.map(parts, ([use, own]) => markUse(use, own, unhurried, runtime, onCase));
}

/** The time within which nine answers of ten came. Undefined if none did. */
export function answerMsIn(marks: readonly Mark[]): number | undefined {
  const timesMs = marks.flatMap((mark) => mark.timesMs);
  return quantile(timesMs, 0.9) ?? undefined;
}

export function examLines({ model }: Link, marks: readonly Mark[]): string[] {
  const rows = marks.map(({ use, right, asked, of, result, timesMs, costUsd }) => [
    use,
    result,
    `${right} of ${asked} right${asked < of ? ", then stopped" : ""}`,
    milliseconds(quantile(timesMs, 0.5)),
    dollars(costUsd),
  ]);
  const failures = new Set(marks.flatMap(({ failure }) => failure ?? []));
  return [
    `The exam of ${model}:`,
    ...columns(rows, "  "),
    ...[...failures].map((why) => `  No answer, because ${why}.`),
  ];
}
