import { type Content, html, type Markup } from "./markup.ts";

/** A colour with a meaning, which follows the light or dark scheme. */
export type Tone = "plain" | "accent" | "good" | "warn" | "bad";

export interface Figure {
  label: string;
  value: string | number;
  note?: string;
  tone?: Tone;
}

const NUMERIC = /^([-+]?\$?[\d,.]+(%| ms| s)?|-)$/;

export function section(title: string, ...body: Content[]): Markup {
  return html`<section><h2>${title}</h2>${body}</section>\n`;
}

export function heading(title: string): Markup {
  return html`<h3>${title}</h3>`;
}

export function paragraph(...body: Content[]): Markup {
  return html`<p>${body}</p>`;
}

/** A remark in a quieter colour. */
export function note(...body: Content[]): Markup {
  return html`<p class="note">${body}</p>`;
}

export function code(text: string): Markup {
  return html`<code>${text}</code>`;
}

/** A row of headline numbers. */
export function figures(items: readonly Figure[]): Markup {
  const tiles = items.map(
    ({ label, value, note: remark, tone }) =>
      html`<div class="figure"><dt>${label}</dt><dd class="${tone}">${value}${remark && html`<small>${remark}</small>`}</dd></div>`,
  );
  return html`<dl class="figures">${tiles}</dl>\n`;
}

/** A column that holds only numbers is set to the right. With no rows, `empty` is shown instead. */
export function table(head: readonly string[], rows: readonly (readonly Content[])[], empty = "None."): Markup {
  if (rows.length === 0) return note(empty);
  const isNumber = (cell: Content): boolean =>
    typeof cell === "number" || (typeof cell === "string" && NUMERIC.test(cell));
  const classes = head.map((_, at) => rows.every((row) => isNumber(row[at])) && html` class="number"`);
  const names = head.map((name, at) => html`<th${classes[at]}>${name}</th>`);
  const cellOf = (cell: Content, at: number): Markup => html`<td${classes[at]} data-name="${head[at]}">${cell}</td>`;
  const body = rows.map((row) => html`<tr>${row.map(cellOf)}</tr>\n`);
  return html`<div class="scroll"><table><thead><tr>${names}</tr></thead><tbody>${body}</tbody></table></div>`;
}

/** Small plots, side by side where there is room. */
export function sideBySide(plots: readonly Content[]): Markup {
  return html`<div class="plots">${plots}</div>`;
}

/** What ends every report. */
export function nextSection(steps: readonly (readonly [what: string, command: string])[]): Markup {
  return section(
    "What to do next",
    steps.map(([what, command]) => html`<p class="next">${what}: ${code(command)}</p>`),
  );
}
