// A decision as an OpenTelemetry log record. Every value is a name, an id or a number: never a command, path or text.
import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { costOf } from "../../classifier/sender.ts";
import { type Decision, eventOf, latencyMs } from "../../events/steps.ts";
import type { Verdict } from "../../events/vocabulary.ts";
import { idOf } from "../../evidence/ids.ts";
import { deciderOf } from "../../modules/index.ts";
import { isStop } from "../../modules/stops.ts";
import { acts, isJudgment } from "../../modules/verdicts.ts";
import type { Config } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import { withoutSecrets } from "../../policy/patterns.ts";

export interface DecisionRecord {
  eventName: string;
  /** Milliseconds since the epoch. */
  timestamp: number;
  severityNumber: number;
  severityText: string;
  body: string;
  attributes: Record<string, string | number | boolean>;
}

const EVENT = "pi_jev.decision";
const INFO = { severityNumber: 9, severityText: "INFO" };
const WARN = { severityNumber: 13, severityText: "WARN" };

/** A config serves many decisions. */
const hashes = new WeakMap<Config, string>();

function hashOf(config: Config): string {
  if (!hashes.has(config)) hashes.set(config, hash("sha256", JSON.stringify(withoutSecrets(config))));
  return String(hashes.get(config)).slice(0, 16);
}

/** A module with no switch looks at many calls, and only what it changes is worth a record. */
export function isExported(decision: Decision): boolean {
  return isJudgment(decision) && (!deciderOf(decision).isAlwaysOn || acts(decision.verdict));
}

/** The bare outcome, since a module's own words for it can name a model's file. */
function verdictNameOf(verdict: Verdict): string {
  if (!acts(verdict)) return verdict.unjudged ? "unjudged" : verdict.outcome;
  return verdict.live ? verdict.outcome : `would ${verdict.outcome}`;
}

function deciderNameOf(decision: Decision): string {
  const { verdict } = decision;
  if (eventOf(decision, "user.replied")) return "user";
  if ("by" in verdict && typeof verdict.by === "string") return verdict.by;
  if (verdict.unjudged && (verdict.row === "unjudged" || !acts(verdict))) return "failure";
  const wasAnswered = eventOf(decision, "answered") !== undefined;
  const followsAnswers = !acts(verdict) || deciderOf(decision).calibration?.picks !== undefined;
  if (verdict.readings.length > 0) return "classifier";
  return wasAnswered && followsAnswers ? "classifier" : "local";
}

/** The proposed GenAI attribute has no way to say "not enforced", so a verdict in shadow goes without it. */
function toolOutcomeOf(verdict: Verdict): string | undefined {
  if (!verdict.live || !("runs" in verdict)) return undefined;
  return verdict.runs ? "allow" : "deny";
}

function recordOf(decision: Decision, config: Config, session: string, run: string, costUsd: number): DecisionRecord {
  const { id, opening, steps, verdict } = decision;
  const reply = eventOf(decision, "user.replied");
  const attributes = {
    // Some receivers do not read the record's own field yet.
    "event.name": EVENT,
    "gen_ai.conversation.id": session,
    "gen_ai.tool.name": "tool" in opening ? opening.tool : undefined,
    "gen_ai.tool.call.id": "toolCallId" in opening ? opening.toolCallId : undefined,
    "gen_ai.tool.call.decision.outcome": toolOutcomeOf(verdict),
    "pi_jev.decision.id": idOf(run, id),
    "pi_jev.module": verdict.module,
    "pi_jev.verdict": verdictNameOf(verdict),
    "pi_jev.rule": verdict.row,
    "pi_jev.mode": verdict.live ? "live" : "shadow",
    "pi_jev.decided_by": deciderNameOf(decision),
    "pi_jev.choice": "choice" in verdict ? verdict.choice : reply?.choice,
    "pi_jev.unjudged": verdict.unjudged,
    "pi_jev.stopped": isStop(verdict),
    "pi_jev.interrupted": isStop(verdict) || reply !== undefined,
    "pi_jev.wait_ms": verdict.live ? latencyMs(decision) : 0,
    "pi_jev.cost_usd": costUsd,
    "pi_jev.policy.hash": config.managed.hash ?? "none",
    "pi_jev.config.hash": hashOf(config),
  };
  const given = Object.entries(attributes).filter(([, value]) => value !== undefined);
  return {
    eventName: EVENT,
    timestamp: steps.at(-1)?.at ?? Date.now(),
    ...(isStop(verdict) ? WARN : INFO),
    body: `${verdict.module} ${verdictNameOf(verdict)} ${verdict.row}`,
    attributes: Object.fromEntries(given) as DecisionRecord["attributes"],
  };
}

/** Makes the records of one run. Where two modules shared a request, the first carries its cost, so that sums are right. */
export function recorderFor(session: string, run: string): (decision: Decision, config: Config) => DecisionRecord {
  const billed = new LRUCache<string, true>({ max: LIMITS.queuedCases });
  const costUsdOf = (decision: Decision, config: Config): number => {
    const { id, opening, verdict } = decision;
    const answered = eventOf(decision, "answered");
    if (!answered) return 0;
    const subject = "toolCallId" in opening ? opening.toolCallId : id;
    const request = JSON.stringify([subject, deciderOf(decision).asks, verdict.live, answered.usage]);
    if (billed.has(request)) return 0;
    billed.set(request, true);
    return answered.costUsd ?? costOf(answered.usage, config);
  };
  return (decision, config) => recordOf(decision, config, session, run, costUsdOf(decision, config));
}
