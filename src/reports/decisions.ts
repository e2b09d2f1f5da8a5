import type { Answer } from "../events/answers.ts";
import type { Found } from "../events/events.ts";
import { type Decision, eventOf, latencyMs } from "../events/steps.ts";
import { columns, counted, shortened } from "../events/text.ts";
import type { UserReply } from "../host/host.ts";
import { isUnasked } from "../machines/heard.ts";
import { deciderOf, moduleOf } from "../modules/index.ts";
import type { Fact } from "../modules/module.ts";
import { showGrounds, showReading } from "../modules/readings.ts";
import { acts, describe, outcomeOf, remarksOn, subjectOf } from "../modules/verdicts.ts";

const SHOWN_CHARS = 72;

/** What came of a dialog. Escape, an abort and a timeout all leave a call not approved. */
export const FATES: Readonly<Record<UserReply["choice"], string>> = {
  allow: "you allowed",
  "allow-rule": "you allowed",
  deny: "you denied",
  dismissed: "not approved",
};

/** A case that says only that there is no provider. */
export function isNoise({ verdict }: Decision): boolean {
  if (!verdict.unjudged || acts(verdict)) return false;
  return isUnasked(verdict.unjudged) && !describe(verdict).tally;
}

/** One line for each decision. With `subjects`, its call stands below it, or else its reason. */
export function traceLines(decisions: readonly Decision[], subjects?: ReadonlyMap<number, string>): string[] {
  const rows = decisions.map((decision) => {
    const { verdict } = decision;
    const grounds = verdict.row === "unjudged" ? [] : [showGrounds(verdict).slice(1, -1)];
    const why = [...grounds, ...remarksOn(verdict)].join("; ");
    return [`#${decision.id}`, verdict.module, subjectOf(decision), outcomeOf(verdict), why];
  });
  const lines = columns(rows);
  return decisions.flatMap(({ id, verdict }, at) => {
    const about = subjects && (subjects.get(id) ?? moduleOf(verdict).reason?.(verdict));
    const line = lines[at] as string;
    if (!about) return line;
    const oneLine = about.replace(/\s+/g, " ").trim();
    return [line, `    ${shortened(oneLine, SHOWN_CHARS)}`];
  });
}

function showAnswer(answer: Answer): string {
  if (answer.type === "noul") return answer.noul.toFixed(2);
  const spread = Object.entries(answer.probabilities).filter(([, probability]) => probability > 0);
  const value = answer.type === "score" ? answer.score.toFixed(2) : answer.choice;
  const options = spread.map(([option, p]) => `${option}: ${p.toFixed(2)}`);
  return `${value}, confidence ${answer.confidence.toFixed(2)} (${options.join(", ")})`;
}

function showFound({ credentials, personal }: Found): string {
  return `${counted(credentials, "credential")}, ${counted(personal, "personal detail")}`;
}

function costRows(decision: Decision): Fact[] {
  const answered = eventOf(decision, "answered");
  const time: Fact = ["latency", `${latencyMs(decision)} ms`];
  if (!answered) return [time];
  const { model, source, attempts, usage, redacted } = answered;
  let from = `from the ${source} cache`;
  if (source === "provider") from = counted(attempts, "attempt");
  if (source === "shared") from = "shared with an identical call";
  return [
    ["model", `${model}, ${from}`],
    time,
    ["tokens", `${usage.inputTokens} in, ${usage.outputTokens} out`],
    ["masked", showFound(redacted)],
  ];
}

/** The row and thresholds that fired, and what it cost. */
export function factsOf(decision: Decision): Fact[] {
  const { verdict } = decision;
  const scan = eventOf(decision, "scanned");
  const detail = eventOf(decision, "failed")?.detail;
  const reason = moduleOf(verdict).reason?.(verdict);
  const facts: Fact[] = reason ? [["why", reason]] : [];
  facts.push(...(deciderOf(decision).facts?.(decision) ?? []));
  facts.push([describe(verdict).rowKind || "row", verdict.row]);
  for (const reading of verdict.readings) facts.push(["because", `${showReading(reading)} (${reading.key})`]);
  for (const remark of remarksOn(verdict)) facts.push(["note", remark]);
  if (detail) facts.push(["detail", detail]);
  if (scan) facts.push(["found", showFound(scan)]);
  return [...facts, ...costRows(decision)];
}

/** The facts of a decision, and every answer. */
export function explainLines(decision: Decision, subject?: string): string[] {
  const { id, verdict } = decision;
  const heard = eventOf(decision, "answered") ?? eventOf(decision, "weighed") ?? eventOf(decision, "failed");
  const pieces = heard?.pieces ?? [];
  const answers = pieces.flatMap((piece, index) =>
    Object.entries(piece).map(([question, answer]) => [
      pieces.length > 1 ? `${question} [${index + 1}]` : question,
      showAnswer(answer),
    ]),
  );
  return [
    `#${id} ${verdict.module} (${verdict.live ? "live" : "shadow"}) on ${subjectOf(decision)}: ${outcomeOf(verdict)}`,
    ...(subject ? subject.split("\n").map((line) => `  > ${line}`) : []),
    ...columns(factsOf(decision), "  "),
    ...(answers.length > 0 ? ["  answers", ...columns(answers, "    ")] : []),
  ];
}
