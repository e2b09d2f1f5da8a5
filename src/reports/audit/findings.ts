import { basename } from "node:path";
import { type Decision, eventOf } from "../../events/steps.ts";
import { commandOf, writtenPathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { isUnasked } from "../../machines/heard.ts";
import { isInjection } from "../../machines/shield/table.ts";
import { doubtsDone, isLoop } from "../../machines/watchdog/table.ts";
import { gate } from "../../modules/gate/module.ts";
import { reasonOf } from "../../modules/gate/reasons.ts";
import { isFrom } from "../../modules/module.ts";
import { router } from "../../modules/router/module.ts";
import { shield } from "../../modules/shield/module.ts";
import { watchdog } from "../../modules/watchdog/module.ts";
import type { Place } from "../../shell/analysis.ts";
import type { FileEntry } from "../../store/session-file.ts";
import { type Excerpts, textOfEntry } from "../excerpts.ts";
import { addFinding, addRule, addSecret, addStop, type Found } from "./found.ts";
import type { SecretFinding, Spot } from "./report.ts";

/** Where the cases that are under way came from. */
export interface Sources {
  calls: Map<string, { call: ToolCall; line: number; resultLine?: number }>;
  turn: { line: number; reply: string; calls: readonly ToolCall[] } | undefined;
}

function describeCall(call: ToolCall): string {
  return `${call.tool} ${commandOf(call) ?? writtenPathOf(call) ?? ""}`;
}

/** The text of one line of a session file. */
export interface Stretch extends Pick<SecretFinding, "line" | "in"> {
  text: string;
  /** The call that gave this output. */
  call?: ToolCall;
}

const HOLDERS: Partial<Record<FileEntry["kind"], string>> = {
  user: "a prompt",
  assistant: "a reply or a call",
  result: "a tool's output",
  compaction: "a summary",
};

/** What stands before a value: `KEY=`, `"key": "`, `Authorization: Bearer ` or `URL=postgres://user:`. */
const ASSIGNMENT = /(?<![\w./-])-{0,2}([A-Za-z_][\w.-]*)["']? *[:=] *["']?(?:(?:Bearer|Basic) |[a-z+]+:\/\/[^\s:]*:)?$/;
const ASSIGNMENT_CHARS = 120;

function nameOf(value: string, text: string): string | undefined {
  const start = text.indexOf(value);
  return ASSIGNMENT.exec(text.slice(Math.max(0, start - ASSIGNMENT_CHARS), start))?.[1];
}

export function stretchOf(entry: FileEntry, call?: ToolCall): Stretch {
  return { text: textOfEntry(entry), line: entry.line, call, in: HOLDERS[entry.kind] ?? "another entry" };
}

/** Turns the decisions and the text of one session into counts and findings. */
export class Findings {
  readonly sources: Sources = { calls: new Map(), turn: undefined };
  readonly #found: Found;
  readonly #session: Omit<Spot, "line">;
  readonly #place: Place;

  constructor(found: Found, file: string, place: Place) {
    this.#found = found;
    this.#session = { file, project: basename(place.cwd) };
    this.#place = place;
  }

  noteDecision(decision: Decision): void {
    const { verdict, opening } = decision;
    const { classifier, router: tiers } = this.#found.counts;
    const source = "toolCallId" in opening ? this.sources.calls.get(opening.toolCallId) : undefined;
    if (isFrom(gate, decision) && source) this.#noteGate(decision, source.call, source.line);
    if (isFrom(shield, decision) && source) this.#noteShield(decision, source.call, source.resultLine ?? source.line);
    if (isFrom(watchdog, decision)) this.#noteWatchdog(decision);
    if ("tier" in verdict && verdict.tier) tiers[verdict.tier]++;
    else if (isFrom(router, decision)) tiers.unjudged++;
    if (verdict.unjudged && !isUnasked(verdict.unjudged)) classifier.unanswered++;
  }

  /** Few entries hold a secret, so they are searched together first, and one by one only after a hit. */
  async noteSecrets(stretches: readonly Stretch[], excerpts: Excerpts): Promise<void> {
    const found = this.#found;
    const together = await excerpts.locate(stretches.map(({ text }) => text).join("\n"));
    if (together?.length === 0) return;
    for (const { text, call, ...spot } of stretches) {
      const located = await excerpts.locate(text);
      if (!located) {
        found.counts.shield.unscanned++;
        found.mayLackSecrets = true;
      }
      // Pi keeps a second copy of many outputs in the same entry.
      for (const [value, kind] of new Map(located?.map(({ value, kind }) => [value, kind]))) {
        const subject = call ? describeCall(call) : "";
        const secret = { ...this.#session, ...spot, kind, subject, times: 1, name: nameOf(value, text) };
        // A slice would keep the whole text alive.
        addSecret(found, structuredClone(value), structuredClone(secret));
      }
    }
  }

  #noteGate({ opening, verdict }: Decision<"gate">, call: ToolCall, line: number): void {
    const { row: rule, unjudged, by } = verdict;
    const { counts } = this.#found;
    if (by === "failure" || (unjudged && verdict.outcome === "allow")) return;
    let outcome = verdict.outcome === "steer" ? "confirm" : verdict.outcome;
    if (by === "local" && opening.local.outcome === "block" && outcome !== "block") {
      counts.blocksAsked++;
      outcome = "block";
    }
    counts.gate[outcome]++;
    if (outcome === "allow") return;
    addRule(this.#found, { rule, outcome, calls: 1, reason: reasonOf(verdict) ?? "" });
    const stopped = { tool: call.tool, command: commandOf(call) ?? "", place: this.#place };
    addStop(this.#found, { ...this.#session, line, outcome, rule, subject: describeCall(call), call: stopped });
  }

  #noteShield(decision: Decision<"shield">, call: ToolCall, line: number): void {
    const { verdict } = decision;
    const { counts, injections } = this.#found;
    const scan = eventOf(decision, "scanned");
    counts.shield.results++;
    if (verdict.unjudged) counts.shield[scan ? "unjudged" : "unscanned"]++;
    if (!isInjection(verdict)) return;
    counts.shield.injections++;
    const rule = scan?.injection[0] ?? verdict.row;
    addFinding(injections, { ...this.#session, line, outcome: verdict.outcome, rule, subject: describeCall(call) });
  }

  /** Which files exist today says nothing about the day of the session, so a missing file is no finding here. */
  #noteWatchdog({ verdict }: Decision<"watchdog">): void {
    const { counts, watchdog } = this.#found;
    const { turn } = this.sources;
    if (!turn || !(isLoop(verdict) || doubtsDone(verdict))) return;
    counts.watchdog[isLoop(verdict) ? "loops" : "unverifiedDone"]++;
    const [call] = turn.calls;
    const subject = call ? describeCall(call) : turn.reply;
    addFinding(watchdog, { ...this.#session, line: turn.line, rule: verdict.row, subject });
  }
}
