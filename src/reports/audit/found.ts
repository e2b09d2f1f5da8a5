// What one session, or several, gave away. It is plain data, so that a thread can hand it back, and it is not yet masked.
import { LIMITS } from "../../policy/limits.ts";
import type { Place } from "../../shell/analysis.ts";
import { Pruned } from "./pruning.ts";
import type { AuditReport, CallFinding, RuleFinding, SecretFinding, WatchFinding } from "./report.ts";

type Counted = "toolCalls" | "gate" | "blocksAsked" | "shield" | "watchdog" | "router" | "classifier" | "brokenLines";

/** A flagged call, with what it takes to find the part of its command that was stopped. */
export interface Stop extends CallFinding {
  call: { tool: string; command: string; place: Place };
}

export interface Found {
  counts: Pick<AuditReport, Counted>;
  pruned: Pruned;
  rules: RuleFinding[];
  stopped: Stop[];
  injections: CallFinding[];
  watchdog: WatchFinding[];
  /** By value. */
  secrets: Map<string, SecretFinding>;
  /** Some text could not be searched, or there were too many values to keep. */
  mayLackSecrets: boolean;
}

const LISTED_FOR_EACH_RULE = 3;

export function nothingFound(): Found {
  return {
    counts: {
      toolCalls: 0,
      gate: { allow: 0, confirm: 0, block: 0, unknown: 0 },
      blocksAsked: 0,
      shield: { results: 0, secrets: 0, injections: 0, unscanned: 0, unjudged: 0 },
      watchdog: { loops: 0, unverifiedDone: 0 },
      router: { prompts: 0, cheap: 0, standard: 0, strong: 0, unjudged: 0 },
      classifier: { requests: 0, inputTokens: 0, costUsd: 0, unanswered: 0 },
      brokenLines: 0,
    },
    pruned: new Pruned(),
    rules: [],
    stopped: [],
    injections: [],
    watchdog: [],
    secrets: new Map(),
    mayLackSecrets: false,
  };
}

function isOfRule({ rule, outcome }: RuleFinding | CallFinding): (other: RuleFinding | CallFinding) => boolean {
  return (other) => other.rule === rule && other.outcome === outcome;
}

export function addRule({ rules }: Found, rule: RuleFinding): void {
  const seen = rules.find(isOfRule(rule));
  if (seen) seen.calls += rule.calls;
  else rules.push(rule);
}

export function addFinding<F>(list: F[], finding: F): void {
  if (list.length < LIMITS.auditFindings) list.push(finding);
}

export function addStop({ stopped }: Found, stop: Stop): void {
  if (stopped.filter(isOfRule(stop)).length < LISTED_FOR_EACH_RULE) stopped.push(stop);
  else addFinding(stopped, stop);
}

export function addSecret(found: Found, value: string, secret: SecretFinding): void {
  const seen = found.secrets.get(value);
  if (seen) {
    seen.times += secret.times;
    seen.name ??= secret.name;
  } else if (found.secrets.size < LIMITS.reportSecrets) found.secrets.set(value, secret);
  else found.mayLackSecrets = true;
}

/** Adds each number, however deep it lies, to its like in `total`. */
function addNumbers<T extends object>(total: T, part: T): void {
  for (const [key, value] of Object.entries(part)) {
    if (typeof value === "number") Reflect.set(total, key, Number(Reflect.get(total, key)) + value);
    else addNumbers(Reflect.get(total, key) as object, value);
  }
}

export function addFound(total: Found, part: Found): void {
  addNumbers(total.counts, part.counts);
  addNumbers(total.pruned, part.pruned);
  for (const rule of part.rules) addRule(total, rule);
  for (const stop of part.stopped) addStop(total, stop);
  for (const finding of part.injections) addFinding(total.injections, finding);
  for (const finding of part.watchdog) addFinding(total.watchdog, finding);
  for (const [value, secret] of part.secrets) addSecret(total, value, secret);
  total.mayLackSecrets ||= part.mayLackSecrets;
}
