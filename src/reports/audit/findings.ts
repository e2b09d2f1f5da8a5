import type { Decision } from "../../events/steps.ts";
import { eventOf } from "../../events/steps.ts";
import { commandOf, writtenPathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { isUnasked } from "../../machines/heard.ts";
import { isInjection } from "../../machines/shield/table.ts";
import { doubtsDone, isLoop } from "../../machines/watchdog/table.ts";
import { gate } from "../../modules/gate/module.ts";
import { reasonOf, stoppedPart } from "../../modules/gate/reasons.ts";
import { isFrom } from "../../modules/module.ts";
import { router } from "../../modules/router/module.ts";
import { shield } from "../../modules/shield/module.ts";
import { watchdog } from "../../modules/watchdog/module.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Place } from "../../shell/analysis.ts";
import type { Excerpts } from "../excerpts.ts";
import type { AuditReport, Spot } from "./report.ts";

/** Where the cases that are under way came from. */
export interface Sources {
  calls: Map<string, { call: ToolCall; line: number; resultLine?: number }>;
  turn: { line: number; reply: string; calls: readonly ToolCall[] } | undefined;
}

/** The text of each finding, to be shown once every session has given away its secrets. */
export type Subjects = Map<{ subject: string }, Subject>;
type Subject = string | ((excerpts: Excerpts, maxChars: number) => Promise<string>);

/** A command is shown from the part that was stopped, unless that is within this many characters of its start. */
const WHOLE_COMMAND_CHARS = 60;
const LISTED_FOR_EACH_RULE = 3;

export function describeCall(call: ToolCall): string {
  return `${call.tool} ${commandOf(call) ?? writtenPathOf(call) ?? ""}`;
}

function describeStop(call: ToolCall, rule: string, place: Place): Subject {
  const command = commandOf(call) ?? "";
  const partOf = (masked: string): string | undefined => {
    const part = stoppedPart(masked, rule, place);
    return part && !masked.slice(0, WHOLE_COMMAND_CHARS).includes(part) ? `${call.tool} … ${part}` : undefined;
  };
  return async (excerpts, maxChars) =>
    (command.length > WHOLE_COMMAND_CHARS && (await excerpts.showPart(command, partOf, maxChars))) ||
    excerpts.show([describeCall(call)], maxChars);
}

/** Turns the decisions of one session into the counts and findings of the report. */
export class Findings {
  readonly sources: Sources = { calls: new Map(), turn: undefined };
  readonly #report: AuditReport;
  readonly #session: Omit<Spot, "line">;
  readonly #place: Place;
  readonly #subjects: Subjects;

  constructor(report: AuditReport, subjects: Subjects, session: Omit<Spot, "line">, place: Place) {
    this.#report = report;
    this.#subjects = subjects;
    this.#session = session;
    this.#place = place;
  }

  noteDecision(decision: Decision): void {
    const { verdict, opening } = decision;
    const { classifier, router: tiers } = this.#report;
    const source = "toolCallId" in opening ? this.sources.calls.get(opening.toolCallId) : undefined;
    if (isFrom(gate, decision) && source) this.#noteGate(decision, source.call, source.line);
    if (isFrom(shield, decision) && source) this.#noteShield(decision, source.call, source.resultLine ?? source.line);
    if (isFrom(watchdog, decision)) this.#noteWatchdog(decision);
    if ("tier" in verdict && verdict.tier) tiers[verdict.tier]++;
    else if (isFrom(router, decision)) tiers.unjudged++;
    if (verdict.unjudged && !isUnasked(verdict.unjudged)) classifier.unanswered++;
  }

  #noteGate({ opening, verdict }: Decision<"gate">, call: ToolCall, line: number): void {
    const { outcome, row, unjudged, by } = verdict;
    const { gate, rules, findings } = this.#report;
    if (by === "failure" || (unjudged && outcome === "allow")) return;
    const blocks = by === "local" && opening.local.outcome === "block";
    const counted = blocks ? "block" : outcome === "steer" ? "confirm" : outcome;
    if (blocks && outcome !== "block") this.#report.blocksAsked++;
    gate[counted]++;
    if (counted === "allow") return;
    const rule = rules.find((each) => each.rule === row && each.outcome === counted);
    if (rule) rule.calls++;
    else rules.push({ rule: row, outcome: counted, calls: 1, reason: reasonOf(verdict) ?? "" });
    const isAmongFirst = (rule?.calls ?? 1) <= LISTED_FOR_EACH_RULE;
    const finding = { line, outcome: counted, rule: row };
    this.#list(findings.stopped, finding, describeStop(call, row, this.#place), isAmongFirst);
  }

  #noteShield(decision: Decision<"shield">, call: ToolCall, line: number): void {
    const { verdict } = decision;
    const { shield, findings } = this.#report;
    const scan = eventOf(decision, "scanned");
    shield.results++;
    if (!scan && verdict.unjudged) shield.unscanned++;
    else if (verdict.unjudged) shield.unjudged++;
    if (!isInjection(verdict)) return;
    shield.injections++;
    this.#list(
      findings.injections,
      { line, outcome: verdict.outcome, rule: scan?.injection[0] ?? verdict.row },
      describeCall(call),
    );
  }

  /** Which files exist today says nothing about the day of the session, so a missing file is no finding here. */
  #noteWatchdog({ verdict }: Decision<"watchdog">): void {
    const { watchdog, findings } = this.#report;
    const { turn } = this.sources;
    if (!turn || !(isLoop(verdict) || doubtsDone(verdict))) return;
    watchdog[isLoop(verdict) ? "loops" : "unverifiedDone"]++;
    const [call] = turn.calls;
    this.#list(findings.watchdog, { line: turn.line, rule: verdict.row }, call ? describeCall(call) : turn.reply);
  }

  #list<F extends Spot & { subject: string }>(
    list: F[],
    finding: Omit<F, "file" | "project" | "subject">,
    subject: Subject,
    always = false,
  ): void {
    if (list.length >= LIMITS.auditFindings && !always) return;
    const listed = { ...this.#session, ...finding, subject: "" } as F;
    list.push(listed);
    this.#subjects.set(listed, subject);
  }
}
