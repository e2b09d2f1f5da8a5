import { CAUSES, type Cause } from "../../events/causes.ts";
import { counted, dollars } from "../../events/text.ts";
import { gate } from "../../modules/gate/module.ts";
import { listed, type Part, partLines, percent, shareOf } from "../parts.ts";
import { milliseconds } from "../quantiles.ts";
import { savingSentences } from "./savings.ts";
import type { Stats } from "./tally.ts";

export function statsHeadline({ decisions, sessions, days }: Stats): string {
  const period = days === null ? "" : ` in the last ${counted(days, "day")}`;
  if (decisions === 0)
    return `No decision is logged${period}. Work with Pi for a while, with telemetry.enabled left on.`;
  return `${counted(decisions, "decision")} in ${counted(sessions, "session")}${period}.`;
}

/** How often the gate spoke up, which in shadow no denial shows. */
export function flaggedCalls({ rules, modules }: Stats): { flagged: number; calls: number } {
  return { flagged: rules.reduce((sum, rule) => sum + rule.flagged, 0), calls: modules[gate.name]?.decisions ?? 0 };
}

export function flaggedSentence(stats: Stats): string {
  const { flagged, calls } = flaggedCalls(stats);
  return `The gate held, or in shadow would have held, ${flagged} of ${counted(calls, "call")} (${percent(shareOf(flagged, calls))}).`;
}

export function statsNextSteps({ modules }: Stats): [what: string, command: string][] {
  return modules[gate.name]?.live
    ? [["See what your labels say to change", "pi-jev recommend"]]
    : [["Make the gate and the shield live, in Pi", "/jev preset guard --save"]];
}

export function statsParts(stats: Stats): Record<"mix" | "rules" | "denied" | "unjudged" | "speed" | "money", Part> {
  const modules = Object.entries(stats.modules)
    .map(([name, own]) => ({ name, ...own }))
    .filter(({ decisions }) => decisions > 0);
  const mostFirst = (counts: object): [string, number][] => Object.entries(counts).sort(([, a], [, b]) => b - a);
  const { cost, savings } = stats;
  return {
    mix: {
      title: "Decisions",
      head: ["module", "all", "live", "labelled ok", "wrong", "outcomes"],
      rows: modules.map(({ name, decisions, live, labels, outcomes }) => {
        const mix = mostFirst(outcomes).map(([outcome, count]) => `${outcome} ${count.toLocaleString("en")}`);
        return [name, decisions, live, labels.ok, labels.wrong, mix.join(", ")];
      }),
    },
    rules: {
      title: "The gate's rules",
      head: ["rule", "flagged", "you allowed", "you denied"],
      ...listed(stats.rules.map(({ rule, flagged, allowed, denied }) => [rule, flagged, allowed, denied])),
    },
    denied: {
      title: "Calls denied",
      head: ["id", "by", "rule", "command"],
      ...listed(
        stats.denied.map(({ id, by, rule, command }) => [id, by, rule, { code: command ?? "(not available)" }]),
      ),
    },
    unjudged: {
      title: "Unjudged",
      head: ["module", "cases", "because"],
      rows: modules.flatMap(({ name, unjudged }) =>
        mostFirst(unjudged).map(([cause, count]) => [name, count, CAUSES[cause as Cause]]),
      ),
    },
    speed: {
      title: "Latency and cache",
      text: ["From a case's opening to its judgment, without dialogs. Nobody waits for a module in shadow."],
      head: ["module", "p50", "p95", "provider p50", "provider p95", "cache hits"],
      rows: modules.map(({ name, latencyMs: { p50, p95, providerP50, providerP95 }, answered, cacheHits }) => [
        name,
        ...[p50, p95, providerP50, providerP95].map(milliseconds),
        answered > 0 ? `${cacheHits} of ${answered} (${percent(shareOf(cacheHits, answered))})` : "-",
      ]),
    },
    money: {
      title: "Cost and savings",
      text: [
        `The provider answered ${counted(cost.requests, "request")}: ${counted(cost.inputTokens + cost.outputTokens, "token")}, ${dollars(cost.usd)}.`,
        ...savingSentences(savings),
      ],
    },
  };
}

export function statsLines(stats: Stats): string[] {
  if (stats.logs === 0) return [statsHeadline(stats)];
  const next = statsNextSteps(stats).map(([what, command]) => `${what}: ${command}`);
  return [statsHeadline(stats), flaggedSentence(stats), ...partLines(Object.values(statsParts(stats))), "", ...next];
}
