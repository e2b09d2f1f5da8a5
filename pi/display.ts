import { writeSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { Notice } from "../src/events/bus.ts";
import { visible } from "../src/events/text.ts";

const STDOUT = 1;
/** Pi leaves a column free on each side of a message. */
const MARGINS = 2;
/** A line's indent, and the cells of a table's row but the last. */
const LEADING_CELLS = /^ *(?:\S+(?: \S+)* {2,})*/;

/** Never throws, not even when the context has gone stale. */
export function notify(ctx: ExtensionContext, { level, text }: Notice): void {
  const message = `pi-jev: ${visible(text)}`;
  try {
    if (ctx.hasUI) ctx.ui.notify(message, level);
    else console.error(message);
  } catch {
    // The session that this was about is gone.
  }
}

/** For what whoever runs Pi must learn too. It stays off a stderr that is the screen which Pi draws on. */
export function announce(ctx: ExtensionContext, notice: Notice): void {
  notify(ctx, notice);
  if (ctx.hasUI && !(ctx.mode === "tui" && process.stderr.isTTY)) console.error(`pi-jev: ${visible(notice.text)}`);
}

/** Pi sends `process.stdout` to stderr in print mode, so the descriptor is used. A pipe may take only part at a time. */
function writeOut(text: string): void {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(STDOUT, bytes, written);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") return;
    }
  }
}

/** Pi wraps to the left edge, which tears a table apart. This keeps the rest of a line under its last cell. */
function hanging(line: string, width: number): string {
  if (line.length <= width) return line;
  const [cells = ""] = LEADING_CELLS.exec(line.slice(0, Math.floor(width * 0.6))) ?? [];
  if (cells === "") return line;
  const wrapped = wrapTextWithAnsi(line.slice(cells.length), width - cells.length);
  return cells + wrapped.join(`\n${" ".repeat(cells.length)}`);
}

/** Undefined where Pi draws no screen. */
export function widthOf(ctx: ExtensionContext): number | undefined {
  return (ctx.mode === "tui" && process.stdout.columns - MARGINS) || undefined;
}

/** Shows what a command has to say. */
export function show(ctx: ExtensionContext, lines: readonly string[]): void {
  const text = visible(lines.join("\n"));
  const width = widthOf(ctx);
  const fitted = width ? text.replace(/.+/g, (line) => hanging(line, width)) : text;
  if (ctx.hasUI) ctx.ui.notify(fitted, "info");
  else if (ctx.mode === "print") writeOut(`${text}\n`);
  else console.error(text);
}
