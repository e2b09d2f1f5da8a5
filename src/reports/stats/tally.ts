import { costOf } from "../../classifier/sender.ts";
import { eventOf, openedAt } from "../../events/steps.ts";
import type { Verdict } from "../../events/vocabulary.ts";
import { idOf } from "../../evidence/ids.ts";
import type { Problems } from "../../evidence/logs.ts";
import type { Run } from "../../evidence/runs.ts";
import { Tally } from "../../modules/context/tally.ts";
import { moduleNames } from "../../modules/index.ts";
import { acts } from "../../modules/verdicts.ts";
import type { Excerpts } from "../excerpts.ts";
import { countOf, countsOf, quantile, shareOf } from "../parts.ts";
import { savedBy } from "../savings.ts";
import type { Setup } from "../setup.ts";
import { subjectsOf } from "../subjects.ts";
import { forEachRunIn, type Period, type Row, rowOf } from "./rows.ts";

export type ModuleStats = ReturnType<typeof moduleStats>;

export interface Saving {
  trimmedOutputs: number;
  stubbedOutputs: number;
  chars: number;
  /** How often the agent went back for something that was cut. */
  misses: number;
  /** Modelled input cost, net of misses and of rewriting the cache. */
  usd: number;
  /** The same as a share of the input cost. For models without prices, only this is known. */
  inputCostShare: number | null;
}

export interface Stats extends Problems {
  days: number | null;
  logs: number;
  sessions: number;
  decisions: number;
  modules: Record<string, ModuleStats>;
  /** Decisions of each module on each day, in UTC. */
  byDay: Record<string, Record<string, number>>;
  rules: ReturnType<typeof ruleStats>[];
  /** The latest first. */
  denied: Awaited<ReturnType<typeof deniedIn>>;
  cost: { requests: number; inputTokens: number; outputTokens: number; usd: number };
  /** What pruning kept from the model, and what it would have in shadow. */
  savings: Record<"live" | "shadow", Saving>;
}

function moduleStats(rows: readonly Row[]) {
  const { ok = 0, wrong = 0 } = countsOf(rows.map(({ label }) => label));
  const answered = countOf(rows, ({ source }) => source);
  const allMs = rows.map((row) => row.latency_ms);
  const providerMs = rows.filter(({ source }) => source === "provider").map((row) => row.latency_ms);
  return {
    decisions: rows.length,
    live: countOf(rows, ({ mode }) => mode === "live"),
    // Cases that were answered, and those among them that cost no request.
    answered,
    cacheHits: answered - providerMs.length,
    labels: { ok, wrong },
    outcomes: countsOf(rows.map(({ outcome }) => outcome)),
    // Every case that needed an answer and got none, whatever came of it.
    unjudged: countsOf(rows.map(({ unjudged }) => unjudged)),
    latencyMs: {
      p50: quantile(allMs, 0.5),
      p95: quantile(allMs, 0.95),
      providerP50: quantile(providerMs, 0.5),
      providerP95: quantile(providerMs, 0.95),
    },
  };
}

/** A rule or row of the gate, and what came of the calls that it flagged. A dismissed dialog stops its call. */
function ruleStats([rule, rows]: [string, Row[]]) {
  const chose = (start: string): number => countOf(rows, ({ choice }) => choice?.startsWith(start));
  return { rule, flagged: rows.length, allowed: chose("allow"), denied: chose("deny"), dismissed: chose("dismissed") };
}

export function savingOf(verdicts: readonly Verdict[], costs: Tally, mode: "live" | "shadow"): Saving {
  const cut = { trimmedOutputs: 0, stubbedOutputs: 0, chars: 0 };
  for (const verdict of verdicts) {
    if (!("savedChars" in verdict) || verdict.live !== (mode === "live")) continue;
    if ("stubs" in verdict) cut.stubbedOutputs += verdict.stubs;
    else cut.trimmedOutputs++;
    cut.chars += verdict.savedChars;
  }
  const { isPriced, before, gross, missed } = savedBy(costs, mode);
  const net = gross - missed;
  return { ...cut, misses: costs.misses[mode], usd: isPriced ? net : 0, inputCostShare: shareOf(net, before) };
}

async function deniedIn({ name, session, cases }: Run, excerpts: Excerpts) {
  const stopped = cases.filter(({ verdict }) => "runs" in verdict && !verdict.runs);
  const commands = await subjectsOf(session, stopped, excerpts);
  return stopped.map((each) => {
    const choice = eventOf(each, "user.replied")?.choice;
    return {
      id: idOf(name, each.id),
      at: openedAt(each),
      rule: each.verdict.row,
      by: choice ? "user" : "gate",
      choice,
      // Null when Pi's session file no longer has it.
      command: commands.get(each.id) ?? null,
    };
  });
}

export async function gatherStats(period: Period, setup: Setup): Promise<Stats> {
  const sessions: string[] = [];
  const rows: Row[] = [];
  const acting: Verdict[] = [];
  const denied: Stats["denied"] = [];
  const inputCosts = new Tally();
  const cost = { requests: 0, inputTokens: 0, outputTokens: 0, usd: 0 };
  const problems = await forEachRunIn(period, setup, async (run, excerpts) => {
    sessions.push(run.session.id);
    denied.push(...(await deniedIn(run, excerpts)));
    for (const each of run.cases) {
      rows.push(rowOf(each, run));
      if (acts(each.verdict)) acting.push(each.verdict);
    }
    for (const { event, config } of run.facts) {
      inputCosts.add(event);
      // Shield and prune both log the request that they share, so only the health machine's account is added up.
      if (event.type !== "request.ended") continue;
      cost.requests += event.answered;
      cost.inputTokens += event.usage.inputTokens;
      cost.outputTokens += event.usage.outputTokens;
      cost.usd += event.costUsd ?? costOf(event.usage, config);
    }
  });

  const rowsOf = (name: string): Row[] => rows.filter(({ module }) => module === name);
  const modules = moduleNames().map((name) => [name, moduleStats(rowsOf(name))]);
  const days = Map.groupBy(rows, ({ time }) => time.slice(0, 10));
  const byDay: Stats["byDay"] = {};
  for (const [day, own] of days) byDay[day] = countsOf(own.map(({ module }) => module));
  const flagged = rowsOf("gate").filter((row) => row.acts);
  const rules = [...Map.groupBy(flagged, ({ row }) => row)].map(ruleStats);
  return {
    days: period.days ?? null,
    logs: sessions.length,
    decisions: rows.length,
    sessions: new Set(sessions).size,
    modules: Object.fromEntries(modules),
    byDay,
    rules: rules.sort((a, b) => b.flagged - a.flagged),
    denied: denied.reverse().sort((a, b) => b.at - a.at),
    cost,
    savings: { live: savingOf(acting, inputCosts, "live"), shadow: savingOf(acting, inputCosts, "shadow") },
    ...problems,
  };
}
