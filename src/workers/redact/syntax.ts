// The quotes and brackets around a value, which a mask must leave standing.
import type { Span } from "./spans.ts";

/** What is open at a point of a line. */
export interface Open {
  /** The innermost quote. */
  quote: string | undefined;
  /** What would close each open quote and bracket, the innermost last. */
  closers: string[];
}

const LOOKBEHIND_CHARS = 1000;
const CLOSERS: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}" };
/** An escape, a quote that is no apostrophe, or a bracket. */
const MARK = /\\.|"|`|(?<!\w)'|(?<=\b[bfru])'|'(?!\w)|[()[\]{}]/g;
const LINE_BREAK = /^\\[nr]$/;
/** Closing marks at the end of a value, with what may follow them. */
const TAIL = /["'`)\]}][-"'`)\]},;:>]{0,8}$/;
/** These close a string however far back it began. */
const LONG_STRING_END = /^(?:"{3}|'{3}|`[,;)])/;
const isQuote = (mark: string): boolean => "\"'`".includes(mark);

/** The last character of `stretch` is only there to tell a quote from an apostrophe. */
function openIn(stretch: string): Open {
  const closers: string[] = [];
  for (const { 0: mark, index } of stretch.matchAll(MARK)) {
    if (index >= stretch.length - 1 || mark.length > 1) continue;
    // A quote closes all that was opened inside it, and a bracket only the innermost.
    const closes = closers.indexOf(mark, isQuote(mark) ? 0 : -1);
    if (closes >= 0) closers.length = closes;
    else if (isQuote(mark) || CLOSERS[mark]) closers.push(CLOSERS[mark] ?? mark);
  }
  return { quote: closers.findLast(isQuote), closers };
}

/** Reads the line up to `at`. Of a very long line, the quotes far back are not seen. */
export function openAt(text: string, at: number): Open {
  const near = text.slice(Math.max(0, at - LOOKBEHIND_CHARS), at + 1);
  return openIn(near.slice(near.lastIndexOf("\n", near.length - 2) + 1));
}

/** How much of a value is its own: it ends at the first mark that closes something which was open before it. */
function ownLength(value: string, next: string, { quote, closers }: Open): number {
  const inside: string[] = [];
  for (const { 0: mark, index } of (value + next).matchAll(/\\.|["'`()[\]{},]/gs)) {
    // An escape that the value's end would split belongs to what follows.
    if (mark.length > 1 && index === value.length - 1 && /["']/.test(next)) return index;
    if (quote !== undefined && LINE_BREAK.test(mark) && index < value.length) return index;
    if (mark.length > 1 || index >= value.length) continue;
    const innermost = closers.at(-1);
    if (CLOSERS[mark]) inside.push(CLOSERS[mark]);
    else if (inside.at(-1) === mark) inside.pop();
    else if (isQuote(mark) ? quote !== undefined && closers.includes(mark) : mark === innermost) return index;
    else if (mark === "," && inside.length === 0 && innermost !== undefined && !isQuote(innermost)) return index;
  }
  return value.length;
}

/** What earlier lines left open is less sure, since the text may be an excerpt. It takes only marks off a value's end. */
function withoutTail(text: string, start: number, value: string): string {
  const tail = TAIL.exec(value);
  if (!tail) return value;
  if (LONG_STRING_END.test(tail[0])) return value.slice(0, tail.index);
  const earlier = text.slice(Math.max(0, start - LOOKBEHIND_CHARS), start + 1);
  const length = ownLength(value, "", openIn(earlier));
  return length >= tail.index ? value.slice(0, length) : value;
}

/** A span cut back to its value. One that fills a pair of quotes is all value. */
export function withoutSyntax(text: string, span: Span): Span {
  const { start, end } = span;
  const value = text.slice(start, end);
  const [previous = "", next = ""] = [text[start - 1], text[end]];
  const isQuoted = previous === next && previous !== "" && isQuote(previous);
  if (isQuoted || !/["'`)\]},\\]/.test(value)) return span;
  const length = ownLength(value, next, openAt(text, start));
  return { ...span, end: start + (length < value.length ? length : withoutTail(text, start, value).length) };
}
