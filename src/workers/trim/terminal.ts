// What a program prints for a terminal, and a terminal never shows.
import { stripVTControlCharacters } from "node:util";
import { reportsFailure } from "../failures.ts";

const RETURN_INSIDE_LINE = /\r(?!\n|$)/;
/** A carriage return, or the sequence that moves the cursor to the first column. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: escape sequences start with ESC
const REDRAW = /\r|\x1b\[[01]?G/;

function hasTerminalCodes(text: string): boolean {
  return text.includes("\x1b") || (text.includes("\r") && RETURN_INSIDE_LINE.test(text));
}

/** A line as it ends up on the screen: without colours, and as it was last drawn. A failure that was drawn over stays. */
export function asDisplayed(line: string): string {
  if (!hasTerminalCodes(line)) return line;
  const ending = /\r?\n$/.exec(line)?.[0] ?? "";
  const frames = line
    .slice(0, line.length - ending.length)
    .split(REDRAW)
    .map((frame) => stripVTControlCharacters(frame))
    .filter((frame) => frame.trim() !== "");
  const shown = frames.filter((frame, at) => at === frames.length - 1 || reportsFailure(frame));
  return [...new Set(shown)].join(" ") + ending;
}

/** About how many characters `asDisplayed` would take out of a text. It costs far less. */
export function terminalCharsIn(text: string): number {
  if (!hasTerminalCodes(text)) return 0;
  const lastFrame = (line: string): string => line.slice(line.trimEnd().lastIndexOf("\r") + 1);
  return text.length - stripVTControlCharacters(text.split("\n").map(lastFrame).join("\n")).length;
}
