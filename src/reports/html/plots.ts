import * as Observable from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { shortened, visible } from "../../events/text.ts";
import type { Plot, Tone } from "../parts.ts";
import { type Content, html, Markup } from "./markup.ts";

type Options = Observable.PlotOptions;
type PlotOf<Kind> = Extract<Plot, { kind: Kind }>;

/** A drawing shrinks with its text, so a narrow window gets a drawing of its own. */
const WIDTHS = { wide: 800, narrow: 320 };
const BAR_HEIGHT = 26;
/** How much of a bar chart's width its labels may take. */
const LABEL_SHARE = 0.4;
const CHAR_WIDTH = 7;

const colourOf = (tone: Tone): string => `var(--${tone})`;
const ACCENT = colourOf("accent");
const DASHED = { stroke: colourOf("plain"), strokeDasharray: "3 4", strokeWidth: 1 };

/** Horizontal bars in the order given, each with its total. */
function barOptions({ bars, legend, format }: PlotOf<"bars">, width: number): Options {
  const totals = new Map<string, number>();
  for (const { label, value } of bars) totals.set(label, (totals.get(label) ?? 0) + value);
  const labels = [...totals.keys()];
  const mostChars = Math.floor((width * LABEL_SHARE) / CHAR_WIDTH);
  const shown = (label: string): string => visible(shortened(label, mostChars - 1)).replaceAll("\n", " ");
  const longest = Math.max(...labels.map((label) => shown(label).length));
  const fill = legend ? { fill: "series", order: Object.keys(legend) } : { fill: ACCENT };
  return {
    height: labels.length * BAR_HEIGHT + 12,
    marginTop: 6,
    marginBottom: 6,
    marginLeft: 16 + CHAR_WIDTH * longest,
    marginRight: 60,
    x: { axis: null, ...(bars.every(({ value }) => value === 0) && { domain: [0, 1] }) },
    y: { type: "band", domain: labels, label: null, tickSize: 0, tickFormat: shown, padding: 0.25 },
    marks: [
      Observable.barX(bars, { x: "value", y: "label", ...fill }),
      Observable.text(totals, {
        x: ([, total]) => Math.max(0, total),
        y: ([label]) => label,
        text: ([, total]) => format?.(total) ?? total.toLocaleString("en"),
        textAnchor: "start",
        dx: 6,
      }),
    ],
  };
}

function dayOptions({ days }: PlotOf<"days">): Options {
  return {
    height: 180,
    marginLeft: 56,
    x: { type: "band", interval: "day", label: null, padding: days.length < 8 ? 0.6 : 0.2 },
    y: { grid: true, label: null },
    marks: [Observable.barY(days, { x: "day", y: "count", fill: ACCENT })],
  };
}

function reliabilityOptions({ bins }: PlotOf<"reliability">): Options {
  const at = { x: "forecast", y: "observed" };
  const diagonal = [0, 1].map((end) => ({ forecast: end, observed: end }));
  return {
    width: 300,
    height: 260,
    marginBottom: 36,
    inset: 8,
    x: { domain: [0, 1], ticks: 5, label: "answer" },
    y: { domain: [0, 1], ticks: 5, grid: true, label: "came true" },
    r: { range: [0, 11] },
    marks: [
      Observable.line(diagonal, { ...at, ...DASHED }),
      Observable.line(bins, { ...at, stroke: ACCENT }),
      Observable.dot(bins, { ...at, r: "count", fill: ACCENT, fillOpacity: 0.7 }),
    ],
  };
}

function sweepOptions({ points, now }: PlotOf<"sweep">): Options {
  const at = { x: "value", y: "share" };
  return {
    height: 280,
    marginLeft: 48,
    marginBottom: 36,
    x: { label: "threshold" },
    y: { domain: [0, 1], grid: true, tickFormat: "%", label: null },
    marks: [
      Observable.ruleX([now], DASHED),
      Observable.text([now], { x: (value) => value, text: () => "now", frameAnchor: "top", dy: -12 }),
      Observable.line(points, { ...at, stroke: "series" }),
      Observable.dot(points, { ...at, fill: "series" }),
    ],
  };
}

/** Undefined when there is nothing to draw. */
function optionsOf(plot: Plot, width: number): Options | undefined {
  if (plot.kind === "bars") return plot.bars.length > 0 ? barOptions(plot, width) : undefined;
  if (plot.kind === "days") return plot.days.length > 1 ? dayOptions(plot) : undefined;
  return plot.kind === "sweep" ? sweepOptions(plot) : reliabilityOptions(plot);
}

function draw(plot: Plot): Content {
  const { document } = parseHTML("<!doctype html><html></html>");
  const { caption, legend } = plot;
  const color = legend && { domain: Object.keys(legend), range: Object.values(legend).map(colourOf) };
  const drawings: Markup[] = [];
  for (const [name, width] of Object.entries(WIDTHS)) {
    const options = optionsOf(plot, width);
    if (!options) return undefined;
    const svg = Observable.plot({ width, color, ...options, document });
    svg.setAttribute("role", "img");
    drawings.push(html`<div class="${name}">${new Markup(svg.outerHTML)}</div>`);
  }
  const keys = Object.entries(legend ?? {}).map(
    ([name, tone]) => html`<span class="key"><i style="background: ${colourOf(tone)}"></i>${name}</span> `,
  );
  return html`<figure><figcaption>${caption}${legend && html`<br>${keys}`}</figcaption>${drawings}</figure>`;
}

/** As inline SVG. Reliability curves are small, and stand side by side. */
export function drawPlots(plots: readonly Plot[]): Content {
  const drawn = plots.map(draw);
  return plots[0]?.kind === "reliability" ? html`<div class="plots">${drawn}</div>` : drawn;
}
