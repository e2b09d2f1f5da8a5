// Cuts lines out of an output. It is masked whole first, so that no cut splits a secret.
import type { MaskClass } from "../../events/modules.ts";
import { countLines, type Range } from "../pieces.ts";
import { type Issued, type RedactionSpec, Redactor } from "../redact/redactor.ts";
import { pointerHeading, pointerTo, type Repeat } from "./pointers.ts";
import { type Ends, linesOf } from "./select.ts";
import { asDisplayed } from "./terminal.ts";
import { selectFrom, startsOf, wholeOf } from "./whole.ts";

interface Output {
  text: string;
  fullOutputPath?: string;
  /** Further values to mask. */
  known?: string[];
  spec: RedactionSpec;
}

interface CutInput extends Output {
  /** What a live shield masks. */
  masks: MaskClass[];
  /** Where the full text will be saved. */
  path: string;
}

interface Trimmed {
  text: string;
  /** To be saved. It holds no credential. */
  full: string;
  lines: number;
  recoveredLines: number;
  /** The placeholders in either text. */
  issued: Issued[];
}

/** Renders lines of one text. What is `shown` is masked as the shield has it, and what is `safe` holds no credential. */
function masking(lines: readonly string[], { spec, known }: Output, masks: MaskClass[] = []) {
  const all = lines.join("");
  const starts = startsOf(lines);
  const safe = new Redactor(spec, ["credentials", ...masks], known);
  const shown = masks.includes("credentials") ? safe : new Redactor(spec, masks, known);
  const by = (redactor: Redactor) => (from: number, to: number) =>
    redactor.text(all, { from: starts[from] ?? all.length, to: starts[to] });
  function finish(text: string, printed: string, recoveredLines: number): Trimmed {
    const full = safe.text(printed);
    return { text, full, lines: countLines(text), recoveredLines, issued: [...shown.issued, ...safe.issued] };
  }
  return { shown: by(shown), safe: by(safe), finish };
}

/** The stretches of equal values. */
function* runsOf<T>(values: readonly T[]): Generator<[value: T, from: number, to: number]> {
  for (let from = 0, to = 1; from < values.length; from = to++) {
    while (to < values.length && values[to] === values[from]) to++;
    yield [values[from] as T, from, to];
  }
}

/** The lines that Pi cut and trimming would bring back, so that they are screened with the rest. */
export function recoveredFrom(input: Output & Ends): string {
  const whole = wholeOf(input.text, input.fullOutputPath);
  const { kept } = selectFrom(whole, input);
  const { safe } = masking(whole.lines, input);
  let recovered = "";
  for (const [comesBack, from, to] of runsOf(whole.shownAt.map((start, at) => start < 0 && kept[at]))) {
    if (comesBack) recovered += safe(from, to);
  }
  return recovered;
}

/** Keeps the head, the tail, each failure with the lines around it, and the ranges that the classifier wants kept. */
export function trim(input: CutInput & Ends & { keep: Range[] }): Trimmed {
  const { path, keep } = input;
  const whole = wholeOf(input.text, input.fullOutputPath);
  const { printed, lines, noise, shownAt, restIn } = whole;
  const { kept, recovered, unrecovered, moreDiagnostics } = selectFrom(whole, input);
  const statuses = printed.map(({ length }, at) => {
    const start = shownAt[at] ?? -1;
    if (start < 0) return kept[at] ? "recovered" : "gone";
    const isRelevant = !noise[at] && keep.some(([from, to]) => start < to && start + length > from);
    return kept[at] || isRelevant ? "shown" : "gone";
  });

  let more = "";
  if (unrecovered > 0) more += ` ${unrecovered} more lines that report failures are only there.`;
  if (moreDiagnostics > 0) more += ` ${moreDiagnostics} more diagnostics are only there.`;
  const where = restIn
    ? `All of it is in ${restIn}, and its first and last lines, as numbered here, in ${path}`
    : `All ${lines.length} lines are in ${path}`;
  let body = `[pi-jev trimmed this output. ${where}${more && "."}${more}]\n`;
  const { shown, safe, finish } = masking(lines, input, input.masks);
  for (const [status, from, to] of runsOf(statuses)) {
    if (status === "shown") body += shown(from, to);
    // What Pi cut comes back redacted, even when no shield is live.
    else if (status === "recovered") body += safe(from, to);
    else {
      const which = to - from > 1 ? `lines ${from + 1}-${to}` : `line ${to}`;
      const why = noise.slice(from, to).every(Boolean) ? ": more of the same" : "";
      body += `[${which} left out${why}]\n`;
    }
  }
  return finish(body, printed.join(""), recovered);
}

/**
 * Takes out only what tells the model nothing new: the `repeats` of lines that it already has, which are in order and
 * apart, and with `asDisplayed` the colours and redrawn progress.
 */
export function tidy(input: CutInput & { repeats: Repeat[]; asDisplayed: boolean }): Trimmed {
  const { text, repeats, path } = input;
  const lines = input.asDisplayed ? linesOf(text).map(asDisplayed) : linesOf(text);
  const { shown, finish } = masking(lines, input, input.masks);
  let body = `[pi-jev dropped colours and redrawn lines. As printed: ${path}]\n`;
  if (repeats.length > 0) body = pointerHeading(path);
  let next = 0;
  for (const repeat of repeats) {
    body += shown(next, repeat.from) + pointerTo(repeat);
    next = repeat.to;
  }
  return finish(body + shown(next, lines.length), text, 0);
}
