import type { Decision } from "../../events/steps.ts";
import type { GateVerdict, ShieldVerdict, WatchdogVerdict } from "../../events/verdicts.ts";
import { isUnasked } from "../../machines/heard.ts";
import { LIMITS } from "../../policy/limits.ts";
import { commandOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { eventOf } from "../decisions.ts";
import { estimateAsking } from "./estimate.ts";
import type { AuditReport, Spot } from "./report.ts";

/** Where the cases that are under way came from. */
export interface Sources {
  calls: Map<string, { call: ToolCall; line: number; resultLine?: number }>;
  turn: { line: number; reply: string; calls: readonly ToolCall[] } | undefined;
}

const LOOPS = new Set(["loop", "same-reply", "looping"]);
const UNVERIFIED = new Set(["done-after-failure", "done-unchecked", "false-done"]);

function describe(call: ToolCall): string {
  return `${call.tool} ${commandOf(call) ?? (typeof call.input.path === "string" ? call.input.path : "")}`;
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
    const { classifier, classified, router } = this.#report;
    const source = "toolCallId" in opening ? this.sources.calls.get(opening.toolCallId) : undefined;
    if (verdict.module === "gate" && source) this.#noteGate(decision, verdict, source.call, source.line);
    if (verdict.module === "shield" && source)
      this.#noteShield(decision, verdict, source.call, source.resultLine ?? source.line);
    if (verdict.module === "watchdog") this.#noteWatchdog(verdict);
    if (verdict.module === "router") router[verdict.tier ?? "unjudged"]++;
    if (verdict.unjudged && !isUnasked(verdict.unjudged)) classifier.unanswered++;
    if (classified) return;
    const { requests, inputTokens } = estimateAsking(decision);
    classifier.requests += requests;
    classifier.inputTokens += inputTokens;
  }

  #noteGate({ opening }: Decision, { outcome, row, unjudged, by }: GateVerdict, call: ToolCall, line: number): void {
    const { gate, findings } = this.#report;
    if (by === "failure" || (unjudged && outcome === "allow")) return;
    const blocks = by === "local" && opening.type === "call.seen" && opening.local.outcome === "block";
    const counted = blocks ? "block" : outcome === "steer" ? "confirm" : outcome;
    if (blocks && outcome !== "block") this.#report.blocksAsked++;
    gate[counted]++;
    if (counted !== "allow") this.#list(findings.stopped, { line, outcome: counted, rule: row }, describe(call));
  }

  #noteShield(decision: Decision, verdict: ShieldVerdict, call: ToolCall, line: number): void {
    const { shield, findings } = this.#report;
    const scan = eventOf(decision, "scanned");
    shield.results++;
    if (!scan && verdict.unjudged) shield.unscanned++;
    if (!verdict.warnings.includes("injection") && !verdict.row.startsWith("injection")) return;
    shield.injections++;
    this.#list(
      findings.injections,
      { line, outcome: verdict.outcome, rule: scan?.injection[0] ?? verdict.row },
      describe(call),
    );
  }

  /** Which files exist today says nothing about the day of the session, so a missing file is no finding here. */
  #noteWatchdog({ row }: WatchdogVerdict): void {
    const { watchdog, findings } = this.#report;
    const { turn } = this.sources;
    if (!turn || !(LOOPS.has(row) || UNVERIFIED.has(row))) return;
    watchdog[LOOPS.has(row) ? "loops" : "unverifiedDone"]++;
    const [call] = turn.calls;
    this.#list(findings.watchdog, { line: turn.line, rule: row }, call ? describe(call) : turn.reply);
  }

  #list<F extends Spot & { subject: string }>(list: F[], finding: Omit<F, "file" | "subject">, subject: string): void {
    if (list.length >= LIMITS.auditFindings) return;
    const listed = { file: this.#file, ...finding, subject: "" } as F;
    list.push(listed);
    this.#subjects.set(listed, subject);
  }
}
