import { CAUSES, type Cause } from "../../events/causes.ts";
import { counted, dollars } from "../../events/text.ts";
import { moduleOf } from "../../modules/index.ts";
import { LIMITS } from "../../policy/limits.ts";
import { FATES } from "../decisions.ts";
import {
  type Figure,
  listed,
  milliseconds,
  nothingLogged,
  type Part,
  percent,
  type Report,
  shareOf,
  sum,
} from "../parts.ts";
import type { ModuleStats, Saving, Stats } from "./tally.ts";

type Named = ModuleStats & { name: string };

const NOT_ASKED = "not asked";

const total = (counts: object): number => sum(Object.values(counts));
const mostFirst = (counts: object): [string, number][] => Object.entries(counts).sort(([, a], [, b]) => b - a);

function figures({ decisions, rules, denied, cost }: Stats, modules: readonly Named[]): Figure[] {
  const inAll = (of: (module: ModuleStats) => number): number => sum(modules.map(of));
  const flagged = sum(rules.map((rule) => rule.flagged));
  const calls = modules.find(({ name }) => name === "gate")?.decisions ?? 0;
  const unjudged = inAll((module) => total(module.unjudged));
  const cacheHits = inAll((module) => module.cacheHits);
  const answered = inAll((module) => module.answered);
  return [
    { label: "Decisions", value: decisions },
    {
      label: "Calls flagged",
      value: flagged,
      note: `${percent(shareOf(flagged, calls))} of calls, ${denied.length} stopped`,
      tone: flagged > 0 ? "warn" : undefined,
    },
    { label: "Unjudged", value: unjudged, tone: unjudged > 0 ? "warn" : undefined },
    {
      label: "Labelled",
      value: inAll(({ labels }) => total(labels)),
      note: `${inAll(({ labels }) => labels.wrong)} wrong`,
    },
    { label: "Cache hits", value: percent(shareOf(cacheHits, answered)) },
    { label: "Provider cost", value: dollars(cost.usd), note: counted(cost.requests, "request") },
  ];
}

function seriesOf(module: string, outcome: string): string {
  if (outcome === "unjudged") return outcome;
  return outcome === moduleOf({ module }).untouched.outcome ? "left alone" : "acted, or would have";
}

function decisionsPart({ byDay }: Stats, modules: readonly Named[]): Part {
  const bars = modules.flatMap(({ name, outcomes }) =>
    mostFirst(outcomes).map(([outcome, value]) => ({ label: name, value, series: seriesOf(name, outcome) })),
  );
  const legend = { "left alone": "accent", "acted, or would have": "warn", unjudged: "plain" } as const;
  const days = Object.entries(byDay).map(([day, counts]) => ({ day: new Date(day), count: total(counts) }));
  return {
    title: "Decisions",
    plots: [
      { kind: "bars", caption: "Decisions by module", bars, legend },
      { kind: "days", caption: "Decisions a day (UTC)", days },
    ],
    head: ["module", "all", "live", "labelled ok", "wrong", "verdicts"],
    rows: modules.map(({ name, decisions, live, labels, outcomes }) => {
      const mix = mostFirst(outcomes).map(([outcome, count]) => `${outcome} ${count.toLocaleString("en")}`);
      return [name, decisions, live, labels.ok, labels.wrong, mix.join(", ")];
    }),
  };
}

function gateParts({ rules, denied }: Stats): Part[] {
  const bars = rules.slice(0, LIMITS.listedRows).flatMap(({ rule: label, flagged, allowed, denied, dismissed }) => [
    { label, value: allowed, series: FATES.allow },
    { label, value: denied, series: FATES.deny },
    { label, value: dismissed, series: FATES.dismissed },
    { label, value: flagged - allowed - denied - dismissed, series: NOT_ASKED },
  ]);
  const legend = {
    [FATES.allow]: "good",
    [FATES.deny]: "bad",
    [FATES.dismissed]: "warn",
    [NOT_ASKED]: "plain",
  } as const;
  const stopped = denied.map(({ id, choice, rule, command }) => [
    id,
    choice ? FATES[choice] : NOT_ASKED,
    rule,
    { code: command ?? "(not available)" },
  ]);
  return [
    {
      title: "The gate's rules",
      plots: [{ kind: "bars", caption: "Calls flagged by each rule", bars, legend }],
      head: ["rule", "flagged", FATES.allow, FATES.deny, FATES.dismissed],
      ...listed(
        rules.map(({ rule, flagged, allowed, denied, dismissed }) => [rule, flagged, allowed, denied, dismissed]),
      ),
    },
    { title: "Calls stopped", head: ["id", "how", "rule", "command"], ...listed(stopped) },
  ];
}

export function savingSentences(saving: Saving, did: string): string[] {
  const { trimmedOutputs, stubbedOutputs, chars, misses, usd, inputCostShare } = saving;
  if (trimmedOutputs + stubbedOutputs === 0) return [];
  const outputs = `${counted(trimmedOutputs, "output")} trimmed, ${stubbedOutputs} stubbed`;
  const cut = `${did} ${counted(chars, "character")}: ${outputs}.`;
  if (inputCostShare === null) return [cut];
  const verb = inputCostShare < 0 ? "has so far added" : "saves";
  const amount = usd === 0 ? "" : `${dollars(Math.abs(usd))}, or `;
  const share = `${percent(Math.abs(inputCostShare))} of the input cost`;
  return [cut, `By the cost model that ${verb} ${amount}${share}, net of ${counted(misses, "miss", "misses")}.`];
}

function providerParts({ cost, savings }: Stats, modules: readonly Named[]): Part[] {
  const tokens = counted(cost.inputTokens + cost.outputTokens, "token");
  const saved = [
    ...savingSentences(savings.live, "Prune cut"),
    ...savingSentences(savings.shadow, "In shadow, prune would have cut"),
  ];
  return [
    {
      title: "Unjudged",
      head: ["module", "decisions", "because"],
      rows: modules.flatMap(({ name, unjudged }) =>
        mostFirst(unjudged).map(([cause, count]) => [name, count, CAUSES[cause as Cause]]),
      ),
    },
    {
      title: "Latency and cache",
      text: ["Dialogs are left out. Nobody waits for a module in shadow."],
      head: ["module", "p50", "p95", "provider p50", "provider p95", "cache hits"],
      rows: modules.map(({ name, latencyMs: { p50, p95, providerP50, providerP95 }, answered, cacheHits }) => [
        name,
        ...[p50, p95, providerP50, providerP95].map(milliseconds),
        answered > 0 ? `${cacheHits} of ${answered} (${percent(shareOf(cacheHits, answered))})` : "-",
      ]),
    },
    {
      title: "Cost and savings",
      text: [
        `The provider answered ${counted(cost.requests, "request")}: ${tokens}, ${dollars(cost.usd)}.`,
        ...(saved.length > 0 ? saved : ["Prune has cut nothing."]),
      ],
    },
  ];
}

export function statsReport(stats: Stats): Report {
  const { decisions, sessions, days } = stats;
  const known = { name: "stats", problems: stats };
  const period = days === null ? "" : ` in the last ${counted(days, "day")}`;
  if (stats.logs === 0) return { ...known, headline: [nothingLogged(stats, period)], parts: [] };
  const modules = Object.entries(stats.modules)
    .map(([name, own]) => ({ name, ...own }))
    .filter((module) => module.decisions > 0);
  return {
    ...known,
    headline: [`${counted(decisions, "decision")} in ${counted(sessions, "session")}${period}.`],
    figures: figures(stats, modules),
    parts: [decisionsPart(stats, modules), ...gateParts(stats), ...providerParts(stats, modules)],
  };
}
