import type { MaskClass } from "../../events/modules.ts";
import { countLines } from "../pieces.ts";
import { knowing, type RedactionSpec, Redactor } from "../redact/redactor.ts";
import { pointerHeading, pointerTo, type Repeat } from "./pointers.ts";
import { linesOf } from "./select.ts";
import { asDisplayed } from "./terminal.ts";
import type { Trimmed } from "./trim.ts";

export interface TidyInput {
  text: string;
  /** In order, and apart from each other. */
  repeats: Repeat[];
  /** Whether colours and redrawn progress go. */
  asDisplayed: boolean;
  known?: string[];
  masks: MaskClass[];
  path: string;
  spec: RedactionSpec;
}

/** Takes out only what tells the model nothing new: lines that it already has, and what was meant for a terminal. */
export function tidy(input: TidyInput): Trimmed {
  const { text, repeats, known, masks, path, spec } = input;
  const lines = input.asDisplayed ? linesOf(text).map(asDisplayed) : linesOf(text);
  const all = lines.join("");
  const asShown = new Redactor(knowing(spec, known), masks);
  const spans = asShown.find(all);
  const charsIn = (from: number, to: number): number => lines.slice(from, to).join("").length;

  let body =
    repeats.length > 0 ? pointerHeading(path) : `[pi-jev dropped colours and redrawn lines. As printed: ${path}]\n`;
  let [line, start] = [0, 0];
  for (const repeat of repeats) {
    const end = start + charsIn(line, repeat.from);
    body += asShown.render(all, spans, start, end) + pointerTo(repeat);
    [line, start] = [repeat.to, end + charsIn(repeat.from, repeat.to)];
  }
  body += asShown.render(all, spans, start, all.length);

  const safe = new Redactor(knowing(spec, known), ["credentials", ...masks]);
  const full = safe.render(text, safe.find(text));
  return { text: body, full, lines: countLines(body), recoveredLines: 0, issued: [...asShown.issued, ...safe.issued] };
}
