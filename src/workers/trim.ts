import type { MaskClass } from "../events/verdicts.ts";
import { reportsFailure } from "./failures.ts";
import { countLines, type Range } from "./pieces.ts";
import { type RedactionSpec, Redactor } from "./redact/redactor.ts";

export interface TrimInput {
  text: string;
  /** What the classifier wants kept whole. */
  keep: Range[];
  headLines: number;
  tailLines: number;
  /** What a live shield masks. */
  masks: MaskClass[];
  /** Where the full text will be saved. */
  path: string;
  spec: RedactionSpec;
}

export interface Trimmed {
  text: string;
  /** To be saved. It holds no credential. */
  full: string;
  lines: number;
  recoveredLines: number;
}

const CONTEXT_LINES = 3;

/** Keeps the head, the tail, each failure with the lines around it, and what is relevant, all verbatim. */
export function trim({ text, keep, headLines, tailLines, masks, path, spec }: TrimInput): Trimmed {
  const lines = text.split(/(?<=\n)/);
  const kept = lines.map((_, index) => index < headLines || index >= lines.length - tailLines);
  const starts = [0];
  for (const [index, line] of lines.entries()) {
    const start = starts[index] as number;
    starts.push(start + line.length);
    if (keep.some(([from, to]) => start < to && start + line.length > from)) kept[index] = true;
    if (reportsFailure(line)) kept.fill(true, Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1);
  }

  const redactor = new Redactor(spec, masks);
  const spans = redactor.find(text);
  let body = `[pi-jev trimmed this output. All ${lines.length} lines are in ${path}]\n`;
  for (let from = 0, to = 0; from < lines.length; from = to) {
    while (to < lines.length && kept[to] === kept[from]) to++;
    body += kept[from]
      ? redactor.render(text, spans, starts[from], starts[to])
      : `[lines ${from + 1}-${to} left out]\n`;
  }
  const full = new Redactor(spec, ["credentials", ...masks]).text(text);
  return { text: body, full, lines: countLines(body), recoveredLines: 0 };
}
