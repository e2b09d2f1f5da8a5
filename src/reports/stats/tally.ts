import { costOf } from "../../classifier/sender.ts";
import type { Cause } from "../../events/causes.ts";
import { eventOf, latencyMs, openedAt } from "../../events/steps.ts";
import { idOf } from "../../evidence/ids.ts";
import type { Problems } from "../../evidence/logs.ts";
import { type Case, type Run, verdictLabel } from "../../evidence/runs.ts";
import type { UserReply } from "../../host/host.ts";
import { gate } from "../../modules/gate/module.ts";
import { moduleNames } from "../../modules/index.ts";
import { isFrom } from "../../modules/module.ts";
import { acts, outcomeOf } from "../../modules/verdicts.ts";
import { forEachRunIn, type Period } from "../period.ts";
import { quantile } from "../quantiles.ts";
import type { Setup } from "../setup.ts";
import { type Savings, SavingsTally } from "./savings.ts";

type Counts<K extends string = string> = Partial<Record<K, number>>;

export interface ModuleStats {
  decisions: number;
  live: number;
  /** A case that had no answer and led to nothing counts as `unjudged`. */
  outcomes: Counts;
  labels: { ok: number; wrong: number };
  /** Every case that needed an answer and got none, whatever came of it. */
  unjudged: Counts<Cause>;
  /** Cases that were answered, and those among them that cost no request. */
  answered: number;
  cacheHits: number;
  /** Of all cases, and of those that a provider answered. */
  latencyMs: Record<"p50" | "p95" | "providerP50" | "providerP95", number | null>;
}

/** A rule or row of the gate, and what came of the calls that it flagged. */
export interface RuleStats {
  rule: string;
  flagged: number;
  allowed: number;
  denied: number;
  /** The dialog was closed with no choice, which stops the call. */
  dismissed: number;
}

export interface Denied {
  id: string;
  at: number;
  rule: string;
  by: "user" | "gate";
  /** Left out if nobody was asked. */
  choice?: UserReply["choice"] | undefined;
  /** Null when Pi's session file no longer has it. */
  command: string | null;
}

export interface Stats extends Problems {
  days: number | null;
  logs: number;
  sessions: number;
  decisions: number;
  modules: Record<string, ModuleStats>;
  /** Decisions of each module on each day, in UTC. */
  byDay: Record<string, Counts>;
  rules: RuleStats[];
  /** The latest first. */
  denied: Denied[];
  cost: { requests: number; inputTokens: number; outputTokens: number; usd: number };
  savings: Savings;
}

function bump<K extends string>(counts: Counts<K>, key: K): void {
  counts[key] = (Object.hasOwn(counts, key) ? (counts[key] as number) : 0) + 1;
}

/** A module's counts so far, and its waits. */
function emptyTally() {
  const counts = { decisions: 0, live: 0, answered: 0, cacheHits: 0, labels: { ok: 0, wrong: 0 } };
  return { ...counts, outcomes: {}, unjudged: {}, allMs: [] as number[], providerMs: [] as number[] };
}

type ModuleTally = ReturnType<typeof emptyTally>;

function addCase(tally: ModuleTally, each: Case): void {
  const { verdict } = each;
  const label = verdictLabel(each)?.label;
  const source = eventOf(each, "answered")?.source;
  tally.decisions++;
  tally.live += Number(verdict.live);
  bump<string>(tally.outcomes, outcomeOf(verdict) === "unjudged" ? "unjudged" : verdict.outcome);
  if (verdict.unjudged) bump<Cause>(tally.unjudged, verdict.unjudged);
  if (label) tally.labels[label]++;
  if (source) tally.answered++;
  if (source && source !== "provider") tally.cacheHits++;
  if (source === "provider") tally.providerMs.push(latencyMs(each));
  tally.allMs.push(latencyMs(each));
}

function statsOf({ allMs, providerMs, ...counts }: ModuleTally): ModuleStats {
  const ofProvider = { providerP50: quantile(providerMs, 0.5), providerP95: quantile(providerMs, 0.95) };
  return { ...counts, latencyMs: { p50: quantile(allMs, 0.5), p95: quantile(allMs, 0.95), ...ofProvider } };
}

function addRule(rules: Map<string, RuleStats>, each: Case): void {
  if (!isFrom(gate, each) || !acts(each.verdict)) return;
  const { verdict } = each;
  const rule = rules.get(verdict.row) ?? { rule: verdict.row, flagged: 0, allowed: 0, denied: 0, dismissed: 0 };
  rules.set(verdict.row, rule);
  rule.flagged++;
  if (verdict.choice === "deny") rule.denied++;
  if (verdict.choice === "dismissed") rule.dismissed++;
  if (verdict.choice?.startsWith("allow")) rule.allowed++;
}

/** Shield and prune both log the request that they share, so only the health machine's account is added up. */
function addCost(cost: Stats["cost"], { facts }: Run): void {
  for (const { event, config } of facts) {
    if (event.type !== "request.ended") continue;
    cost.requests += event.answered;
    cost.inputTokens += event.usage.inputTokens;
    cost.outputTokens += event.usage.outputTokens;
    cost.usd += event.costUsd ?? costOf(event.usage, config);
  }
}

function deniedOf(each: Case, run: Run, command: string | null = null): Denied {
  const choice = eventOf(each, "user.replied")?.choice;
  const by = choice ? "user" : "gate";
  return { id: idOf(run.name, each.id), at: openedAt(each), rule: each.verdict.row, by, choice, command };
}

export async function gatherStats(period: Period, setup: Setup): Promise<Stats> {
  const tallies = new Map(moduleNames().map((module) => [module, emptyTally()]));
  const sessions = new Set<string>();
  const rules = new Map<string, RuleStats>();
  const savings = new SavingsTally();
  const cost = { requests: 0, inputTokens: 0, outputTokens: 0, usd: 0 };
  const counts = { logs: 0, decisions: 0 };
  const byDay: Stats["byDay"] = {};
  const denied: Denied[] = [];

  const problems = await forEachRunIn(period, setup, async (run, lookUp) => {
    counts.logs++;
    counts.decisions += run.cases.length;
    sessions.add(run.session.id);
    addCost(cost, run);
    savings.add(run);
    for (const each of run.cases) {
      const day = new Date(openedAt(each)).toISOString().slice(0, 10);
      byDay[day] ??= {};
      bump(byDay[day], each.verdict.module);
      addCase(tallies.get(each.verdict.module) ?? emptyTally(), each);
      addRule(rules, each);
    }
    const stopped = run.cases.filter(({ verdict }) => "runs" in verdict && !verdict.runs);
    const commands = await lookUp(stopped);
    for (const each of stopped) denied.push(deniedOf(each, run, commands.get(each.id)));
  });
  return {
    days: period.days ?? null,
    ...counts,
    sessions: sessions.size,
    modules: Object.fromEntries([...tallies].map(([module, tally]) => [module, statsOf(tally)])),
    byDay,
    rules: [...rules.values()].sort((a, b) => b.flagged - a.flagged),
    denied: denied.reverse().sort((a, b) => b.at - a.at),
    cost,
    savings: savings.savings,
    ...problems,
  };
}
