import * as Plot from "@observablehq/plot";
import type { Basis } from "../../evidence/truth.ts";
import { nextSection, note, paragraph, sideBySide } from "../html/blocks.ts";
import { type Content, html } from "../html/markup.ts";
import { renderPage } from "../html/page.ts";
import { partSection } from "../html/parts.ts";
import { colourOf, plot } from "../html/plots.ts";
import { decimal } from "../parts.ts";
import type { Calibration, Group, QuestionScore } from "./calibrate.ts";
import { BASES, groupHint, groupSummary, groupTitle, NEXT_STEPS, NOTHING, scoresPart, sweepParts } from "./parts.ts";
import type { Sweep } from "./sweep.ts";

const READING_CURVES = "A calibrated question lies on the diagonal. A larger dot stands for more labels.";

function curve({ question, bins, brier, ece }: QuestionScore): Content {
  const at = { x: "forecast", y: "observed" };
  const diagonal = [0, 1].map((end) => ({ forecast: end, observed: end }));
  return plot(`${question}: Brier ${decimal(brier)}, ECE ${decimal(ece)}`, {
    width: 300,
    height: 260,
    marginBottom: 36,
    inset: 8,
    x: { domain: [0, 1], ticks: 5, label: "answer" },
    y: { domain: [0, 1], ticks: 5, grid: true, label: "came true" },
    r: { range: [0, 11] },
    marks: [
      Plot.line(diagonal, { ...at, stroke: colourOf("plain"), strokeDasharray: "3 4", strokeWidth: 1 }),
      Plot.line(bins, { ...at, stroke: colourOf("accent") }),
      Plot.dot(bins, { ...at, r: "count", fill: colourOf("accent"), fillOpacity: 0.7 }),
    ],
  });
}

function sweepPlot({ rows, current }: Sweep & { current: number }): Content {
  const points = rows.flatMap(({ value, precision, recall, promptsPerHundred }) => [
    { value, series: "precision", share: precision ?? undefined },
    { value, series: "recall", share: recall ?? undefined },
    { value, series: "calls flagged", share: promptsPerHundred === null ? undefined : promptsPerHundred / 100 },
  ]);
  const at = { x: "value", y: "share" };
  const options: Plot.PlotOptions = {
    height: 280,
    marginLeft: 48,
    marginBottom: 36,
    x: { label: "threshold" },
    y: { domain: [0, 1], grid: true, tickFormat: "%", label: null },
    marks: [
      Plot.ruleX([current], { stroke: colourOf("plain"), strokeDasharray: "3 4" }),
      Plot.text([current], { x: (now) => now, text: () => "now", frameAnchor: "top", dy: -12 }),
      Plot.line(points, { ...at, stroke: "series" }),
      Plot.dot(points, { ...at, fill: "series" }),
    ],
  };
  return plot("At each value", options, { precision: "accent", recall: "good", "calls flagged": "warn" });
}

function groupSections(group: Group): Content {
  const hint = groupHint(group);
  const curves = (basis: Basis): Content => group.questions.filter((each) => each.basis === basis).map(curve);
  return [
    html`<h3>${groupTitle(group)}</h3>`,
    groupSummary(group).map((sentence) => paragraph(sentence)),
    hint && note(hint),
    sweepParts(group).map((part, at) => partSection(part, at === 0 && group.sweep && sweepPlot(group.sweep))),
    (Object.keys(BASES) as Basis[]).map((basis) =>
      partSection(scoresPart(group, basis), note(READING_CURVES), sideBySide([curves(basis)])),
    ),
  ];
}

export function calibrationPage({ groups }: Calibration): string {
  return renderPage({
    title: "pi-jev calibration",
    subtitle: "How well the classifier's answers match the labels.",
    body: groups.length > 0 ? [groups.map(groupSections), nextSection(NEXT_STEPS)] : note(NOTHING),
  });
}
