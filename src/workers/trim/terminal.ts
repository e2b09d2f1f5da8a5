// What a program prints for a terminal, and a terminal never shows.
import { stripVTControlCharacters } from "node:util";
import { reportsFailure } from "../failures.ts";
import { linesOf } from "./select.ts";

/** An escape sequence, or a carriage return inside a line. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: escape sequences start with ESC
const TERMINAL_CODE = /\x1b|\r(?!\n|$)/;
/** A carriage return, or the sequence that moves the cursor to the first column. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: escape sequences start with ESC
const REDRAW = /\r|\x1b\[[01]?G/;

/** A line as it ends up on the screen: without colours, and as it was last drawn. A failure that was drawn over stays. */
export function asDisplayed(line: string): string {
  if (!TERMINAL_CODE.test(line)) return line;
  const ending = /\r?\n$/.exec(line)?.[0] ?? "";
  const frames = line
    .slice(0, line.length - ending.length)
    .split(REDRAW)
    .map((frame) => stripVTControlCharacters(frame))
    .filter((frame) => frame.trim() !== "");
  const shown = frames.filter((frame, at) => at === frames.length - 1 || reportsFailure(frame));
  return [...new Set(shown)].join(" ") + ending;
}

/** How many characters `asDisplayed` takes out of a text. */
export function terminalCharsIn(text: string): number {
  const displayed = linesOf(text).map(asDisplayed);
  return text.length - displayed.join("").length;
}
