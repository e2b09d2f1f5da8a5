import * as Plot from "@observablehq/plot";
import { counted, dollars } from "../../events/text.ts";
import { moduleOf } from "../../modules/index.ts";
import { LIMITS } from "../../policy/limits.ts";
import { figures, nextSection, note, section } from "../html/blocks.ts";
import type { Content } from "../html/markup.ts";
import { renderPage } from "../html/page.ts";
import { partSection } from "../html/parts.ts";
import { barChart, colourOf, plot } from "../html/plots.ts";
import { percent, shareOf } from "../parts.ts";
import { flaggedCalls, flaggedSentence, statsHeadline, statsNextSteps, statsParts } from "./parts.ts";
import type { ModuleStats, Stats } from "./tally.ts";

const total = (counts: object): number => Object.values(counts).reduce((sum, count) => sum + count, 0);

function mixPlot({ modules }: Stats): Content {
  const seriesOf = (module: string, outcome: string): string =>
    outcome === "unjudged"
      ? outcome
      : outcome === moduleOf({ module }).untouched.outcome
        ? "left alone"
        : "acted, or would have";
  const bars = Object.entries(modules).flatMap(([label, { outcomes }]) =>
    Object.entries(outcomes).map(([outcome, value = 0]) => ({
      label,
      value,
      series: seriesOf(label, outcome),
    })),
  );
  const legend = { "left alone": "accent", "acted, or would have": "warn", unjudged: "plain" } as const;
  return barChart("Decisions by module", bars, { legend });
}

function daysPlot({ byDay }: Stats): Content {
  const days = Object.entries(byDay).map(([day, counts]) => ({ day: new Date(day), count: total(counts) }));
  const bars = Plot.barY(days, { x: "day", y: "count", fill: colourOf("accent") });
  const x = { type: "band", interval: "day", label: null, padding: days.length < 8 ? 0.6 : 0.2 } as const;
  const scales = { x, y: { grid: true, label: null } };
  return days.length > 1 && plot("Decisions a day (UTC)", { height: 180, marginLeft: 56, ...scales, marks: [bars] });
}

function rulesPlot({ rules }: Stats): Content {
  const bars = rules.slice(0, LIMITS.listedRows).flatMap(({ rule: label, flagged, allowed, denied }) => [
    { label, value: denied, series: "you denied" },
    { label, value: allowed, series: "you allowed" },
    { label, value: flagged - allowed - denied, series: "no choice made" },
  ]);
  const legend = { "you denied": "bad", "you allowed": "good", "no choice made": "plain" } as const;
  return barChart("Calls flagged by each rule", bars, { legend });
}

export function statsPage(stats: Stats): string {
  const parts = statsParts(stats);
  const sum = (of: (module: ModuleStats) => number): number => total(Object.values(stats.modules).map(of));
  const unjudged = sum((module) => total(module.unjudged));
  const { flagged, calls } = flaggedCalls(stats);
  const wrong = sum(({ labels }) => labels.wrong);
  const hits = shareOf(
    sum(({ cacheHits }) => cacheHits),
    sum(({ answered }) => answered),
  );
  return renderPage({
    title: "pi-jev statistics",
    subtitle: `${statsHeadline(stats)} ${flaggedSentence(stats)}`,
    body: [
      stats.errors.length > 0 &&
        section(
          "Not everything could be read",
          stats.errors.map((text) => note(text)),
        ),
      figures([
        { label: "Decisions", value: stats.decisions },
        {
          label: "Calls flagged",
          value: flagged,
          note: `${percent(shareOf(flagged, calls))} of calls${stats.denied.length > 0 ? `, ${stats.denied.length} denied` : ""}`,
          tone: flagged > 0 ? "warn" : undefined,
        },
        { label: "Unjudged", value: unjudged, tone: unjudged > 0 ? "warn" : undefined },
        { label: "Labelled", value: sum(({ labels }) => total(labels)), note: `${wrong} wrong` },
        { label: "Cache hits", value: percent(hits) },
        { label: "Provider cost", value: dollars(stats.cost.usd), note: counted(stats.cost.requests, "request") },
      ]),
      partSection(parts.mix, mixPlot(stats), daysPlot(stats)),
      partSection(parts.rules, rulesPlot(stats)),
      [parts.denied, parts.unjudged, parts.speed, parts.money].map((part) => partSection(part)),
      nextSection(statsNextSteps(stats)),
    ],
  });
}
