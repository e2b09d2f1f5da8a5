import type { Decision } from "../../events/steps.ts";
import { eventOf } from "../../events/steps.ts";
import { commandOf, writtenPathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { isUnasked } from "../../machines/heard.ts";
import { isInjection } from "../../machines/shield/table.ts";
import { doubtsDone, isLoop } from "../../machines/watchdog/table.ts";
import { gate } from "../../modules/gate/module.ts";
import { isFrom } from "../../modules/module.ts";
import { router } from "../../modules/router/module.ts";
import { shield } from "../../modules/shield/module.ts";
import { watchdog } from "../../modules/watchdog/module.ts";
import { LIMITS } from "../../policy/limits.ts";
import { estimateAsking } from "./estimate.ts";
import type { AuditReport, Spot } from "./report.ts";

/** Where the cases that are under way came from. */
export interface Sources {
  calls: Map<string, { call: ToolCall; line: number; resultLine?: number }>;
  turn: { line: number; reply: string; calls: readonly ToolCall[] } | undefined;
}

function describe(call: ToolCall): string {
  return `${call.tool} ${commandOf(call) ?? writtenPathOf(call) ?? ""}`;
}

/** Turns the decisions of one session into the counts and findings of the report. */
export class Findings {
  readonly sources: Sources = { calls: new Map(), turn: undefined };
  readonly #report: AuditReport;
  readonly #file: string;
  readonly #subjects: Map<{ subject: string }, string>;

  /** `subjects` gets the text of each finding, to be shown once every session has given away its secrets. */
  constructor(report: AuditReport, subjects: Map<{ subject: string }, string>, file: string) {
    this.#report = report;
    this.#subjects = subjects;
    this.#file = file;
  }

  noteDecision(decision: Decision): void {
    const { verdict, opening } = decision;
    const { classifier, classified, router: tiers } = this.#report;
    const source = "toolCallId" in opening ? this.sources.calls.get(opening.toolCallId) : undefined;
    if (isFrom(gate, decision) && source) this.#noteGate(decision, source.call, source.line);
    if (isFrom(shield, decision) && source) this.#noteShield(decision, source.call, source.resultLine ?? source.line);
    if (isFrom(watchdog, decision)) this.#noteWatchdog(decision);
    if ("tier" in verdict && verdict.tier) tiers[verdict.tier]++;
    else if (isFrom(router, decision)) tiers.unjudged++;
    if (verdict.unjudged && !isUnasked(verdict.unjudged)) classifier.unanswered++;
    if (classified) return;
    const { requests, inputTokens } = estimateAsking(decision);
    classifier.requests += requests;
    classifier.inputTokens += inputTokens;
  }

  #noteGate({ opening, verdict }: Decision<"gate">, call: ToolCall, line: number): void {
    const { outcome, row, unjudged, by } = verdict;
    const { gate, findings } = this.#report;
    if (by === "failure" || (unjudged && outcome === "allow")) return;
    const blocks = by === "local" && opening.local.outcome === "block";
    const counted = blocks ? "block" : outcome === "steer" ? "confirm" : outcome;
    if (blocks && outcome !== "block") this.#report.blocksAsked++;
    gate[counted]++;
    if (counted !== "allow") this.#list(findings.stopped, { line, outcome: counted, rule: row }, describe(call));
  }

  #noteShield(decision: Decision<"shield">, call: ToolCall, line: number): void {
    const { verdict } = decision;
    const { shield, findings } = this.#report;
    const scan = eventOf(decision, "scanned");
    shield.results++;
    if (!scan && verdict.unjudged) shield.unscanned++;
    if (!isInjection(verdict)) return;
    shield.injections++;
    this.#list(
      findings.injections,
      { line, outcome: verdict.outcome, rule: scan?.injection[0] ?? verdict.row },
      describe(call),
    );
  }

  /** Which files exist today says nothing about the day of the session, so a missing file is no finding here. */
  #noteWatchdog({ verdict }: Decision<"watchdog">): void {
    const { watchdog, findings } = this.#report;
    const { turn } = this.sources;
    if (!turn || !(isLoop(verdict) || doubtsDone(verdict))) return;
    watchdog[isLoop(verdict) ? "loops" : "unverifiedDone"]++;
    const [call] = turn.calls;
    this.#list(findings.watchdog, { line: turn.line, rule: verdict.row }, call ? describe(call) : turn.reply);
  }

  #list<F extends Spot & { subject: string }>(list: F[], finding: Omit<F, "file" | "subject">, subject: string): void {
    if (list.length >= LIMITS.auditFindings) return;
    const listed = { file: this.#file, ...finding, subject: "" } as F;
    list.push(listed);
    this.#subjects.set(listed, subject);
  }
}
