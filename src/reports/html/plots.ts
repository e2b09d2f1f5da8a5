import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { visible } from "../../events/text.ts";
import type { Tone } from "./blocks.ts";
import { html, Markup } from "./markup.ts";

export interface Bar {
  label: string;
  value: number;
  /** Bars with one label and different series are stacked. */
  series?: string;
}

/** The tone of each series, in the order of the legend. */
export type Legend = Readonly<Record<string, Tone>>;

/** A drawing shrinks with its text, so a narrow window gets a drawing of its own. */
const WIDTHS = { wide: 800, narrow: 320 };
const BAR_HEIGHT = 26;
/** How much of a bar chart's width its labels may take. */
const LABEL_SHARE = 0.4;
const CHAR_WIDTH = 7;

export function colourOf(tone: Tone): string {
  return `var(--${tone})`;
}

/** Any Observable Plot, as inline SVG with a caption. `legend` colours the marks whose `fill` or `stroke` is a series. */
export function plot(
  caption: string,
  options: Plot.PlotOptions | ((width: number) => Plot.PlotOptions),
  legend: Legend = {},
): Markup {
  const { document } = parseHTML("<!doctype html><html></html>");
  const series = Object.entries(legend);
  const color = { domain: Object.keys(legend), range: Object.values(legend).map(colourOf) };
  const drawings = Object.entries(WIDTHS).map(([name, width]) => {
    const own = typeof options === "function" ? options(width) : options;
    const svg = Plot.plot({ width, ...(series.length > 0 && { color }), ...own, document });
    svg.setAttribute("role", "img");
    return html`<div class="${name}">${new Markup(svg.outerHTML)}</div>`;
  });
  const keys = series.map(
    ([name, tone]) => html`<span class="key"><i style="background: ${colourOf(tone)}"></i>${name}</span> `,
  );
  return html`<figure><figcaption>${caption}${keys.length > 0 && html`<br>${keys}`}</figcaption>${drawings}</figure>`;
}

/** Horizontal bars in the order given, each with its total. Nothing is drawn when there are none. */
export function barChart(
  caption: string,
  bars: readonly Bar[],
  { legend, format = (value) => value.toLocaleString("en") }: { legend?: Legend; format?(value: number): string } = {},
): Markup {
  const totals = new Map<string, number>();
  for (const { label, value } of bars) totals.set(label, (totals.get(label) ?? 0) + value);
  if (totals.size === 0) return html``;
  const shown = (label: string, width: number): string => {
    const most = Math.floor((width * LABEL_SHARE) / CHAR_WIDTH);
    return visible(label.length > most ? `${label.slice(0, most - 1)}…` : label).replaceAll("\n", " ");
  };
  const labels = [...totals.keys()];
  const fill = legend ? { fill: "series", order: Object.keys(legend) } : { fill: colourOf("accent") };
  const options = (width: number): Plot.PlotOptions => ({
    height: labels.length * BAR_HEIGHT + 12,
    marginTop: 6,
    marginBottom: 6,
    marginLeft: 16 + CHAR_WIDTH * Math.max(...labels.map((label) => shown(label, width).length)),
    marginRight: 60,
    x: { axis: null, ...(bars.every(({ value }) => value === 0) && { domain: [0, 1] }) },
    y: {
      type: "band",
      domain: labels,
      label: null,
      tickSize: 0,
      tickFormat: (label) => shown(label, width),
      padding: 0.25,
    },
    marks: [
      Plot.barX(bars, { x: "value", y: "label", ...fill }),
      Plot.text(totals, {
        x: ([, total]) => Math.max(0, total),
        y: ([label]) => label,
        text: ([, total]) => format(total),
        textAnchor: "start",
        dx: 6,
      }),
    ],
  });
  return plot(caption, options, legend);
}
