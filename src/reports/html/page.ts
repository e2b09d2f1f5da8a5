// A report as one page.

import { LIMITS } from "../../policy/limits.ts";
import { applying, type Cell, type Figure, type Part, type Report, shownParts } from "../parts.ts";
import { type Content, html, Markup } from "./markup.ts";
import { drawPlots } from "./plots.ts";
import { STYLE } from "./style.ts";

const NUMERIC = /^([-+]?\$?[\d,.]+(%| ms| s)?|-)$/;

function paragraphs(texts: Part["text"]): Content {
  return applying(texts).map((text) => html`<p>${text}</p>`);
}

function tile({ label, value, note, tone }: Figure): Markup {
  const remark = note && html`<small>${note}</small>`;
  return html`<div class="figure"><dt>${label}</dt><dd class="${tone}">${value}${remark}</dd></div>`;
}

function isNumber(cell: Cell | undefined): boolean {
  return typeof cell === "number" || (typeof cell === "string" && NUMERIC.test(cell));
}

/** A column that holds only numbers is set to the right. */
function table({ head = [], rows = [], total = rows.length, isPlotted }: Part): Content {
  const shown = rows.slice(0, LIMITS.pageRows);
  if (!shown[0] || isPlotted) return undefined;
  const isNumeric = (at: number): boolean => shown.every((row) => isNumber(row[at]));
  const classes = shown[0].map((_, at) => isNumeric(at) && html` class="number"`);
  const names = head.map((name, at) => html`<th${classes[at]}>${name}</th>`);
  const cellOf = (cell: Cell, at: number): Markup => {
    const content = typeof cell === "object" ? html`<code>${cell.code}</code>` : cell;
    return html`<td${classes[at]} data-name="${head[at]}">${content}</td>`;
  };
  const body = shown.map((row) => html`<tr>${row.map(cellOf)}</tr>\n`);
  return [
    html`<div class="scroll"><table><thead><tr>${names}</tr></thead><tbody>${body}</tbody></table></div>`,
    total > shown.length && html`<p class="note">The first ${shown.length} of ${total} are listed.</p>`,
  ];
}

function bodyOf(part: Part): Content {
  const inner = shownParts(part.parts).map((each) => html`<h3>${each.title}</h3>${bodyOf(each)}`);
  return [paragraphs(part.text), drawPlots(part.plots ?? []), table(part), inner];
}

function section(title: string, body: Content, kind = ""): Markup {
  return html`<section class="${kind}"><h2>${title}</h2>${body}</section>\n`;
}

/** One whole document. Its policy lets it run no script and fetch nothing, whatever got into it. */
export function reportPage({ name, headline, figures, problems, parts, next }: Report): string {
  const unread = problems ? [...problems.errors, ...problems.notes] : [];
  const steps = applying(next).map(({ what, command }) => {
    const ending = command ? html`: <code>${command}</code>` : ".";
    return html`<p class="next">${what}${ending}</p>`;
  });
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>pi-jev ${name}</title>
<style>${new Markup(STYLE)}</style>
</head>
<body>
<main>
<header><h1>pi-jev ${name}</h1>${paragraphs(headline)}</header>
${unread.length > 0 && section("Not everything could be read", paragraphs(unread), "problems")}
${figures && html`<dl class="figures">${figures.map(tile)}</dl>`}
${shownParts(parts).map((part) => section(part.title, bodyOf(part)))}
${steps.length > 0 && section("What to do next", steps)}
<footer>Written by pi-jev on ${new Date().toISOString().slice(0, 10)}.</footer>
</main>
</body>
</html>
`.source;
}
