import { costOf } from "../../classifier/sender.ts";
import type { Cause } from "../../events/causes.ts";
import { eventOf, latencyMs, openedAt, sessionTime } from "../../events/steps.ts";
import { idOf } from "../../evidence/ids.ts";
import type { Problems } from "../../evidence/logs.ts";
import { type Case, forEachRun, type Run, verdictLabel } from "../../evidence/runs.ts";
import type { UserReply } from "../../host/host.ts";
import type { GateVerdict } from "../../machines/gate/events.ts";
import { gate } from "../../modules/gate/module.ts";
import { deciderOf, moduleNames } from "../../modules/index.ts";
import { isFrom } from "../../modules/module.ts";
import { acts, isJudgment, outcomeOf } from "../../modules/verdicts.ts";
import { Quantiles } from "../quantiles.ts";
import type { Setup } from "../setup.ts";
import { withRuntime } from "../setup.ts";
import { excerptsOfLogs, subjectsOf } from "../subjects.ts";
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

export interface Period {
  /** With none, the user's own logs. */
  paths: readonly string[];
  days?: number | undefined;
}

const DAY_MS = 86_400_000;

function bump<K extends string>(counts: Counts<K>, key: K): void {
  counts[key] = (Object.hasOwn(counts, key) ? (counts[key] as number) : 0) + 1;
}

/** Visits each log's run, cut to the period and to the cases that had something to judge. */
export function forEachRunIn(
  { paths, days }: Period,
  setup: Setup,
  problems: Problems,
  visit: (run: Run) => Promise<void>,
): Promise<void> {
  const since = days === undefined ? Number.NEGATIVE_INFINITY : Date.now() - days * DAY_MS;
  return forEachRun(paths, setup.folders, problems, async (run) => {
    const judged = run.cases.filter((each) => isJudgment(each) && !deciderOf(each).isAlwaysOn);
    const cases = judged.filter((each) => openedAt(each) >= since);
    const facts = run.facts.filter((step) => sessionTime(step) >= since);
    if (run.file && cases.length + facts.length > 0) await visit({ ...run, cases, facts });
  });
}

class ModuleTally {
  readonly #stats = { decisions: 0, live: 0, outcomes: {}, labels: { ok: 0, wrong: 0 }, unjudged: {} };
  readonly #cache = { answered: 0, cacheHits: 0 };
  readonly #all = new Quantiles();
  readonly #provider = new Quantiles();

  add(each: Case): void {
    const { verdict } = each;
    const [label, source] = [verdictLabel(each)?.label, eventOf(each, "answered")?.source];
    this.#stats.decisions++;
    this.#stats.live += Number(verdict.live);
    bump<string>(this.#stats.outcomes, outcomeOf(verdict) === "unjudged" ? "unjudged" : verdict.outcome);
    if (verdict.unjudged) bump<Cause>(this.#stats.unjudged, verdict.unjudged);
    if (label) this.#stats.labels[label]++;
    if (source) this.#cache.answered++;
    if (source && source !== "provider") this.#cache.cacheHits++;
    this.#all.add(latencyMs(each));
    if (source === "provider") this.#provider.add(latencyMs(each));
  }

  get stats(): ModuleStats {
    const [all, provider] = [this.#all, this.#provider];
    const latency = {
      p50: all.at(0.5),
      p95: all.at(0.95),
      providerP50: provider.at(0.5),
      providerP95: provider.at(0.95),
    };
    return { ...this.#stats, ...this.#cache, latencyMs: latency };
  }
}

function addRule(rules: Map<string, RuleStats>, each: Case): void {
  if (!isFrom(gate, each) || !acts(each.verdict)) return;
  const verdict: GateVerdict = each.verdict;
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

export function gatherStats(period: Period, setup: Setup): Promise<Stats> {
  return withRuntime(setup, {}, async (runtime) => {
    const problems: Problems = { notes: [], errors: [] };
    const tallies = new Map(moduleNames().map((module) => [module, new ModuleTally()]));
    const [sessions, rules, savings] = [new Set<string>(), new Map<string, RuleStats>(), new SavingsTally()];
    const cost = { requests: 0, inputTokens: 0, outputTokens: 0, usd: 0 };
    const byDay: Stats["byDay"] = {};
    const denied: Denied[] = [];
    let [logs, decisions] = [0, 0];

    const excerpts = await excerptsOfLogs(period.paths.length > 0 ? period.paths : [setup.folders.log], runtime);
    await forEachRunIn(period, setup, problems, async (run) => {
      logs++;
      decisions += run.cases.length;
      sessions.add(run.session.id);
      addCost(cost, run);
      savings.add(run);
      for (const each of run.cases) {
        const day = new Date(openedAt(each)).toISOString().slice(0, 10);
        byDay[day] ??= {};
        bump(byDay[day], each.verdict.module);
        tallies.get(each.verdict.module)?.add(each);
        addRule(rules, each);
      }
      const stopped = run.cases.filter(({ verdict }) => "runs" in verdict && !verdict.runs);
      const commands = await subjectsOf(run.session, stopped, excerpts);
      for (const each of stopped) {
        const { id, verdict } = each;
        const choice = eventOf(each, "user.replied")?.choice;
        const by = choice ? "user" : "gate";
        const command = commands.get(id) ?? null;
        denied.push({ id: idOf(run.name, id), at: openedAt(each), rule: verdict.row, by, choice, command });
      }
    });
    return {
      days: period.days ?? null,
      logs,
      sessions: sessions.size,
      decisions,
      modules: Object.fromEntries([...tallies].map(([module, { stats }]) => [module, stats])) as Stats["modules"],
      byDay,
      rules: [...rules.values()].sort((a, b) => b.flagged - a.flagged),
      denied: denied.reverse().sort((a, b) => b.at - a.at),
      cost,
      savings: savings.savings,
      ...problems,
    };
  });
}
