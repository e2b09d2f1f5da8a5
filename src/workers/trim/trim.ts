import type { MaskClass } from "../../events/modules.ts";
import { countLines, type Range } from "../pieces.ts";
import { type Issued, knowing, type RedactionSpec, Redactor } from "../redact/redactor.ts";
import type { Ends } from "./select.ts";
import { runsOf, selectFrom, wholeOf } from "./whole.ts";

export interface TrimInput extends Ends {
  text: string;
  fullOutputPath?: string | undefined;
  /** Further values to mask. */
  known?: string[];
  /** What the classifier wants kept of `text`. */
  keep: Range[];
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
  /** The placeholders in either text. */
  issued: Issued[];
}

/** The lines that Pi cut and trimming would bring back, so that they are screened with the rest. */
export function recoveredFrom(text: string, fullOutputPath: string, ends: Ends, spec: RedactionSpec): string {
  const whole = wholeOf(text, fullOutputPath);
  const { kept } = selectFrom(whole, ends);
  const { all } = whole;
  const redactor = new Redactor(spec, ["credentials"]);
  const spans = redactor.find(all);
  const runs = [...runsOf(whole.lines, (at) => kept[at] && whole.shownAt[at] === -1)];
  return runs.map(({ value, start, end }) => (value ? redactor.render(all, spans, start, end) : "")).join("");
}

/** Keeps the head, the tail, each failure with the lines around it, and what is relevant, as a terminal shows them. */
export function trim({ text, fullOutputPath, known, keep, masks, path, spec, ...ends }: TrimInput): Trimmed {
  const whole = wholeOf(text, fullOutputPath);
  const { printed, asPrinted, lines, all, noise, shownAt } = whole;
  const { kept, recovered, unrecovered, moreDiagnostics } = selectFrom(whole, ends);
  const isRelevant = (at: number): boolean => {
    const [start = -1, line = ""] = [shownAt[at], printed[at]];
    return start >= 0 && !noise[at] && keep.some(([from, to]) => start < to && start + line.length > from);
  };
  const stays = lines.map((_, at) => kept[at] || isRelevant(at));

  const asShown = new Redactor(knowing(spec, known), masks);
  const safe = new Redactor(knowing(spec, known), ["credentials", ...masks]);
  const safeSpans = safe.find(all);
  const shownSpans = masks.includes("credentials") ? safeSpans : asShown.find(all);

  const more = [
    unrecovered > 0 ? ` ${unrecovered} more lines that report failures are only there.` : "",
    moreDiagnostics > 0 ? ` ${moreDiagnostics} more diagnostics are only there.` : "",
  ].join("");
  const where = whole.restIn
    ? `All of it is in ${whole.restIn}, and its first and last lines, as numbered here, in ${path}`
    : `All ${lines.length} lines are in ${path}`;
  let body = `[pi-jev trimmed this output. ${where}${more && "."}${more}]\n`;
  const statusOf = (at: number) => {
    if (!stays[at]) return "gone";
    return shownAt[at] === -1 ? "recovered" : "shown";
  };
  for (const { value, from, to, start, end } of runsOf(lines, statusOf)) {
    // What Pi cut comes back redacted, even when no shield is live.
    if (value !== "gone") body += asShown.render(all, value === "shown" ? shownSpans : safeSpans, start, end);
    else {
      const why = noise.slice(from, to).every(Boolean) ? ": more of the same" : "";
      body += `[${to - from > 1 ? `lines ${from + 1}-${to}` : `line ${to}`} left out${why}]\n`;
    }
  }
  const full = safe.render(asPrinted, asPrinted === all ? safeSpans : safe.find(asPrinted));
  return {
    text: body,
    full,
    lines: countLines(body),
    recoveredLines: recovered,
    issued: [...asShown.issued, ...safe.issued],
  };
}
