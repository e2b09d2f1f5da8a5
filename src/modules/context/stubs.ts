import { shortened } from "../../events/text.ts";
import { commandOf, writtenPathOf } from "../../host/calls.ts";
import { countLines } from "../../workers/pieces.ts";
import type { Item, Output } from "./items.ts";

const OPENING = "[pi-jev pruned ";
const SAVED = " It is saved in ";
const NAME_CHARS = 60;

/** About what a stub takes, for weighing one before it is written. */
export const STUB_CHARS: number = 160;

/** One line that says what was there and where it is. A command may not be safe to run twice, and a file may change. */
export function stubFor(item: Item, output: Output, savedAt: string): string {
  const { call } = output;
  const about = (commandOf(call) ?? writtenPathOf(call) ?? "").replace(/\s+/g, " ");
  const name = shortened(about, NAME_CHARS);
  const lines = countLines((item.cut?.whole ?? item.texts).join("\n"));
  const what = `${lines} ${lines === 1 ? "line" : "lines"} from ${`${call.tool} ${name}`.trim()}`;
  return `${OPENING}${what}.${SAVED}${savedAt}]`;
}

/** Knows a stub of ours in a resumed session. */
export function readStub(text: string): { savedAt: string | undefined } | undefined {
  if (!text.startsWith(OPENING)) return undefined;
  const at = text.lastIndexOf(SAVED);
  return { savedAt: at < 0 ? undefined : text.slice(at + SAVED.length, -1) };
}
