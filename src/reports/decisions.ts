import type { Answer } from "../events/answers.ts";
import { CAUSES } from "../events/causes.ts";
import type { EventOf, Found, JevEvent } from "../events/events.ts";
import type { Decision } from "../events/steps.ts";
import type { Verdict } from "../events/verdicts.ts";
import { showGrounds, showReading } from "../modules/readings.ts";
import { columns, counted } from "../events/text.ts";

/** The outcomes that leave a subject alone. */
export const QUIET: ReadonlySet<string> = new Set(["allow", "pass", "keep", "none"]);
const CHOICES = {
  allow: "you allowed it",
  "allow-rule": "you allowed the rule",
  deny: "you denied it",
  dismissed: "not approved",
  "no-ui": "nobody to ask",
};

export function eventOf<T extends JevEvent["type"]>({ steps }: Decision, type: T): EventOf<T> | undefined {
  return steps.map((step) => step.event).find((event): event is EventOf<T> => event.type === type);
}

/** From the opening to the last result that was not a wait for Pi or the user. */
export function latencyMs({ steps }: Decision): number {
  const waited = steps.findIndex(({ event }) => ["user.replied", "call.reached", "call.dropped"].includes(event.type));
  return (steps.at(waited < 0 ? -1 : waited - 1)?.at ?? 0) - (steps[0]?.at ?? 0);
}

/** A case that had no answer and led to nothing is called unjudged, never allowed or passed. */
export function outcomeOf(verdict: Verdict): string {
  if (verdict.unjudged && QUIET.has(verdict.outcome)) return "unjudged";
  const outcome = verdict.module === "router" && verdict.model ? `route to ${verdict.model}` : verdict.outcome;
  return verdict.live || QUIET.has(verdict.outcome) ? outcome : `would ${outcome}`;
}

function remarksOn(verdict: Verdict): string[] {
  return [
    verdict.unjudged && `no answer: ${CAUSES[verdict.unjudged]}`,
    verdict.module === "gate" && verdict.choice && CHOICES[verdict.choice],
    "stubs" in verdict && verdict.stubs > 0 && counted(verdict.stubs, "old output"),
    "spared" in verdict && verdict.spared > 0 && `${verdict.spared} spared`,
    verdict.module === "prune" && verdict.savedChars > 0 && `${counted(verdict.savedChars, "character")} fewer`,
    verdict.module === "prune" && verdict.advice && `advice for ${verdict.advice}`,
    verdict.module === "router" && verdict.thinking && `thinking ${verdict.thinking}`,
    verdict.module === "router" && verdict.readOnly && "read-only tools",
    verdict.module === "router" && verdict.clarify && "nudge to ask",
    verdict.module === "router" && verdict.skill && `skill ${verdict.skill}`,
  ].filter((remark) => typeof remark === "string");
}

function subjectOf({ opening }: Decision): string {
  if ("tool" in opening) return opening.tool;
  return { "prompt.seen": "prompt", "turn.ended": "turn", "run.settling": "finish", "request.due": "context" }[
    opening.type
  ];
}

/** One line for each decision. */
export function traceLines(decisions: readonly Decision[]): string[] {
  return columns(
    decisions.map((decision) => {
      const { verdict } = decision;
      const grounds = verdict.row === "unjudged" ? [] : [showGrounds(verdict).slice(1, -1)];
      return [
        `#${decision.id}`,
        verdict.module,
        subjectOf(decision),
        outcomeOf(verdict),
        [...grounds, ...remarksOn(verdict)].join("; "),
      ];
    }),
  );
}

function showAnswer(answer: Answer): string {
  if (answer.type === "noul") return answer.noul.toFixed(2);
  const spread = Object.entries(answer.probabilities).filter(([, probability]) => probability > 0);
  const value = answer.type === "score" ? answer.score.toFixed(2) : answer.choice;
  return `${value}, confidence ${answer.confidence.toFixed(2)} (${spread.map(([option, p]) => `${option}: ${p.toFixed(2)}`).join(", ")})`;
}

export type Fact = [name: string, value: string];

function showFound({ credentials, personal }: Found): string {
  return `${counted(credentials, "credential")}, ${counted(personal, "personal detail")}`;
}

function costRows(decision: Decision): Fact[] {
  const answered = eventOf(decision, "answered");
  const time: Fact = ["latency", `${latencyMs(decision)} ms`];
  if (!answered) return [time];
  const { model, source, attempts, usage, redacted } = answered;
  const from =
    source === "provider"
      ? counted(attempts, "attempt")
      : source === "shared"
        ? "shared with an identical call"
        : `from the ${source} cache`;
  return [
    ["model", `${model}, ${from}`],
    time,
    ["tokens", `${usage.inputTokens} in, ${usage.outputTokens} out`],
    ["redacted", showFound(redacted)],
  ];
}

/** The row and thresholds that fired, and what it cost. */
export function factsOf(decision: Decision): Fact[] {
  const { verdict } = decision;
  const [scan, failure] = [eventOf(decision, "scanned"), eventOf(decision, "failed")];
  const facts: Fact[] = [
    [verdict.module === "gate" && verdict.by === "local" ? "local rule" : "row", verdict.row],
    ...verdict.readings.map((reading): Fact => ["because", `${showReading(reading)} (${reading.key})`]),
    ...remarksOn(verdict).map((remark): Fact => ["note", remark]),
  ];
  if (failure?.detail) facts.push(["detail", failure.detail]);
  if (scan) facts.push(["found", showFound(scan)]);
  return [...facts, ...costRows(decision)];
}

/** The facts of a decision, and every answer. */
export function explainLines(decision: Decision): string[] {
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
    ...columns(factsOf(decision), "  "),
    ...(answers.length > 0 ? ["  answers", ...columns(answers, "    ")] : []),
  ];
}
